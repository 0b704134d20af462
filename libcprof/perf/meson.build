perf_sources = files()
