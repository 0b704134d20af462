# Other benchmarks run these as tests/bench/native/shapes and shapes-pg; list them in `depends`.
shapes_exe = executable(
  'shapes',
  'shapes.c',
  c_args: ['-fno-omit-frame-pointer', '-g1'],
  dependencies: [private_dep, cprof_dep],
  build_by_default: false,
)

shapes_pg_exe = executable(
  'shapes-pg',
  'shapes.c',
  c_args: ['-pg', '-DCPROF_DISABLE', '-g1'],
  link_args: '-pg',
  dependencies: [private_dep, cprof_dep],
  build_by_default: false,
)

report_bench = executable(
  'bench-report',
  'report.c',
  dependencies: [bench_dep, cprof_trace_dep],
  build_by_default: false,
)
foreach name, part : {
  'report': 'sections',
  'report-samples': 'samples',
  'report-views': 'views',
  'merge': 'merge',
}
  benchmark(
    name,
    report_bench,
    args: part,
    depends: [cprof_exe, shapes_exe, shapes_pg_exe],
    kwargs: bench_defaults,
  )
endforeach

benchmark(
  'follow',
  executable(
    'bench-follow',
    'follow.c',
    dependencies: [bench_dep, cprof_dep, cprof_trace_dep],
    build_by_default: false,
  ),
  depends: [cprof_exe, shapes_exe],
  kwargs: bench_defaults,
)
