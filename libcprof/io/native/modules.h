/* The executables and libraries that a trace names. One is opened only to find a symbol or a
 * source path that the trace lacks. */
#pragma once

#include "events/catalog.h"
#include "format/records.h"
#include "symbols/module.h"

typedef struct CprofModules CprofModules;

CprofModules *cprof_modules_new (CprofCatalog *catalog);
void cprof_modules_free (CprofModules *self);

/* Takes a CPROF_RECORD_MODULE. */
void cprof_modules_define (CprofModules *self, const CprofRecord *record);
/* These return the path of the module @id and its build id in hexadecimal, interned, or NULL. */
const char *cprof_modules_path (CprofModules *self, uint32_t id);
const char *cprof_modules_build_id (CprofModules *self, uint32_t id);
/* As cprof_module_lookup(), but returns 0 unless the build that was recorded is here and has a
 * symbol for @address. */
size_t cprof_modules_lookup (CprofModules *self, uint32_t id, uint64_t address,
                             const CprofSymbolFrame **frames);
/* Returns @file, an interned source path in the module @id, made absolute if the debug information
 * or the process's folder @cwd (or NULL) tells how. */
const char *cprof_modules_locate (CprofModules *self, uint32_t id, const char *file,
                                  const char *cwd);
