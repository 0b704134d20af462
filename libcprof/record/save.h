/* Copies a trace that is being written. */
#pragma once

#include "format/records.h"

#pragma GCC visibility push(hidden)

/* Copies the trace @fd to a complete file at @path, and adds the records @facts to its names.
 * Returns 0 or a negative errno. */
int cprof_save_copy (int fd, const char *path, const CprofRecord *facts, size_t n_facts);

#pragma GCC visibility pop
