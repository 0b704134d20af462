backend_programs = [executable('program', 'program.c', dependencies: cprof_dep)]

# A sanitizer's runtime would have to be preloaded before the spy.
if with_tracy and get_option('b_sanitize') == 'none'
  tracy_protocol = run_command(
    'sh', '-c', '"$@" -E -x c++ /dev/null | sed -n "s/.*ProtocolVersion = \\([0-9]*\\).*/\\1/p"', 'sh',
    cc.cmd_array(), backend_args, '-include', 'tracy/common/TracyProtocol.hpp',
    check: true,
  ).stdout().strip()

  backend_programs += [
    shared_module('tracy-spy', 'tracy-spy.c', c_args: backend_args, dependencies: dl_dep),
    executable('tracy-viewer', 'tracy-viewer.c', c_args: '-DPROTOCOL_VERSION=' + tracy_protocol),
  ]
endif

if with_itt
  backend_programs += shared_module('itt-collector', 'itt-collector.c', c_args: backend_args)
endif

if with_tools
  test(
    'backends',
    executable('test-backends', 'test-backends.c', dependencies: test_support_dep),
    depends: [cprof_exe, backend_programs],
    suite: 'backends',
    kwargs: test_defaults,
  )
endif
