benchmark(
  'locks',
  overhead_script,
  args: ['locks', meson.project_build_root()],
  depends: [cprof_exe, executable('bench-locks', 'locks.c', dependencies: threads_dep)]
  + lock_libraries,
  kwargs: bench_defaults,
)
