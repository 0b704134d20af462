events_sources = files(
  'catalog.c',
  'filter.c',
  'frame-kind.c',
  'match.c',
  'remap.c',
  'sample-extent.c',
  'selection.c',
  'sink.c',
)
