/* A file's sites, stacks and events, which enter the catalog at their first use. */
#pragma once

#include "events/catalog.h"
#include "format/records.h"
#include "io/native/id-table.h"

typedef struct
{
  CprofIdTable site_numbers; /* of uint32_t: the catalog's number plus 1, for those in use */
  uint64_t n_undefined;      /* ids that were used with no definition */
} CprofGlossary;

typedef struct
{
  uint32_t number; /* in the catalog */
  bool is_truncated;
  bool is_unnamed; /* its innermost frame */
} CprofNamedStack;

CprofGlossary *cprof_glossary_new (CprofCatalog *catalog);
void cprof_glossary_free (CprofGlossary *glossary);

/* Takes the definition of a site, module, frame, symbol, string, stack or event, and ignores other
 * records. */
void cprof_glossary_define (CprofGlossary *glossary, const CprofRecord *record);

/* These give the catalog's entry for an id, and a stand-in where the definition is lost. @cwd is
 * the folder of the process that uses the site, or NULL. */
uint32_t cprof_glossary_site (CprofGlossary *glossary, uint32_t id, const char *cwd);
CprofNamedStack cprof_glossary_stack (CprofGlossary *glossary, uint32_t id);
uint32_t cprof_glossary_event (CprofGlossary *glossary, uint32_t id);

/* Whether the stack @id has a frame that was never used and has no symbol yet. */
bool cprof_glossary_awaits_symbols (CprofGlossary *glossary, uint32_t id, bool only_kernel);
/* Starts to bring the stack @id into the cache. */
void cprof_glossary_expect_stack (CprofGlossary *glossary, uint32_t id);
