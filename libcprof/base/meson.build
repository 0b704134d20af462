# The symbols library holds the map, for both of the libraries that include it.
map_sources = files('map.c')
base_sources = files(
  'proc-maps.c',
)
