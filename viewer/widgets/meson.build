# What shows one trace.
widget_sources = files(
  'chart-overlay.c',
  'chart.c',
  'details-pane.c',
  'flame-graph.c',
  'flame-view.c',
  'legend.c',
  'meter.c',
  'page-actions.c',
  'page-bars.c',
  'page-probe.c',
  'page.c',
  'parts.c',
  'row-list.c',
  'search-bar.c',
  'table-cells.c',
  'table-view.c',
  'thread-menu.c',
  'timeline-input.c',
  'timeline.c',
)

if not has_page
  subdir_done()
endif

# The application around it.
widget_sources += files(
  'application.c',
  'color-rules.c',
  'compare-table.c',
  'compare-view.c',
  'dialogs.c',
  'export-choices.c',
  'notice-bar.c',
  'preferences.c',
  'record-dialog.c',
  'record-form.c',
  'rounds-view.c',
  'source-gutter.c',
  'source-pane.c',
  'source-text.c',
  'start-page.c',
  'tab.c',
  'window-actions.c',
  'window-drop.c',
  'window-save.c',
  'window.c',
)
