/* What DWARF says about an address: its functions, inlined or not, and their files and lines. */
#pragma once

#include "symbols/module.h"
#include "symbols/names.h"
#include "symbols/ranges.h"

/* A function with code, or one inlined call. */
typedef struct
{
  Dwarf_Die die;
  uint32_t caller; /* the scope that it is inlined into, or UINT32_MAX */
} CprofScope;

typedef struct
{
  Dwarf_Die die;
  const char *folder; /* where it was compiled, or NULL */
  bool is_indexed;
  CprofScope *scopes;
  size_t n_scopes;
  CprofRanges scope_ranges;
} CprofUnit;

typedef struct
{
  CprofUnit *units;
  size_t n_units;
  CprofRanges unit_ranges;
  CprofNameCache names;
  CprofNameCache paths;
} CprofDebugInfo;

/* A growing list of frames. */
typedef struct
{
  CprofSymbolFrame *items;
  size_t n_items;
} CprofFrames;

/* Lists the compile units of @dwarf, which must outlive @info. A zeroed @info has none. */
void cprof_debug_info_init (CprofDebugInfo *info, Dwarf *dwarf);
void cprof_debug_info_clear (CprofDebugInfo *info);
/* Returns the unit with the code at @address, or NULL. */
CprofUnit *cprof_debug_info_unit (CprofDebugInfo *info, uint64_t address);
/* Appends the frames of @address, innermost first, if it has any. @symbol is the readable name of
 * its ELF symbol, or NULL; a frame that nothing names has a NULL name. */
void cprof_debug_info_lookup (CprofDebugInfo *info, uint64_t address, const char *symbol,
                              CprofFrames *frames);

/* Returns the name of the function or inlined call @die. @symbol is as above, and NULL for an
 * inlined call. */
const char *cprof_die_name (CprofNameCache *names, Dwarf_Die *die, const char *symbol);

/* See CprofSymbolFrame.is_artificial. */
bool cprof_die_is_artificial (Dwarf_Die *die);

/* Returns the tidy path of @file, a string from libdw's line table of @unit, or NULL for NULL. */
const char *cprof_source_path (CprofDebugInfo *info, const CprofUnit *unit, const char *file);
/* Returns the path that @attribute, a DW_AT_call_file or DW_AT_decl_file, stands for, or NULL. */
const char *cprof_source_path_of (CprofDebugInfo *info, const CprofUnit *unit,
                                  Dwarf_Attribute *attribute);
/* See cprof_module_resolve_file(). */
char *cprof_source_resolve (CprofDebugInfo *info, const char *file, uint64_t address);
