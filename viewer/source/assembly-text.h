/* A function's instructions as text, with what each row of it weighs and comes from. */
#pragma once

#include "analysis/source/assembly.h"
#include "source/source-file.h"

typedef struct
{
  char *text;
  GArray *shares;       /* of CprofLineShare, whose lines are rows of the text, from 1 */
  GArray *source_lines; /* of uint32_t: for each row from the first, its line in the source, or 0 */
} CprofAssemblyText;

/* Runs objdump, so call it on a worker. @summary's stacks have their addresses. Shares are of its
 * weight plus @unsampled. */
CprofAssemblyText *cprof_assembly_text_new (const CprofSummary *summary, uint32_t event,
                                            uint32_t function, double unsampled,
                                            const CprofProgress *progress, GError **error);
void cprof_assembly_text_free (CprofAssemblyText *self);

/* Returns the rows, as unsigned, that come from source line @line. Sets @hottest to the heaviest of
 * them, or with none to the heaviest of all. */
GArray *cprof_assembly_text_find (const CprofAssemblyText *self, uint32_t line, unsigned *hottest);
