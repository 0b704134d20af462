# What the commands are tried on. A sanitizer's own page faults would blur its counts.
perf_workload = executable('workload', 'workload.c', override_options: ['b_sanitize=none'])

test(
  'perf',
  executable(
    'test-perf',
    'main.c',
    'test-commands.c',
    'test-counter.c',
    'test-events.c',
    'test-sampler.c',
    dependencies: [test_support_dep, cprof_dep],
  ),
  depends: [cprof_exe, preload_library, perf_workload],
  suite: 'perf',
  kwargs: test_defaults,
)
