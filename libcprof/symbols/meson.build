symbols_sources = files()
symbols_deps = [libdw_dep]
