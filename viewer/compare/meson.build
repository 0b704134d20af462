model_sources += files(
  'comparison.c',
)

widget_sources += files(
  'compare-table.c',
  'compare-view.c',
)
