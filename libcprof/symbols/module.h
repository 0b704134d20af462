/* A module: one executable or shared library, with its symbols and debug information.
 *
 * Opening is cheap: debug files are found and indexed at first need. One thread at a time may use a
 * module. An "address" is a link-time one, as in the ELF file, unless it says otherwise. */
#pragma once

#include "symbols/debug-file.h"

typedef struct CprofModule CprofModule;

/* Opens the module that was loaded from @path. If @build_id_size is not 0, only a file with that
 * build id is used: the one at @path, or else one that the debug folders or debuginfod have.
 * Returns NULL with errno set: ESTALE for another build, ENOEXEC for what is not ELF. */
CprofModule *cprof_module_open (const char *path, const uint8_t *build_id, size_t build_id_size);
/* The same, but tries the file @readable_path first unless it is NULL, and finds files by @search,
 * which must outlive the module. */
CprofModule *cprof_module_open_via (const char *readable_path, const char *path,
                                    CprofBuildId build_id, const CprofFileSearch *search);
void cprof_module_free (CprofModule *module);

/* Returns the build id's size, or 0 if there is none. */
size_t cprof_module_build_id (const CprofModule *module, const uint8_t **build_id);

/* The loaded file. The module owns it. */
const CprofElfFile *cprof_module_file (const CprofModule *module);

/* One function at an address: a real one, or a call inlined into it. */
typedef struct
{
  const char *name;       /* demangled; never NULL */
  const char *file;       /* absolute where the compiler recorded its folder; or NULL */
  uint32_t line;          /* in file: the address's own, or that of the inlined call; or 0 */
  uint32_t function_line; /* where the function is declared in file, or 0 */
  bool is_inlined;
  bool is_artificial; /* a member that the compiler wrote, whose line is only its class's */
  bool is_unnamed;    /* no symbol: name is "libfoo.so+0x1234" */
} CprofSymbolFrame;

/* Names @address: for a return address, pass one less. Returns the number of @frames, at least 1,
 * with the innermost inlined call first and the real function last. They and their strings are
 * valid until the module's next look-up. */
size_t cprof_module_lookup (CprofModule *module, uint64_t address, const CprofSymbolFrame **frames);

/* Finds the bounds of the real function at @address, or of its piece there. Returns false, and sets
 * nothing, if nothing tells them. */
bool cprof_module_find_function (CprofModule *module, uint64_t address, uint64_t *start,
                                 uint64_t *end);

/* Why debug information that a module has could not be used. */
typedef enum
{
  CPROF_DEBUG_FINE,
  CPROF_DEBUG_ZSTD,           /* the installed libelf cannot unpack it */
  CPROF_DEBUG_NO_SHARED_FILE, /* the file that dwz moved a part to is missing */
  CPROF_DEBUG_NO_DWO,         /* a .dwo file is missing, stale or unreadable */
  CPROF_DEBUG_PACKAGE,        /* the same, where there is a .dwp package */
  CPROF_N_DEBUG_PROBLEMS,
} CprofDebugProblem;

/* Returns the problem that the look-ups so far have met. */
CprofDebugProblem cprof_module_problem (const CprofModule *module);

/* Whether the module has debug information, and so files and lines. */
bool cprof_module_has_lines (CprofModule *module);

/* Returns the absolute path of @file, a relative __FILE__ in the module's code, or NULL if the
 * debug information does not tell. @address, if not 0, is code that was compiled with it, and
 * decides between units that use the same name. free() the result. */
char *cprof_module_resolve_file (CprofModule *module, const char *file, uint64_t address);
