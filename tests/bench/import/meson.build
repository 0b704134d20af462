benchmark(
  'import',
  executable('bench-import', 'bench-import.c', dependencies: [bench_dep, cprof_trace_dep]),
  depends: cprof_exe,
  kwargs: bench_defaults,
)

bench_diff = executable('bench-diff', 'bench-diff.c', dependencies: [bench_dep, cprof_trace_dep])
bench_frames = executable('frames', 'frames.c', dependencies: cprof_dep)
benchmark('diff', bench_diff, depends: bench_frames, kwargs: bench_defaults)
benchmark(
  'diff-sampled',
  bench_diff,
  args: '--samples',
  depends: [bench_frames, cprof_exe],
  kwargs: bench_defaults,
)
