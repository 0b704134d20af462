model_sources += files(
  'install.c',
  'job.c',
  'process-words.c',
  'wording.c',
)

widget_sources += files(
  'dialogs.c',
  'meter.c',
  'parts.c',
)
