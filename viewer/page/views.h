/* The views that a page has tabs for. A new view is a row in views.c. */
#pragma once

#include "tables/table-view.h"

typedef struct
{
  const char *name;  /* for page.show-view */
  const char *title; /* marked with N_() */
  /* Whether it has anything to show. @summary is that of the whole trace. */
  gboolean (*has_data) (const CprofSummary *summary);
  /* Either a widget of its own, or tables, between which buttons choose. */
  GtkWidget *(*create) (CprofDocument *document);
  CprofTableTab tables[CPROF_MAX_TABLES_IN_VIEW];
} CprofViewClass;

/* They follow the timeline and the flame graph. The last has no name. */
extern const CprofViewClass cprof_views[];
