# At a fixed address, so that a test can look up the frames that Tracy got.
backend_programs = [executable('program', 'program.c', link_args: '-no-pie', dependencies: cprof_dep)]

# A sanitizer's runtime would have to be preloaded before the spy. The stand-in for Tracy's server
# reads the protocols of 0.11 to 0.13.
if with_tracy and not tracy_has_log and get_option('b_sanitize') == 'none' and add_languages(
  'cpp',
  native: false,
  required: false,
)
  backend_programs += [
    shared_module('tracy-spy', 'tracy-spy.c', c_args: backend_args, dependencies: dl_dep),
    executable(
      'tracy-viewer',
      'tracy-viewer.cpp',
      cpp_args: [
        backend_args,
        '-DPROTOCOL_HEADER=<@0@common/TracyProtocol.hpp>'.format(tracy_folder),
        '-DQUEUE_HEADER=<@0@common/TracyQueue.hpp>'.format(tracy_folder),
      ],
    ),
  ]
endif

if with_tracy
  configure_file(output: 'has-tracy', configuration: {})
endif

# They are preloaded under the real client's name.
if with_tracy and tracy_has_log and get_option('b_sanitize') == 'none'
  foreach name, args : {'tracy-0.14': [], 'tracy-0.14-on-demand': ['-DTRACY_ON_DEMAND']}
    backend_programs += shared_module(
      name,
      'tracy-0.14/client.c',
      c_args: backend_args + args,
      link_args: '-Wl,-soname,libTracyClient.so',
    )
  endforeach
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
