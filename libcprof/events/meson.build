events_sources = files(
  'catalog.c',
  'filter-options.c',
  'filter.c',
  'frame-kind.c',
  'match.c',
  'remap.c',
  'sample-extent.c',
  'sink.c',
)
