/* What DWARF says about an address: its functions, inlined or not, and their files and lines. */
#pragma once

#include "symbols/elf-symbols.h"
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
  CprofMap whole_copies; /* the scope, plus 1, of each inlined function's real copy, by its entry */
} CprofDebugUnit;

typedef struct
{
  CprofDebugUnit *units;
  size_t n_units;
  CprofRanges unit_ranges;
  CprofNameCache names;
  CprofNameCache paths;
  CprofElfSymbols *symbols; /* the module's: set it before a look-up */
  bool lacks_split_unit;    /* a look-up has needed a .dwo file that could not be read */

  /* For folded.c. */
  CprofNameCache folded_names;
  const char **definitions;
  size_t n_definitions;
  bool has_listed_definitions;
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
CprofDebugUnit *cprof_debug_info_unit (CprofDebugInfo *info, uint64_t address);
/* Appends the frames of @address, innermost first, if it has any. @symbol is the readable name of
 * its ELF symbol, or NULL; a frame that nothing names has a NULL name. */
void cprof_debug_info_lookup (CprofDebugInfo *info, uint64_t address, const char *symbol,
                              CprofFrames *frames);

/* Returns @name, that of the real function at @address, with CPROF_FOLDED_MARK and the others that
 * share its code. Returns NULL if there are none. */
const char *cprof_folded_name (CprofDebugInfo *info, uint64_t address, const char *name);

/* Returns the name of the function or inlined call @die. @symbol is the readable name of the
 * function's ELF symbol, or NULL. */
const char *cprof_die_name (CprofNameCache *names, Dwarf_Die *die, const char *symbol);
/* Returns the name that demangling would give a C++ function, or nearly; free() it. */
char *cprof_die_spell (CprofNameCache *names, Dwarf_Die *function);
/* Returns NULL for a function that has none. */
const char *cprof_die_mangled_name (Dwarf_Die *die);
/* Whether a C++ function with no mangled name goes without its scopes and parameters. */
bool cprof_die_has_plain_name (Dwarf_Die *die);
/* Returns the entry that stands inside the namespace or class of @die. */
Dwarf_Die cprof_die_declaration (Dwarf_Die die);
/* Sets @target, which may be @die, to what the attribute @name refers to, if @die has it. */
bool cprof_die_follow (Dwarf_Die *die, unsigned int name, Dwarf_Die *target);

/* See CprofSymbolFrame.is_artificial. */
bool cprof_die_is_artificial (Dwarf_Die *die);

/* Returns the tidy path of @file, a string from libdw's line table of @unit, or NULL for NULL. */
const char *cprof_source_path (CprofDebugInfo *info, const CprofDebugUnit *unit, const char *file);
/* Returns the path that @attribute, a DW_AT_call_file or DW_AT_decl_file, stands for, or NULL. */
const char *cprof_source_path_of (CprofDebugInfo *info, const CprofDebugUnit *unit,
                                  Dwarf_Attribute *attribute);
/* See cprof_module_resolve_file(). */
char *cprof_source_resolve (CprofDebugInfo *info, const char *file, uint64_t address);
