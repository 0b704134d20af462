subdir('native')
subdir('import')
subdir('export')

io_sources = files('output.c', 'palette-file.c') + native_sources + import_sources + export_sources
