/* Tracy's zones beside sections, in the CPU time of the thread that makes them. */
#pragma once

#include <glib.h>

/* Runs the benchmark again as `bench-record --tracy`, in a network of its own. */
void compare_with_tracy (void);
/* What it does then. The two functions make @n pairs of clock reads, and @n empty sections. */
int time_tracy (void (*read_clock) (guint64 n), void (*record) (guint64 n));
