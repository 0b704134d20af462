test(
  'trace',
  executable(
    'test-trace',
    'call-tree.c',
    'catalog.c',
    'digest.c',
    'inspect.c',
    'main.c',
    'model.c',
    'order.c',
    'query.c',
    'summary.c',
    'text.c',
    dependencies: test_support_dep,
  ),
  suite: 'trace',
  kwargs: test_defaults,
)
