host_sources = files('host-children.c', 'host-limits.c', 'host-signals.c', 'host-stacks.c', 'host.c')
host_options = { 'override_options': ['b_sanitize=none'], 'dependencies': threads_dep }

test(
  'preload',
  executable(
    'test-preload',
    'main.c',
    'test-hosts.c',
    'test-terminal.c',
    c_args: preload_c_args,
    dependencies: [test_support_dep, cc.find_library('util', required: false)],
  ),
  depends: [
    cprof_exe,
    preload_library,
    heap_library,
    lock_libraries,
    executable('host', host_sources, kwargs: host_options),
    executable('host-static', host_sources, link_args: '-static', kwargs: host_options),
  ],
  suite: 'preload',
  kwargs: test_defaults,
)
