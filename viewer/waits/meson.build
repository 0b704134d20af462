model_sources += files(
  'causes.c',
  'lock-table.c',
  'wait-details.c',
  'wait-words.c',
)

widget_sources += files(
  'wait-overlay.c',
)
