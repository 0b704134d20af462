cli_sources = files(
  'cli.c',
  'doctor.c',
  'main.c',
  'stat.c',
)

cprof_exe = executable(
  'cprof',
  cli_sources,
  dependencies: [private_dep, cprof_trace_dep, cprof_sampling_dep],
  install: true,
)
