/* Gets at a mapped file that has no path any more: a deleted one, or a memfd. Each function returns
 * a descriptor, or -1. The caller must check that it is the file it means. */
#pragma once

#include "sampling/image.h"

/* Opens the file itself, through process @pid. That takes root, or a descriptor that it has kept.
 */
int cprof_lost_file_open (const CprofImageName *name, pid_t pid);
/* Makes an ELF file of what the process has loaded: the code, its unwinding tables and the exported
 * symbols. */
int cprof_lost_file_rebuild (const CprofImageName *name, pid_t pid);

/* Reads up to @size bytes at @address in the process or thread @pid, as read() would. */
ssize_t cprof_process_read_some (pid_t pid, uint64_t address, void *bytes, size_t size);
/* Returns whether all @size bytes at @address in process @pid could be read. */
bool cprof_process_read (pid_t pid, uint64_t address, void *bytes, size_t size);
