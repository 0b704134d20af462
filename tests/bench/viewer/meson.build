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
