# The widgets that show the data of one trace.
chart_sources = files(
)
