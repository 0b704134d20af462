/* What an empty window shows: Open, Record and the recent traces. */
#pragma once

#include <adwaita.h>

#define CPROF_TYPE_START_PAGE (cprof_start_page_get_type ())
G_DECLARE_FINAL_TYPE (CprofStartPage, cprof_start_page, CPROF, START_PAGE, AdwBin)
