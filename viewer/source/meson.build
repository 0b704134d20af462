model_sources += files(
  'editor.c',
  'source-file.c',
)

widget_sources += files(
  'source-gutter.c',
  'source-pane.c',
  'source-text.c',
)
