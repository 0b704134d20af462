# Each folder holds one feature, and lists its sources as model (no GTK), paint (cairo, no GTK) or
# widgets. Includes are written as "folder/file.h".
viewer_base_dep = declare_dependency(
  include_directories: include_directories('.'),
  compile_args: ['-DGETTEXT_PACKAGE="cprof"', '-DG_LOG_DOMAIN="cprof-viewer"'],
  dependencies: [private_dep, cprof_trace_dep, dependency('gio-unix-2.0')],
)

# With these, one source builds without warnings on the oldest GTK and on the newest.
toolkit_dep = declare_dependency(
  dependencies: [
    dependency('gtk4', version: '>= 4.8'),
    dependency('libadwaita-1', version: '>= 1.2'),
    dependency('gtksourceview-5'),
  ],
  compile_args: [
    '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
    '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
    '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
    '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
  ],
)

model_sources = []
paint_sources = []
widget_sources = []
subdir('common')
subdir('document')
subdir('chart')
subdir('timeline')
subdir('flame')
subdir('tables')
subdir('memory')
subdir('details')
subdir('waits')
subdir('source')
subdir('record')
subdir('compare')
subdir('page')
subdir('app')

viewer_model_dep = declare_dependency(
  link_with: static_library(
    'viewer-model',
    model_sources,
    c_args: [
      '-DINSTALL_BINDIR="@0@"'.format(get_option('prefix') / get_option('bindir')),
      '-DINSTALL_DATADIR="@0@"'.format(get_option('datadir')),
      '-DINSTALL_LOCALEDIR="@0@"'.format(get_option('localedir')),
    ],
    dependencies: viewer_base_dep,
  ),
  dependencies: viewer_base_dep,
)

paint_deps = [viewer_model_dep, dependency('cairo'), dependency('pangocairo')]
viewer_paint_dep = declare_dependency(
  link_with: static_library('viewer-paint', paint_sources, dependencies: paint_deps),
  dependencies: paint_deps,
)

# Linked whole, since nothing refers to the resources by name.
viewer_dep = declare_dependency(
  link_whole: static_library(
    'viewer-widgets',
    widget_sources,
    gnome.compile_resources('resources', 'resources.xml', c_name: 'cprof_viewer'),
    dependencies: [viewer_paint_dep, toolkit_dep],
  ),
  dependencies: [viewer_paint_dep, toolkit_dep],
)

viewer_exe = executable('cprof-viewer', 'main.c', dependencies: [viewer_dep, rust_demangler_dep], install: true)
