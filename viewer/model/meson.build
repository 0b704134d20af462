# What is shown of one trace.
model_sources = files(
)

# The application around it.
model_sources += files(
  'arguments.c',
  'delivery.c',
  'editor.c',
  'install.c',
  'notices.c',
  'recent.c',
  'record-setup.c',
  'recording.c',
  'rounds.c',
  'source-file.c',
  'source-locator.c',
  'terminal-text.c',
)
if has_page
  model_sources += files('comparison.c')
endif
