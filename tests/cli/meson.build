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
  'guide',
  executable(
    'test-guide',
    'test-guide.c',
    c_args: '-DIS_SANITIZED=@0@'.format(get_option('b_sanitize') == 'none' ? 0 : 1),
    dependencies: test_support_dep,
  ),
  depends: [cprof_exe, preload_library, heap_library] + lock_libraries + guide_examples,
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
