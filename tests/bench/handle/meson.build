benchmark(
  'handle',
  executable('bench-handle', 'bench-handle.c', dependencies: [bench_dep, cprof_dep]),
  kwargs: bench_defaults,
)
