model_sources += files(
  'rows.c',
  'tree-rows.c',
)

widget_sources += files(
  'instance-view.c',
  'list-view.c',
  'row-list.c',
  'table-cells.c',
  'table-fit.c',
  'table-list.c',
  'table-view.c',
  'tree-view.c',
)
