import_sources = files()
