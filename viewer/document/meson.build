model_sources += files(
  'arguments.c',
  'bookmarks.c',
  'chain.c',
  'document.c',
  'filter.c',
  'loader.c',
  'notices.c',
  'search.c',
  'selection.c',
)
