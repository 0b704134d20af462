/* Turns a catalog's entries into the records of name chunks. */
#pragma once

#include "events/catalog.h"
#include "format/records.h"

typedef struct
{
  GArray *site_ids; /* of uint32_t, by catalog site: 0 until it is defined */
} CprofNameWriter;

typedef void (*CprofDefineFunc) (const CprofRecord *record, gpointer data);

CprofNameWriter *cprof_name_writer_new (CprofCatalog *catalog, CprofDefineFunc define,
                                        gpointer data);
void cprof_name_writer_free (CprofNameWriter *name_writer);

/* These return the file's id, defined at first use so that the ids in use are short. A process,
 * thread or event has its number plus 1. */
uint32_t cprof_name_writer_site (CprofNameWriter *name_writer, uint32_t number);
uint32_t cprof_name_writer_stack (CprofNameWriter *name_writer, uint32_t number);

/* Defines the processes, threads, events and properties that the catalog has gained. */
void cprof_name_writer_add_new (CprofNameWriter *name_writer);
/* The same, and defines again what has changed, warnings included. Costs a step for each thread. */
void cprof_name_writer_update (CprofNameWriter *name_writer);
/* The same, and says how the run ended. */
void cprof_name_writer_finish (CprofNameWriter *name_writer);
