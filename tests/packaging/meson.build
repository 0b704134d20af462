# The tests compile public-names/ and consumer/ themselves, outside the checkout.
packaging_sanitize = get_option('b_sanitize') == 'none' ? '' : '-fsanitize=' + get_option('b_sanitize')

test(
  'packaging',
  executable(
    'test-packaging',
    'main.c',
    'test-builds.c',
    'test-docs.c',
    'test-layers.c',
    'test-recipes.c',
    c_args: [
      '-DCOMPILER="@0@"'.format(cc.cmd_array()[-1]),
      '-DSANITIZE="@0@"'.format(packaging_sanitize),
    ],
    dependencies: test_support_dep,
  ),
  depends: [cprof_exe, libcprof, libcprof_sampling, libcprof_trace, preload_library],
  suite: 'packaging',
  kwargs: test_defaults,
)
