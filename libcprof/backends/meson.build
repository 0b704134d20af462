backends_sources = files()
