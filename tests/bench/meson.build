# Run one with `meson test -C build --benchmark -v NAME`.
bench_defaults = {'timeout': 1800}

bench_dep = declare_dependency(
  link_with: static_library(
    'bench',
    'bench.c',
    c_args: '-DBUILD_DIR="@0@"'.format(meson.project_build_root()),
    dependencies: glib_dep,
  ),
  include_directories: include_directories('.'),
  dependencies: [glib_dep, private_dep, math_dep],
)

subdir('record')
subdir('handle')
subdir('sampling')
subdir('heap')
subdir('waits')
subdir('locks')
subdir('flight')
subdir('native')
subdir('import')
subdir('export')

if with_viewer
  subdir('viewer')
endif
