trace_sources = files(
  'text.c',
)
