# What is shown of one trace.
model_sources = files(
)

# The application around it.
model_sources += files(
  'install.c',
)
