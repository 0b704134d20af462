benchmark(
  'viewer',
  executable(
    'bench-viewer',
    'measure.c',
    'viewer.c',
    dependencies: [bench_dep, viewer_paint_dep],
    build_by_default: false,
  ),
  depends: shapes_exe,
  kwargs: bench_defaults,
)

benchmark(
  'viewer-frames',
  executable(
    'bench-window',
    harness_sources,
    'measure.c',
    'window.c',
    dependencies: [bench_dep, harness_deps],
    build_by_default: false,
  ),
  depends: compiled_schemas,
  kwargs: bench_defaults + {
    'env': window_env + {'GSETTINGS_SCHEMA_DIR': meson.project_build_root() / 'data'},
  },
)
