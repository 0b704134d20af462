cli_sources = files(
  'cli.c',
  'diff-gate.c',
  'diff-json.c',
  'diff-text.c',
  'diff.c',
  'doctor.c',
  'export.c',
  'input.c',
  'json.c',
  'main.c',
  'meter.c',
  'report-json.c',
  'report-text.c',
  'report.c',
  'stat.c',
  'table.c',
  'view.c',
)

cprof_exe = executable(
  'cprof',
  cli_sources,
  dependencies: [private_dep, cprof_trace_dep, cprof_sampling_dep],
  install: true,
)
