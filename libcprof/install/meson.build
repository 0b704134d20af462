# What a user's build needs beside the libraries: headers, pkg-config files and a CMake package.
install_headers(
  '../include/cprof-perf.h',
  '../include/cprof-profiler.h',
  '../include/cprof-sampling.h',
  '../include/cprof.h',
)
install_data('cprof-config.cmake', install_dir: get_option('libdir') / 'cmake/cprof', install_tag: 'devel')

# pkgconf prints the star of the export flag as \*, and `$(pkg-config …)` keeps the backslash. The
# linker therefore reads the flag from a file as well.
pkgconfig_link_args = cprof_link_args
if cprof_link_args.length() > 0
  install_data('linker-flags', install_dir: get_option('libdir') / 'cprof', install_tag: 'devel')
  pkgconfig_link_args += '-Wl,@${linker_flags}'
endif

pkgconfig.generate(
  libcprof,
  name: 'cprof',
  description: 'Timed sections, the profiler handle, counters and the raw sampler',
  libraries: pkgconfig_link_args,
  variables: {'linker_flags': '${libdir}/cprof/linker-flags'},
  uninstalled_variables: {'linker_flags': '${srcdir}/libcprof/install/linker-flags'},
)

if with_tools
  install_headers('../include/cprof-trace.h')
  pkgconfig.generate(
    libcprof_sampling,
    name: 'cprof-sampling',
    description: 'In-process stack sampling and calibration',
    requires: 'cprof',
    libraries: math_dep,
  )
  # Spelt out, or the limits that cprof puts on its own use of GLib would reach the user's code.
  pkgconfig.generate(
    name: 'cprof-trace',
    description: 'Loading, analysing and exporting traces',
    requires: ['glib-2.0 >= 2.74', 'json-glib-1.0', 'zlib'],
    libraries: ['-L${archive_dir}', '-lcprof-trace', math_dep, symbols_deps],
    extra_cflags: '-I${header_dir}',
    variables: {'archive_dir': '${libdir}', 'header_dir': '${includedir}'},
    uninstalled_variables: {
      'archive_dir': '${prefix}/libcprof',
      'header_dir': '${srcdir}/libcprof/include',
    },
  )
endif
