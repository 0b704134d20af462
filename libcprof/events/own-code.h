/* Tells the user's own code from the system's. cprof_site_is_own() remembers the answers. */
#pragma once

#include "events/catalog.h"

/* Whether @site is own code where the user has not said what is. */
gboolean cprof_own_code_by_default (CprofCatalog *catalog, uint32_t site);
/* Whether @site is code that the system's headers or the compiler put into its module. */
gboolean cprof_own_code_is_borrowed (CprofCatalog *catalog, uint32_t site);
/* Whether the module at @path is the kernel's, or a language's own library such as libc. */
gboolean cprof_module_is_runtime (const char *path);
/* Whether it is one of the libraries that `cprof record` preloads. @path may be NULL. */
gboolean cprof_module_is_preloaded (const char *path);
