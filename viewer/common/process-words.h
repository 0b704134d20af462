/* What the views say about a process. Free every result with g_free(). */
#pragma once

#include "events/catalog.h"

/* Its name, and the argument that tells it from its like: "cc1plus lexer.cpp". */
char *cprof_word_process_task (CprofCatalog *catalog, uint32_t process);
/* These two return NULL where the trace does not say. A name stands in for a command line. */
char *cprof_word_process_command (CprofCatalog *catalog, uint32_t process);
char *cprof_word_process_parent (CprofCatalog *catalog, uint32_t process);
/* Its task, its CPU time and its lifetime, on one line; empty if its command is unknown. */
char *cprof_word_process_line (CprofCatalog *catalog, uint32_t process);
char *cprof_word_process_tooltip (CprofCatalog *catalog, uint32_t process);
