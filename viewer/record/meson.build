model_sources += files(
  'process-list.c',
  'record-setup.c',
  'recording.c',
  'rounds.c',
  'terminal-text.c',
)

paint_sources += files(
  'rounds-plot.c',
)

widget_sources += files(
  'record-dialog.c',
  'record-form.c',
  'rounds-view.c',
)
