model_sources += files(
  'colors.c',
)

paint_sources += files(
  'bar-style.c',
  'canvas.c',
  'font.c',
  'theme.c',
)

widget_sources += files(
  'chart.c',
  'legend-view.c',
  'overlay.c',
)
