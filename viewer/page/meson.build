widget_sources += files(
  'notice-bar.c',
  'page-actions.c',
  'page-bars.c',
  'page-chain.c',
  'page-charts.c',
  'page-bookmarks.c',
  'page-history.c',
  'page-probe.c',
  'page.c',
  'search-bar.c',
  'thread-menu.c',
  'views.c',
)
