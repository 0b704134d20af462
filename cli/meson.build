cli_sources = files(
  'annotate/annotate.c',
  'annotate/print.c',
  'child.c',
  'cli.c',
  'diff/diff.c',
  'diff/gate.c',
  'diff/json.c',
  'diff/text.c',
  'doctor.c',
  'export.c',
  'input.c',
  'main.c',
  'merge.c',
  'meter.c',
  'record/options.c',
  'record/preload.c',
  'record/record.c',
  'record/run.c',
  'record/status.c',
  'report/calibration.c',
  'report/critical-path.c',
  'report/heading.c',
  'report/locks.c',
  'report/outlines.c',
  'report/processes.c',
  'report/report.c',
  'report/samples.c',
  'report/sections.c',
  'report/snapshots.c',
  'report/threads.c',
  'report/views.c',
  'report/waits.c',
  'signals.c',
  'stat.c',
  'stream.c',
  'view.c',
)

cprof_exe = executable(
  'cprof',
  cli_sources,
  c_args: preload_c_args,
  dependencies: [private_dep, cprof_trace_dep, cprof_sampling_dep, rust_demangler_dep],
  install: true,
)

foreach program : with_viewer ? ['cprof', 'cprof-viewer'] : ['cprof']
  install_data(
    'completion/cprof.bash',
    rename: program,
    install_dir: get_option('datadir') / 'bash-completion' / 'completions',
  )
endforeach
