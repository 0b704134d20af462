backends_sources = files('select.c')
