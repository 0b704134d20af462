/* A list model that only counts: a row is its position, so a million cost nothing. */
#pragma once

#include <gio/gio.h>

#define CPROF_TYPE_ROW_LIST (cprof_row_list_get_type ())
G_DECLARE_FINAL_TYPE (CprofRowList, cprof_row_list, CPROF, ROW_LIST, GObject)

CprofRowList *cprof_row_list_new (void);
/* Adds or removes rows at the end. */
void cprof_row_list_set_length (CprofRowList *self, guint n_rows);
