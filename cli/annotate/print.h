/* Prints a function's source lines or instructions, each with its share. */
#pragma once

#include "analysis/source/assembly.h"
#include "analysis/source/text.h"
#include "analysis/tables/render.h"

typedef struct
{
  const CprofTextPage *page;
  const CprofListing *listing;
  const CprofSourceLines *source;
  guint context; /* how many rows are shown around each that has weight */
} CprofAnnotatePrinter;

void cprof_annotate_print_lines (const CprofAnnotatePrinter *self);
void cprof_annotate_print_assembly (const CprofAnnotatePrinter *self,
                                    const CprofAssembly *assembly);
