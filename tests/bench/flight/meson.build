benchmark(
  'flight',
  executable('bench-flight', 'flight.c', dependencies: [bench_dep, cprof_dep]),
  depends: [cprof_exe, preload_library, heap_library] + flight_programs + lock_libraries,
  kwargs: bench_defaults,
)
