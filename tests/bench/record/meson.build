sysprof_dep = dependency('sysprof-capture-4', required: false)

benchmark(
  'record',
  executable(
    'bench-record',
    'bench-record.c',
    'lengths.c',
    'peers.c',
    c_args: sysprof_dep.found() ? '-DHAVE_SYSPROF' : [],
    dependencies: [bench_dep, cprof_dep, sysprof_dep],
  ),
  depends: [
    cprof_exe,
    executable(
      'calls',
      'calls.c',
      c_args: '-pg',
      override_options: ['b_sanitize=none'],
    ),
  ],
  kwargs: bench_defaults,
)
