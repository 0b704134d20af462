/* What to do about cut stacks and unnamed code, by their cause. g_free() each result. */
#pragma once

#include "events/catalog.h"

char *cprof_advise_on_cut_stacks (CprofCatalog *catalog, gboolean are_waits);
/* @module is NULL for code outside any file. */
char *cprof_advise_on_unnamed_code (CprofCatalog *catalog, const char *module);
