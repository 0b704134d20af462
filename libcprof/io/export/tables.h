/* The tables of the CSV export and of the web page. */
#pragma once

#include "analysis/tables/table.h"
#include "io/export/writer.h"

/* Ends with NULL. */
extern const CprofTableClass *const cprof_export_tables[];

/* Returns the CprofTables of @klass that have rows and that the job's options keep: at most one, or
 * one for each event. */
GPtrArray *cprof_export_list_tables (const CprofExportJob *job, const CprofSummary *summary,
                                     const CprofTableClass *klass);

/* Writes a section element with the first rows of @table. */
void cprof_table_write_html (const CprofTable *table, CprofOutput *output);
