/* A file's sites, stacks and events, which enter the catalog at their first use. */
#pragma once

#include "events/catalog.h"
#include "format/records.h"
#include "io/native/id-table.h"

typedef struct
{
  CprofIdTable site_numbers; /* of uint32_t: the catalog's number plus 1, for those in use */
  uint64_t n_undefined;      /* ids that were used with no definition */
} CprofDefinitions;

typedef struct
{
  uint32_t number; /* in the catalog */
  bool is_truncated;
  bool is_unnamed; /* its innermost frame */
} CprofNamedStack;

/* An id that no stack has. */
#define CPROF_LOST_STACK UINT32_MAX

CprofDefinitions *cprof_definitions_new (CprofCatalog *catalog);
void cprof_definitions_free (CprofDefinitions *definitions);

/* Takes the definition of a site, module, frame, symbol, string, stack or event, and ignores other
 * records. */
void cprof_definitions_define (CprofDefinitions *definitions, const CprofRecord *record);

/* Defines a stack that has no id in the file, and returns one for it. */
uint32_t cprof_definitions_add_stack (CprofDefinitions *definitions, uint32_t parent,
                                      uint32_t frame);

/* These give the catalog's entry for an id, and a stand-in where the definition is lost. @cwd is
 * the folder of the process that uses the site, or NULL. */
uint32_t cprof_definitions_site (CprofDefinitions *definitions, uint32_t id, const char *cwd);
CprofNamedStack cprof_definitions_stack (CprofDefinitions *definitions, uint32_t id);
uint32_t cprof_definitions_event (CprofDefinitions *definitions, uint32_t id);

/* Whether the stack @id has a frame that was never used and has no symbol yet. */
bool cprof_definitions_awaits_symbols (CprofDefinitions *definitions, uint32_t id,
                                       bool only_kernel);
/* Prefetches the entry of the stack @id. */
void cprof_definitions_expect_stack (CprofDefinitions *definitions, uint32_t id);
