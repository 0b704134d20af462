model_sources += files(
  'install.c',
  'job.c',
  'wording.c',
)

widget_sources += files(
  'dialogs.c',
  'meter.c',
  'parts.c',
)
