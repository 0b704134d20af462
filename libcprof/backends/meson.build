backends_sources = []
backends_deps = []

backend_prefix = get_option('profilers_prefix')
backend_args = backend_prefix != '' ? ['-isystem' + backend_prefix / 'include'] : []
backend_libdirs = backend_prefix != '' ? [backend_prefix / 'lib', backend_prefix / 'lib64'] : []

# Tracy's library is loaded at run time, so only its header is needed here.
with_tracy = cc.has_header_symbol(
  'tracy/tracy/TracyC.h',
  '___tracy_emit_message',
  args: backend_args + '-DTRACY_ENABLE',
  required: get_option('tracy'),
)
if with_tracy
  backends_sources += files('tracy.c')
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
