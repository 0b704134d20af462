sysprof_dep = dependency('sysprof-capture-4', required: false)

tracy_zones = []
tracy_client_dep = cc.find_library('TracyClient', dirs: backend_libdirs, required: false)
has_tracy = tracy_client_dep.found() and cc.has_header('tracy/tracy/TracyC.h', args: backend_args)
if has_tracy and add_languages('cpp', required: false, native: false)
  tracy_zones = shared_module(
    'tracy-zones',
    'tracy-zones.cc',
    name_prefix: '',
    cpp_args: [backend_args, '-DTRACY_ENABLE'],
    override_options: ['b_sanitize=none'],
    dependencies: [tracy_client_dep, threads_dep],
  )
endif

benchmark(
  'record',
  executable(
    'bench-record',
    'bench-record.c',
    'lengths.c',
    'peers.c',
    'probe.c',
    'tracy.c',
    c_args: sysprof_dep.found() ? '-DHAVE_SYSPROF' : [],
    dependencies: [bench_dep, cprof_dep, sysprof_dep],
  ),
  depends: [
    cprof_exe,
    tracy_zones,
    executable(
      'calls',
      'calls.c',
      c_args: '-pg',
      override_options: ['b_sanitize=none'],
    ),
  ],
  kwargs: bench_defaults,
)
