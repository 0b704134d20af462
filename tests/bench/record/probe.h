/* The least that a recorder with mapped chunks could cost. */
#pragma once

#include <glib.h>

/* Writes @n empty sections to a new file at @path. */
void cprof_bench_probe (const char *path, guint64 n);
