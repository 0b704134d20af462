# The recorder and the symbols library each hold the map, so that neither needs the other.
map_sources = files('map.c')
base_sources = files(
  'proc-maps.c',
)
