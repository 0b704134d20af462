lock_program = executable(
  'program',
  'contention.c',
  'meanings.c',
  'pipeline.c',
  'program.c',
  dependencies: [cprof_dep, threads_dep],
  # Optimized, so that its unlocks are tail calls.
  override_options: ['optimization=2', 'debug=true'],
)

test(
  'locks',
  executable(
    'test-locks',
    'main.c',
    'test-hooks.c',
    'test-path.c',
    'test-recorded-path.c',
    'test-waits.c',
    dependencies: [test_support_dep, cprof_trace_dep, private_dep],
  ),
  depends: [cprof_exe, preload_library, lock_program] + lock_libraries,
  suite: 'locks',
  kwargs: test_defaults,
)
