model_sources += files(
  'table.c',
)

widget_sources += files(
  'row-list.c',
  'table-cells.c',
  'table-view.c',
)
