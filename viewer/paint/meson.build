paint_sources = files(
)

# The application around it.
paint_sources += files('rounds-plot.c')
