/* Stands in for functions without exporting their names.
 *
 * Programs look for some names, by weak symbols or dlsym(), to learn which library they have. An
 * exported stand-in would be found where the library is absent. */
#pragma once

#include "preload/frame-rule.h"

/* Its size is a multiple of its alignment, so that the linker leaves no gaps between them. */
typedef struct __attribute__ ((aligned (32)))
{
  const char *name; /* or NULL to leave the function alone */
  void *stand_in;
  void *real; /* set before the stand-in can be called */
} CprofRedirect;

/* For each function from @first to before @end that the program gets from @library, has it get the
 * stand-in from now on. The library's calls to itself stay as they are. Returns false if the system
 * refused a part of that. */
bool cprof_redirect (const CprofLoadedObject *library, CprofRedirect *first, CprofRedirect *end);
