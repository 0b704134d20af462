native_sources = files(
  'chunks.c',
  'edges.c',
  'gaps.c',
  'id-table.c',
  'modules.c',
  'names.c',
  'reader.c',
  'spans.c',
  'tasks.c',
  'timed.c',
)
