benchmark(
  'export',
  executable('bench-export', 'export.c', dependencies: bench_dep, build_by_default: false),
  depends: [cprof_exe, shapes_exe, shapes_pg_exe],
  kwargs: bench_defaults,
)
