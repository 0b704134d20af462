foreach name : ['shares', 'idle', 'whole']
  benchmark(
    'waits-' + name,
    find_program('waits.py'),
    args: [name, meson.project_build_root()],
    depends: [cprof_exe, preload_library, perf_workload, sampling_workload] + waits_workloads,
    kwargs: bench_defaults,
  )
endforeach
