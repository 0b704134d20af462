backends_sources = []
backends_deps = []

backend_prefix = get_option('profilers_prefix')
backend_args = backend_prefix != '' ? ['-isystem' + backend_prefix / 'include'] : []
backend_libdirs = backend_prefix != '' ? [backend_prefix / 'lib', backend_prefix / 'lib64'] : []

# Tracy's library is loaded at run time, so only its header is needed here.
# Version 0.11 installs it one folder higher than later ones.
with_tracy = false
if get_option('tracy').allowed()
  tracy_folder = cc.has_header('tracy/tracy/TracyC.h', args: backend_args) ? 'tracy/' : ''
  tracy_header = tracy_folder + 'tracy/TracyC.h'
  with_tracy = cc.has_header_symbol(
    tracy_header,
    '___tracy_connected',
    args: backend_args + '-DTRACY_ENABLE',
    required: get_option('tracy'),
  )
endif
if with_tracy
  backends_sources += files(
    'tracy-exit.c',
    'tracy-port.c',
    'tracy-stacks.c',
    'tracy-threads.c',
    'tracy-zones.c',
    'tracy.c',
  )
  tracy_has_log = cc.has_header_symbol(
    tracy_header,
    '___tracy_emit_logString',
    args: backend_args + '-DTRACY_ENABLE',
  )
  backend_args += tracy_has_log ? ['-DCPROF_TRACY_HAS_LOG'] : []
  backend_args += '-DCPROF_TRACY_HEADER="@0@"'.format(tracy_header)
  backend_args += ['-DCPROF_WITH_TRACY', '-DCPROF_BACKEND_PREFIX="@0@"'.format(backend_prefix)]
endif

itt_dep = cc.find_library('ittnotify', dirs: backend_libdirs, required: get_option('itt'))
with_itt = itt_dep.found() and cc.has_header(
  'ittnotify.h',
  args: backend_args,
  required: get_option('itt'),
)
if with_itt
  backends_sources += files('itt.c')
  backends_deps += itt_dep
  backend_args += '-DCPROF_WITH_ITT'
endif

if with_tracy or with_itt
  backends_sources += files('dispatch.c')
endif
