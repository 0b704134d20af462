/* The places that allocated in a document's range and threads, under their totals. */
#pragma once

#include "tables/list-view.h"

#define CPROF_TYPE_HEAP_LIST (cprof_heap_list_get_type ())
G_DECLARE_FINAL_TYPE (CprofHeapList, cprof_heap_list, CPROF, HEAP_LIST, CprofListView)

GtkWidget *cprof_heap_list_new (CprofDocument *document);
/* @pool is as in CprofHeapStats, and must last. */
void cprof_heap_list_set_pool (CprofHeapList *self, const char *pool);
