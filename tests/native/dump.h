/* A trace as text that depends neither on the catalog's numbers nor on how threads interleave. */
#pragma once

#include "events/filter.h"

typedef struct
{
  CprofCatalog *catalog;
  /* Each thread with events as "PID/TID:" and its edges, spelt as cprof_craft_edges() takes them,
   * then a line for each span, point, sample and wait. */
  char *events;
  char *names;    /* all that is known of the sites, threads and events that those use */
  char *facts;    /* about the run */
  char *warnings; /* one to a line */
} Dump;

/* Reads what @filter keeps of @path, and aborts on an error or a broken promise of sink.h. */
Dump *cprof_dump_filtered (const char *path, const CprofFilter *filter);
/* The same, but the reader is told nothing of the filter. */
Dump *cprof_dump_filtered_afterwards (const char *path, const CprofFilter *filter);
#define cprof_dump(path) cprof_dump_filtered (path, NULL)
void cprof_dump_free (Dump *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Dump, cprof_dump_free)

/* Shows only the first difference, since a dump may run to megabytes. */
void cprof_assert_same_text (const char *text, const char *expected);
void cprof_assert_same_dump (const Dump *dump, const Dump *expected);
