/* The process and thread ids of a timeline export.
 *
 * Other tools tell threads apart by their ids alone, but a trace may have none, or the same ones
 * twice. Those get made-up ids, and carry their real ones in their names. */
#pragma once

#include "events/catalog.h"

typedef struct CprofIds CprofIds;

/* Ids outside @min_id to @max_id are replaced too. */
CprofIds *cprof_ids_new (CprofCatalog *catalog, int64_t min_id, int64_t max_id);
void cprof_ids_free (CprofIds *self);

int64_t cprof_ids_pid (CprofIds *self, uint32_t process);
int64_t cprof_ids_tid (CprofIds *self, uint32_t thread);
/* An id for a thread of @process that does not exist. */
int64_t cprof_ids_make_up_tid (CprofIds *self, uint32_t process);

/* These return NULL where there is nothing to say. */
char *cprof_ids_dup_process_name (CprofIds *self, uint32_t process);
char *cprof_ids_dup_thread_name (CprofIds *self, uint32_t thread);
