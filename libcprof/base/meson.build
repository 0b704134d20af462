base_sources = files(
  'map.c',
  'proc-maps.c',
)
