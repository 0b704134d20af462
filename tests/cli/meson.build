test(
  'cli',
  executable(
    'test-cli',
    'test-cli.c',
    dependencies: [test_support_dep, cc.find_library('util', required: false)],
  ),
  depends: cprof_exe,
  suite: 'cli',
  kwargs: test_defaults,
)

test(
  'manual',
  executable('test-manual', 'test-manual.c', dependencies: test_support_dep),
  depends: cprof_exe,
  suite: 'cli',
  kwargs: test_defaults,
)

test(
  'stack-options',
  executable('test-stacks', 'test-stacks.c', dependencies: test_support_dep),
  depends: cprof_exe,
  suite: 'cli',
  kwargs: test_defaults,
)

test(
  'views',
  executable('test-views', 'test-views.c', dependencies: test_support_dep),
  depends: [cprof_exe, preload_library],
  suite: 'cli',
  kwargs: test_defaults,
)
