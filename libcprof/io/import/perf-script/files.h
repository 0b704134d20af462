/* Keeps each function of `perf script -F +srcline` in one piece. */
#pragma once

#include "io/import/importer.h"

/* Gives the frames of each symbol, in the importer's samples, the file that most of them are in.
 * Those in another file lose their line. @page_offsets maps a site to its symbol's offset in a
 * page. */
void cprof_perf_join_files (CprofImporter *importer, GHashTable *page_offsets);
