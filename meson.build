project(
  'cprof',
  'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
pkgconfig = import('pkgconfig')
with_viewer = get_option('viewer')
with_tools = get_option('tools') or with_viewer

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DCPROF_PACKAGE_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Werror=switch',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wno-missing-field-initializers',
    '-Wno-unused-parameter',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
  ),
  language: 'c',
)

threads_dep = dependency('threads')
math_dep = cc.find_library('m', required: false)
dl_dep = dependency('dl')

if with_tools
  glib_dep = declare_dependency(
    dependencies: dependency('glib-2.0', version: '>= 2.74'),
    compile_args: [
      '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
      '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
    ],
  )
  json_dep = dependency('json-glib-1.0')
  zlib_dep = dependency('zlib')
  libdw_dep = dependency('libdw')
endif

subdir('libcprof')

if with_tools
  subdir('cli')
  install_subdir('docs/man', install_dir: get_option('mandir') / 'man1', strip_directory: true)
endif

if with_viewer
  subdir('data')
  subdir('po')
  subdir('viewer')
endif

if with_tools and not meson.is_subproject()
  subdir('examples')
endif

if get_option('tests') and not meson.is_subproject()
  subdir('tests')
endif
