/* A statistics table for people to read on a web page. */
#pragma once

#include "io/export/tables.h"

/* Writes a section element with the first of @rows, an array of CprofRow. */
void cprof_write_html_table (const CprofTable *table, const GArray *rows, CprofOutput *output);
