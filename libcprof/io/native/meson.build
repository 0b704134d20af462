native_sources = files()
