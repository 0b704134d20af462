test(
  'export',
  executable(
    'test-export',
    'chrome.c',
    'commands.c',
    'fixtures.c',
    'growth.c',
    'library.c',
    'main.c',
    'output.c',
    'perfetto.c',
    'summaries.c',
    dependencies: test_support_dep,
  ),
  depends: [cprof_exe, flame_graph_example],
  suite: 'export',
  kwargs: test_defaults,
)

test(
  'export-browser',
  find_program('browser/run'),
  depends: cprof_exe,
  suite: 'export',
  kwargs: test_defaults,
)
