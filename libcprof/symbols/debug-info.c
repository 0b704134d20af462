/* Indexes compile units by address, and each unit's functions and inlined calls when it is first
 * hit. libdw's own look-up needs .debug_aranges, which clang leaves out, and walks a whole unit for
 * every address. */
#include "symbols/debug-info.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define NO_SCOPE UINT32_MAX
/* Far above what compilers make; it bounds the recursion on a damaged file. */
#define MAX_DEPTH 1024

/* Returns whether @die has any code. */
static bool
add_ranges (CprofRanges *ranges, Dwarf_Die *die, uint32_t rank, uint32_t value)
{
  Dwarf_Addr base;
  Dwarf_Addr start;
  Dwarf_Addr end;
  bool has_code = false;

  for (ptrdiff_t at = 0; (at = dwarf_ranges (die, at, &base, &start, &end)) > 0;)
    /* Linkers move the functions that they discard to 0 or 1, where they overlap real code. */
    if (start > 1)
      has_code |= cprof_ranges_add (ranges, start, end, rank, value);
  return has_code;
}

void
cprof_debug_info_init (CprofDebugInfo *info, Dwarf *dwarf)
{
  Dwarf_CU *cu = NULL;
  Dwarf_Die die;
  uint8_t type;

  *info = (CprofDebugInfo){ 0 };
  while (dwarf_get_units (dwarf, cu, &cu, NULL, &type, &die, NULL) == 0)
    {
      Dwarf_Attribute attribute;

      if ((type != DW_UT_compile && type != DW_UT_skeleton)
          || !cprof_array_grow (&info->units, info->n_units, sizeof (CprofDebugUnit)))
        continue;
      /* Every unit that uses an inline function lists its address, but the linker kept the first
       * unit's code. */
      add_ranges (&info->unit_ranges, &die, UINT32_MAX - info->n_units, info->n_units);
      info->units[info->n_units++] = (CprofDebugUnit){
        .die = die,
        .folder = dwarf_formstring (dwarf_attr (&die, DW_AT_comp_dir, &attribute)),
      };
    }
}

void
cprof_debug_info_clear (CprofDebugInfo *info)
{
  for (size_t i = 0; i < info->n_units; i++)
    {
      free (info->units[i].scopes);
      cprof_map_clear (&info->units[i].whole_copies, NULL);
      cprof_ranges_clear (&info->units[i].scope_ranges);
    }
  free (info->units);
  cprof_ranges_clear (&info->unit_ranges);
  cprof_name_cache_clear (&info->names);
  cprof_name_cache_clear (&info->paths);
  cprof_name_cache_clear (&info->folded_names);
  free (info->definitions);
  *info = (CprofDebugInfo){ 0 };
}

CprofDebugUnit *
cprof_debug_info_unit (CprofDebugInfo *info, uint64_t address)
{
  const CprofRange *range = cprof_ranges_find (&info->unit_ranges, address);

  return range != NULL ? &info->units[range->value] : NULL;
}

/* Returns the new scope's number, or NO_SCOPE if @die has no code. */
static uint32_t
add_scope (CprofDebugUnit *unit, Dwarf_Die *die, uint32_t caller, uint32_t depth)
{
  if (!cprof_array_grow (&unit->scopes, unit->n_scopes, sizeof (CprofScope))
      || !add_ranges (&unit->scope_ranges, die, depth, unit->n_scopes))
    return NO_SCOPE;
  unit->scopes[unit->n_scopes] = (CprofScope){ *die, caller };
  return unit->n_scopes++;
}

static void
index_children (CprofDebugUnit *unit, Dwarf_Die *parent, uint32_t caller, uint32_t depth)
{
  Dwarf_Die die;

  if (depth > MAX_DEPTH || dwarf_child (parent, &die) != 0)
    return;
  do
    switch (dwarf_tag (&die))
      {
      case DW_TAG_subprogram:
        /* An entry with no code of its own may still hold a lambda or a nested function that has
         * some. */
        index_children (unit, &die, add_scope (unit, &die, NO_SCOPE, depth), depth + 1);
        break;
      case DW_TAG_inlined_subroutine:
        if (caller != NO_SCOPE)
          index_children (unit, &die, add_scope (unit, &die, caller, depth), depth + 1);
        break;
      case DW_TAG_lexical_block:
      case DW_TAG_try_block:
      case DW_TAG_catch_block:
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
        index_children (unit, &die, caller, depth + 1);
        break;
      default:
        break;
      }
  while (dwarf_siblingof (&die, &die) == 0);
}

/* Compilers list a function's main piece first. */
static uint64_t
find_entry (Dwarf_Die *function)
{
  Dwarf_Addr base, start, end;

  return dwarf_ranges (function, 0, &base, &start, &end) > 0 ? start : 0;
}

static bool
is_whole_function (CprofDebugInfo *info, uint64_t address)
{
  const CprofElfSymbol *symbol = cprof_elf_symbols_find (info->symbols, address);

  return symbol != NULL && strchr (symbol->name, '.') == NULL;
}

