/* Finds the section that one thread began and another tried to end. The recorder cannot name it:
 * an end carries no site, and a thread sees only its own sections. */
#pragma once

#include "events/catalog.h"
#include "format/records.h"

typedef struct CprofStrayEnds CprofStrayEnds;

CprofStrayEnds *cprof_stray_ends_new (void);
void cprof_stray_ends_free (CprofStrayEnds *self);

/* These take the catalog's numbers, in any order. @record is a CPROF_RECORD_STRAY_END. */
void cprof_stray_ends_add (CprofStrayEnds *self, uint32_t thread, const CprofRecord *record);
void cprof_stray_ends_add_unfinished (CprofStrayEnds *self, uint32_t thread, uint32_t site,
                                      int64_t begin_ns);
/* Returns a warning that names the section and both threads, or NULL if none fits. */
char *cprof_stray_ends_explain (const CprofStrayEnds *self, CprofCatalog *catalog);
