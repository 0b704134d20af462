/* Finds the file that a trace names, in a tree that may have moved since the recording. */
#pragma once

#include "events/catalog.h"

/* Paths that start with the folder @from are looked for under @to. An empty @from stands for every
 * relative path. */
typedef struct
{
  char *from;
  char *to;
} CprofPathRule;

/* The rule that maps @recorded to @found and covers the most files: the two paths without the names
 * that they end in alike. */
CprofPathRule cprof_path_rule_infer (const char *recorded, const char *found);
void cprof_path_rule_clear (CprofPathRule *rule);

/* A locator never changes, so threads may share it. */
typedef struct CprofSourceLocator CprofSourceLocator;

/* @rules has the type a(ss), and the first that finds a file wins. @trace_path may be NULL. */
CprofSourceLocator *cprof_source_locator_new (CprofCatalog *catalog, const char *trace_path,
                                              GVariant *rules);
void cprof_source_locator_unref (CprofSourceLocator *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofSourceLocator, cprof_source_locator_unref)

/* Returns the absolute path of a regular file, or NULL. Adds each path that it tries to @tried, an
 * array that owns its strings, if there is one. */
char *cprof_source_locator_find (const CprofSourceLocator *self, const char *recorded,
                                 GPtrArray *tried);
/* Returns the text that the trace stores for @recorded, or NULL. If there is one, adds the
 * catalog's spellings of it among frames to @spellings. */
const CprofStoredSource *cprof_source_locator_find_stored (const CprofSourceLocator *self,
                                                           const char *recorded,
                                                           GPtrArray *spellings);
/* Returns the catalog's spellings of the file at @path among frames: a compiler's __FILE__ and its
 * debug information seldom agree. */
GPtrArray *cprof_source_locator_spellings (const CprofSourceLocator *self, const char *path);
