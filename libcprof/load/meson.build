load_sources = files(
  'api.c',
  'load.c',
  'memory.c',
  'merge.c',
  'reader.c',
  'source.c',
)
