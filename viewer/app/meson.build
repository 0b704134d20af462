model_sources += files(
  'delivery.c',
  'recent.c',
)

widget_sources += files(
  'application.c',
  'color-rules.c',
  'export-choices.c',
  'preferences.c',
  'source-report.c',
  'start-page.c',
  'tab.c',
  'window-actions.c',
  'window-drop.c',
  'window-save.c',
  'window.c',
)
