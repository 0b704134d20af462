record_sources = files()
