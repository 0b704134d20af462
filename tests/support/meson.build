test_support_deps = [private_dep, cprof_trace_dep]

test_support_dep = declare_dependency(
  link_with: static_library(
    'test-support',
    'support.c',
    c_args: [
      '-DBUILD_DIR="@0@"'.format(meson.project_build_root()),
      '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
    ],
    dependencies: test_support_deps,
  ),
  include_directories: include_directories('..'),
  dependencies: test_support_deps,
)

test(
  'keep-going',
  executable('test-keep-going', 'test-keep-going.c', dependencies: test_support_dep),
  suite: 'support',
  kwargs: test_defaults,
)
