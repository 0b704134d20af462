export_sources = files()
