waits_workloads = []
foreach name, flags : {
  'plain': ['-O2', '-fomit-frame-pointer'],
  'frames': ['-O2', '-fno-omit-frame-pointer'],
  'debug': ['-O0', '-U_FORTIFY_SOURCE'],
  'static': ['-O2', '-fno-omit-frame-pointer'],
}
  waits_workloads += executable(
    name,
    'workload.c',
    c_args: flags + ['-g', '-fno-optimize-sibling-calls'],
    link_args: name == 'static' ? ['-static'] : [],
    dependencies: threads_dep,
    override_options: ['b_sanitize=none'],
  )
endforeach

test(
  'waits',
  executable('test-waits', 'test-waits.c', dependencies: test_support_dep),
  depends: [cprof_exe, preload_library, perf_workload, sampling_workload] + waits_workloads,
  suite: 'waits',
  kwargs: test_defaults,
)

test(
  'waits-late-records',
  executable(
    'test-late-records',
    'test-late-records.c',
    dependencies: [test_support_dep, cprof_sampling_dep],
  ),
  depends: waits_workloads,
  suite: 'waits',
  kwargs: test_defaults,
)
