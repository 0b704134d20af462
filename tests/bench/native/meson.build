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
