test(
  'diff',
  executable(
    'test-diff',
    'runs.c',
    'test-command.c',
    'test-gate.c',
    'test-table.c',
    dependencies: test_support_dep,
  ),
  depends: cprof_exe,
  suite: 'diff',
  kwargs: test_defaults,
)
