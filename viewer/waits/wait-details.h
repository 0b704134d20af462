/* What the details pane says about waits, locks and the critical path. */
#pragma once

#include "details/details.h"

/* The reason and the waker of the selected wait. */
void cprof_details_explain_wait (CprofDetails *self, const CprofDetailsQuestion *question);
/* A group with the path that is shown, if any, and the way to that of the selection or range. */
void cprof_details_add_critical_path (CprofDetails *self, const CprofDetailsQuestion *question);

/* Parts of Where to Look. */
void cprof_details_add_deadlocks (CprofDetails *self, const CprofDetailsQuestion *question);
void cprof_details_add_worst_lock (CprofDetails *self, const CprofDetailsQuestion *question);
void cprof_details_add_longest_waits (CprofDetails *self, const CprofDetailsQuestion *question);
