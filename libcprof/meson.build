# Joins the sources that recorder-sources.txt and the other folders list into the three libraries.
public_include = include_directories('include')
private_include = include_directories('.', 'include')

# As a subproject, the libraries end up inside the user's program and need no installing.
installs_libraries = not meson.is_subproject()

recorder_sources = []
format_sources = []
foreach line : import('fs').read('recorder-sources.txt').split('\n')
  if line.endswith('.c')
    recorder_sources += files(line)
    format_sources += line.startswith('format/') ? files(line) : []
  endif
endforeach

subdir('base')
subdir('backends')

# A flag meant for the program must not make the recorder record itself. Only GCC can undo it.
uninstrumented_args = []
if meson.is_subproject() or '-finstrument-functions' in get_option('c_args')
  uninstrumented_args = cc.get_supported_arguments('-fno-instrument-functions')
endif

libcprof = static_library(
  'cprof',
  recorder_sources + backends_sources,
  c_args: [backend_args, uninstrumented_args],
  include_directories: private_include,
  dependencies: [threads_dep, dl_dep, backends_deps],
  pic: true,
  install: installs_libraries,
)
# Exporting the library makes a plugin that has its own copy use the program's: one trace.
cprof_link_args = cc.get_supported_link_arguments('-Wl,--export-dynamic-symbol=cprof_*')
cprof_dep = declare_dependency(
  link_with: libcprof,
  link_args: cprof_link_args,
  include_directories: public_include,
  dependencies: [threads_dep, dl_dep, backends_deps],
)
meson.override_dependency('cprof', cprof_dep)

if with_tools
  subdir('symbols')
  subdir('preload')
  subdir('sampling')
  subdir('util')
  subdir('events')
  subdir('store')
  subdir('analysis')
  subdir('io')
  subdir('load')

  # Two libraries hold a copy of this one, so that neither needs the other.
  libsymbols = static_library(
    'cprof-symbols',
    map_sources + symbols_sources,
    include_directories: private_include,
    dependencies: symbols_deps,
    pic: true,
  )

  libcprof_sampling = static_library(
    'cprof-sampling',
    base_sources + sampling_sources,
    link_whole: libsymbols,
    include_directories: private_include,
    dependencies: symbols_deps,
    pic: true,
    install: installs_libraries,
  )
  cprof_sampling_dep = declare_dependency(
    link_with: libcprof_sampling,
    dependencies: [cprof_dep, math_dep] + symbols_deps,
  )
  meson.override_dependency('cprof-sampling', cprof_sampling_dep)

  trace_deps = [glib_dep, json_dep, zlib_dep, math_dep] + symbols_deps
  libcprof_trace = static_library(
    'cprof-trace',
    [format_sources, util_sources, events_sources, store_sources],
    [analysis_sources, io_sources, load_sources],
    link_whole: libsymbols,
    include_directories: private_include,
    dependencies: trace_deps,
    pic: true,
    install: installs_libraries,
  )
  cprof_trace_dep = declare_dependency(
    link_with: libcprof_trace,
    include_directories: public_include,
    dependencies: trace_deps,
  )
  meson.override_dependency('cprof-trace', cprof_trace_dep)
endif

if installs_libraries
  subdir('install')
endif

# For the project's own programs, which may include "layer/header.h".
private_dep = declare_dependency(include_directories: private_include)
