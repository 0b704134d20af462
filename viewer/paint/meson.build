paint_sources = files(
  'canvas.c',
  'flame.c',
  'font.c',
  'inks.c',
  'theme.c',
  'timeline-axis.c',
  'timeline-bars.c',
  'timeline-graphs.c',
  'timeline-overview.c',
  'timeline.c',
)

# The application around it.
paint_sources += files('rounds-plot.c')
