load_sources = files(
  'api.c',
  'convert.c',
  'input-file.c',
  'load.c',
  'memory.c',
  'merge.c',
  'reader.c',
)
