/* The lines of a source file that a trace names. */
#pragma once

#include "analysis/source/locator.h"

typedef struct
{
  char *path;       /* where it was found on disk, or NULL */
  GPtrArray *lines; /* UTF-8, with spaces for tabs; empty if it could not be read */
  char *problem; /* a sentence on why it is missing, may not match or is not the disk's; or NULL */
} CprofSourceLines;

/* Reads the file of the frame @site, from the trace if it is stored there. Never returns NULL. */
CprofSourceLines *cprof_source_lines_read (const CprofSourceLocator *locator, CprofCatalog *catalog,
                                           uint32_t site);
void cprof_source_lines_free (CprofSourceLines *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofSourceLines, cprof_source_lines_free)

/* Lines count from 1. Returns NULL for one that the file does not have. */
const char *cprof_source_lines_get (const CprofSourceLines *self, uint32_t line);
/* Returns @line, which is UTF-8, with spaces for tabs and none at its end. */
char *cprof_source_line_expand (const char *line);
