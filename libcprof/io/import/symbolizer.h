/* Names the bare addresses of a profile, from the files on this machine that were mapped there. */
#pragma once

#include "io/import/importer.h"

typedef struct
{
  uint64_t start;
  uint64_t offset;      /* of @start in the file */
  const char *path;     /* interned, or NULL */
  const char *build_id; /* in hexadecimal, interned; or NULL */
} CprofImportMapping;

typedef struct CprofImportSymbolizer CprofImportSymbolizer;

CprofImportSymbolizer *cprof_import_symbolizer_new (CprofImporter *importer);
void cprof_import_symbolizer_free (CprofImportSymbolizer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofImportSymbolizer, cprof_import_symbolizer_free)

/* Appends to @sites, an array of uint32_t, the function at @address and then the calls inlined into
 * it. @mapping may be NULL. A file that cannot be used gets a warning. */
void cprof_import_symbolize (CprofImportSymbolizer *self, const CprofImportMapping *mapping,
                             uint64_t address, GArray *sites);

/* An address in a function that another tool has named already. */
typedef struct
{
  const char *path; /* interned */
  uint64_t file_offset;
  uint64_t function_offset;
  gboolean is_caller; /* the address follows a call */
} CprofImportFunctionPlace;

/* The same, but only if the file has lines, is no newer than the profile, and has a function that
 * starts where @place says. Returns whether it appended. */
gboolean cprof_import_symbolize_in_function (CprofImportSymbolizer *self,
                                             const CprofImportFunctionPlace *place, GArray *sites);

/* The flags of a frame in the module at @path, which may be NULL. */
uint32_t cprof_import_frame_flags (const char *path);
