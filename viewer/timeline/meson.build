model_sources += files(
  'activity.c',
  'bands.c',
  'scene-pick.c',
  'scene.c',
  'viewport.c',
)

paint_sources += files(
  'paint-axis.c',
  'paint-bars.c',
  'paint-graphs.c',
  'paint-headings.c',
  'paint-overview.c',
  'paint.c',
)

widget_sources += files(
  'timeline-input.c',
  'timeline.c',
)
