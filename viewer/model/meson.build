# What is shown of one trace.
model_sources = files(
  'bands.c',
  'details-bar.c',
  'details-trace.c',
  'details.c',
  'document-filter.c',
  'document-selection.c',
  'document.c',
  'flame.c',
  'job.c',
  'legend.c',
  'loader.c',
  'scene-pick.c',
  'scene.c',
  'search.c',
  'table.c',
  'viewport.c',
  'wording.c',
)

# The application around it.
model_sources += files(
  'arguments.c',
  'comparison.c',
  'delivery.c',
  'editor.c',
  'install.c',
  'notices.c',
  'recent.c',
  'record-setup.c',
  'recording.c',
  'rounds.c',
  'source-file.c',
  'source-locator.c',
  'terminal-text.c',
)
