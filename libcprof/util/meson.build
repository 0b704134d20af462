util_sources = files(
  'encoders.c',
  'escape.c',
  'json.c',
  'order.c',
  'output-gzip.c',
  'output.c',
  'pair-map.c',
  'stable-array.c',
  'text.c',
)