static void
index_whole_copies (CprofDebugInfo *info, CprofDebugUnit *unit)
{
  for (uint32_t i = 0; i < unit->n_scopes; i++)
    {
      Dwarf_Die *die = &unit->scopes[i].die, origin;

      if (unit->scopes[i].caller == NO_SCOPE
          && cprof_die_follow (die, DW_AT_abstract_origin, &origin)
          && is_whole_function (info, find_entry (die)))
        cprof_map_set_number (&unit->whole_copies, (uintptr_t) origin.addr, i + 1);
    }
}

static uint32_t
find_scope (CprofDebugInfo *info, CprofDebugUnit *unit, uint64_t address)
{
  const CprofRange *range;

  if (!unit->is_indexed)
    {
      Dwarf_Die split = { 0 };
      uint8_t type = 0;

      /* With -gsplit-dwarf the functions are in a .dwo file. */
      dwarf_cu_info (unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
      info->lacks_split_unit |= type == DW_UT_skeleton && split.addr == NULL;
      index_children (unit, split.addr != NULL ? &split : &unit->die, NO_SCOPE, 0);
      index_whole_copies (info, unit);
      unit->is_indexed = true;
    }
  range = cprof_ranges_find (&unit->scope_ranges, address);
  return range != NULL ? range->value : NO_SCOPE;
}

static uint32_t
read_line (Dwarf_Attribute *attribute)
{
  Dwarf_Word line;

  return dwarf_formudata (attribute, &line) == 0 && line <= UINT32_MAX ? line : 0;
}

static void
append (CprofFrames *frames, CprofSymbolFrame frame)
{
  if (cprof_array_grow (&frames->items, frames->n_items, sizeof frame))
    frames->items[frames->n_items++] = frame;
}

/* A function's symbol may be another name than its entry has, as "free" is for __libc_free. Its
 * inlined calls, clones and pieces must go by that too. Returns NULL if it has no symbol. */
static const char *
find_symbol (CprofDebugInfo *info, CprofDebugUnit *unit, const CprofScope *scope, uint64_t address)
{
  bool is_inlined = scope->caller != NO_SCOPE;
  Dwarf_Die die = scope->die, origin;
  uint32_t copy = 0;

  if (!is_inlined && is_whole_function (info, address))
    return cprof_elf_symbols_name (info->symbols, &info->names, address);
  if (cprof_die_follow (&die, DW_AT_abstract_origin, &origin))
    copy = cprof_map_find (&unit->whole_copies, (uintptr_t) origin.addr)->number;
  if (copy != 0 || !is_inlined)
    {
      uint64_t entry = find_entry (copy != 0 ? &unit->scopes[copy - 1].die : &die);
      const char *name = cprof_elf_symbols_name (info->symbols, &info->names, entry);

      /* The symbol of folded code may be another function's. */
      if (cprof_folded_name (info, entry, name) == NULL)
        return name;
    }
  return NULL;
}

/* Completes @frame, which has its place, as a frame of the function @die. */
static void
describe_function (CprofDebugInfo *info, const CprofDebugUnit *unit, Dwarf_Die *die,
                   const char *symbol, CprofSymbolFrame *frame)
{
  Dwarf_Attribute attribute;
  const char *file =
      cprof_source_path_of (info, unit, dwarf_attr_integrate (die, DW_AT_decl_file, &attribute));

  frame->name = cprof_die_name (&info->names, die, symbol);
  frame->is_artificial = cprof_die_is_artificial (die);
  if (frame->file == NULL)
    frame->file = file;
  if (file != NULL && strcmp (file, frame->file) == 0)
    frame->function_line = read_line (dwarf_attr_integrate (die, DW_AT_decl_line, &attribute));
}

void
cprof_debug_info_lookup (CprofDebugInfo *info, uint64_t address, const char *symbol,
                         CprofFrames *frames)
{
  CprofDebugUnit *unit = cprof_debug_info_unit (info, address);
  CprofSymbolFrame frame = { .name = symbol };
  Dwarf_Line *row;
  uint32_t index;
  int line = 0;

  if (unit == NULL)
    return;

  row = dwarf_getsrc_die (&unit->die, address);
  if (row != NULL && dwarf_lineno (row, &line) == 0 && line > 0)
    {
      frame.file = cprof_source_path (info, unit, dwarf_linesrc (row, NULL, NULL));
      frame.line = frame.file != NULL ? line : 0;
    }

  index = find_scope (info, unit, address);
  if (index == NO_SCOPE)
    append (frames, frame);
  for (; index != NO_SCOPE; index = unit->scopes[index].caller)
    {
      Dwarf_Die *die = &unit->scopes[index].die;
      Dwarf_Attribute attribute;

      frame.is_inlined = unit->scopes[index].caller != NO_SCOPE;
      describe_function (info, unit, die,
                         cprof_die_mangled_name (die) == NULL
                             ? find_symbol (info, unit, &unit->scopes[index], address)
                             : NULL,
                         &frame);
      if (frame.name == NULL && !frame.is_inlined)
        frame.name = symbol;
      append (frames, frame);

      /* An inlined call says where its caller is. */
      frame = (CprofSymbolFrame){
        .file = cprof_source_path_of (info, unit, dwarf_attr (die, DW_AT_call_file, &attribute)),
      };
      if (frame.file != NULL)
        frame.line = read_line (dwarf_attr (die, DW_AT_call_line, &attribute));
    }
}
