subdir('native')
subdir('import')
subdir('export')

io_sources = native_sources + import_sources + export_sources
