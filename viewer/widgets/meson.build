# What shows one trace.
widget_sources = files(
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
