model_sources += files(
  'assembly-text.c',
  'editor.c',
  'source-file.c',
)

widget_sources += files(
  'assembly-view.c',
  'source-gutter.c',
  'source-pane.c',
  'source-text.c',
)
