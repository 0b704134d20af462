model_sources += files(
  'process-list.c',
  'record-setup.c',
  'recording.c',
  'rounds.c',
  'terminal-text.c',
)

paint_sources += files(
  'budget-plot.c',
  'rounds-plot.c',
)

widget_sources += files(
  'budget-view.c',
  'record-dialog.c',
  'record-form.c',
  'rounds-view.c',
)
