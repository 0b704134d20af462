model_sources += files(
  'details-bar.c',
  'details-heap.c',
  'details-places.c',
  'details-trace.c',
  'details.c',
)

widget_sources += files(
  'details-pane.c',
)
