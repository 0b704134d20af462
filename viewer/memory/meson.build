paint_sources += files(
  'heap-plot.c',
)

widget_sources += files(
  'heap-chart.c',
  'heap-list.c',
  'memory-view.c',
)
