/* Copies a trace that is being written. */
#pragma once

#include "format/records.h"

#pragma GCC visibility push(hidden)

/* Copies the trace @fd to a complete file at @path, and adds the records @facts to its names.
 * Returns 0 or a negative errno. */
int cprof_save_copy (int fd, const char *path, const CprofRecord *facts, size_t n_facts);
/* Adds @fact to the names of the copy @fd, with the same result. A failure leaves it as it was. */
int cprof_save_append (int fd, const CprofRecord *fact);

#pragma GCC visibility pop
