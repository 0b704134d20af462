format_sources = files(
  'decode.c',
  'encode.c',
  'layout.c',
  'live.c',
  'schema.c',
)
