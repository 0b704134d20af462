model_sources += files(
  'flame.c',
  'roots.c',
)

paint_sources += files(
  'paint.c',
)

widget_sources += files(
  'flame-graph.c',
  'flame-view.c',
)
