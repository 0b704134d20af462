/* The modes of the workload. Each takes the words after its name. */
#pragma once

#include "spin.h"

int cprof_workload_stubs (char **words);
int cprof_workload_signal (char **words);
int cprof_workload_plugins (char **words);
int cprof_workload_jit (char **words);
int cprof_workload_deep (char **words);
