util_sources = files(
  'charset.c',
  'encoders.c',
  'escape.c',
  'json.c',
  'order.c',
  'output-gzip.c',
  'output.c',
  'spool.c',
  'stable-array.c',
  'text.c',
)
