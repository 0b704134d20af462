/* Tables of named address ranges that come from text: the kernel's symbols and JIT code. One thread
 * at a time may use a table. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

typedef struct CprofSymbolTable CprofSymbolTable;

/* Reads a file like /proc/kallsyms, or that one if @path is NULL. Returns NULL if it cannot be read
 * or hides its addresses. */
CprofSymbolTable *cprof_symbol_table_new_kernel (const char *path);

/* Follows /tmp/perf-PID.map, the list of code that a JIT compiler in process @pid has made, also
 * inside a container. The file need not exist yet. One that belongs to neither the caller, root nor
 * the process's user is ignored. */
CprofSymbolTable *cprof_symbol_table_new_jit (pid_t pid);
/* The same for the file at @path. */
CprofSymbolTable *cprof_symbol_table_new_jit_file (const char *path);

void cprof_symbol_table_free (CprofSymbolTable *table);

/* Returns the name of the code at the run-time @address, or NULL. A JIT table first reads the lines
 * that its file has gained, and the latest line for an address wins. The name lives as long as
 * @table, which may be NULL. */
const char *cprof_symbol_table_lookup (CprofSymbolTable *table, uint64_t address);
