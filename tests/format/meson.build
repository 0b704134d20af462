test(
  'format',
  executable('test-format', 'test-format.c', dependencies: test_support_dep),
  suite: 'format',
  kwargs: test_defaults,
)
