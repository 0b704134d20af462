# What shows one trace.
widget_sources = files(
)

# The application around it.
widget_sources += files(
  'application.c',
)
