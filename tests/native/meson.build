actor_exe = executable(
  'actor',
  'actor.c',
  c_args: '-g',
  dependencies: cprof_dep,
)

inliner_exe = executable(
  'inliner',
  'inliner.c',
  c_args: ['-O2', '-g', '-finstrument-functions'],
  link_args: '-Wl,--build-id',
  dependencies: cprof_dep,
)

test(
  'native',
  executable(
    'test-native',
    '../import/checker.c',
    'craft.c',
    'dump.c',
    'main.c',
    'test-additions.c',
    'test-compatibility.c',
    'test-copies.c',
    'test-damage.c',
    'test-kinds.c',
    'test-large.c',
    'test-live.c',
    'test-reader.c',
    'test-writer.c',
    c_args: '-DIS_SANITIZED=@0@'.format(get_option('b_sanitize') == 'none' ? 0 : 1),
    dependencies: [test_support_dep, cprof_dep],
  ),
  depends: [actor_exe, cprof_exe, inliner_exe],
  suite: 'native',
  kwargs: test_defaults,
)
