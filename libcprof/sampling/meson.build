sampling_sources = files()
