model_sources += files(
  'rows.c',
)

widget_sources += files(
  'row-list.c',
  'table-cells.c',
  'table-fit.c',
  'table-list.c',
  'table-view.c',
)
