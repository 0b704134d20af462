/* The source that a trace stores, in the HTML export. */
#pragma once

#include "io/export/writer.h"

/* Writes the lines around each site of every stored file, with their shares of each event that
 * is exported. The heaviest file comes first. */
void cprof_html_write_source (const CprofExportJob *job, const CprofSummary *summary);
/* Returns the id of the row for @line of a site's @file, or NULL if the file is not stored. */
char *cprof_html_source_id (CprofCatalog *catalog, const char *file, uint32_t line);
