/* The locks as one flat table, with a row for each place that held one or waited for one. */
#pragma once

#include "analysis/tables/table.h"

extern const CprofTableClass cprof_lock_places_table;
