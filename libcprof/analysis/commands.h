/* Processes' command lines, as people read them. */
#pragma once

#include "events/catalog.h"

/* Returns the command line of @process as a shell takes it, or else its name, or NULL. */
char *cprof_process_dup_command (CprofCatalog *catalog, uint32_t process);

/* Returns a text or NULL for each process, by number. A long command line keeps the program and the
 * words that set it apart from that program's other runs, as the source file of a compiler does. */
GPtrArray *cprof_processes_abridge_commands (CprofCatalog *catalog);
