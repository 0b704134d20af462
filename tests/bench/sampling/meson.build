bench_sampling = executable(
  'bench-sampling',
  'sampling.c',
  c_args: '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
  dependencies: [bench_dep, json_dep],
)

foreach name : ['python', 'stacks']
  benchmark(
    'sampling-' + name,
    bench_sampling,
    args: name,
    depends: [cprof_exe, preload_library],
    kwargs: bench_defaults,
  )
endforeach

overhead_script = find_program('overhead.py')
foreach name : ['switches', 'overhead']
  benchmark(
    'sampling-' + name,
    overhead_script,
    args: [name, meson.project_build_root()],
    depends: [cprof_exe, preload_library, perf_workload] + sampling_programs,
    kwargs: bench_defaults,
  )
endforeach

benchmark(
  'sampling-budget',
  executable('bench-budget', 'budget.c', dependencies: [bench_dep, json_dep]),
  depends: [cprof_exe, executable('paced', 'paced.c', kwargs: sampled), sampling_workload],
  kwargs: bench_defaults,
)
