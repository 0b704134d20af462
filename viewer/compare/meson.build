model_sources += files(
  'comparison.c',
)

widget_sources += files(
  'compare-view.c',
)
