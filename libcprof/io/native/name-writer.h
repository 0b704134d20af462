/* Turns a catalog's entries into the records of name chunks. */
#pragma once

#include "events/catalog.h"
#include "format/records.h"

typedef struct
{
  GArray *site_ids; /* of uint32_t, by catalog site: 0 until it is defined */
} CprofDefiner;

typedef void (*CprofDefineFunc) (const CprofRecord *record, gpointer data);

CprofDefiner *cprof_definer_new (CprofCatalog *catalog, CprofDefineFunc define, gpointer data);
void cprof_definer_free (CprofDefiner *definer);

/* These return the file's id, defined at first use so that the ids in use are short. A process,
 * thread or event has its number plus 1. */
uint32_t cprof_definer_site (CprofDefiner *definer, uint32_t number);
uint32_t cprof_definer_stack (CprofDefiner *definer, uint32_t number);

/* Defines the processes, threads, events and properties that the catalog has gained. */
void cprof_definer_add_new (CprofDefiner *definer);
/* The same, and defines again what has changed, warnings included. Costs a step for each thread. */
void cprof_definer_update (CprofDefiner *definer);
/* The same, and says how the run ended. */
void cprof_definer_finish (CprofDefiner *definer);
