subdir('native')
subdir('import')
subdir('export')

io_sources = files(
  'api.c',
  'load.c',
  'memory.c',
  'merge.c',
  'output-gzip.c',
  'output.c',
  'palette-file.c',
  'reader.c',
  'remap.c',
  'selection.c',
  'source.c',
)
io_sources += native_sources + import_sources + export_sources
