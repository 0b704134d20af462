bench_heap = executable(
  'bench-heap',
  'heap.c',
  c_args: '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
  dependencies: bench_dep,
)
bench_heap_threads = executable(
  'threads',
  'threads.cpp',
  cpp_args: ['-O2', '-g'],
  dependencies: threads_dep,
  kwargs: unsanitized,
)

foreach name : ['python', 'perl', 'threads']
  benchmark(
    'heap-' + name,
    bench_heap,
    args: name,
    depends: [cprof_exe, heap_library, bench_heap_threads],
    kwargs: bench_defaults,
  )
endforeach

benchmark(
  'heap-report',
  executable('bench-heap-report', 'report.c', dependencies: bench_dep),
  depends: [cprof_exe, heap_library, bench_heap_threads],
  kwargs: bench_defaults,
)
