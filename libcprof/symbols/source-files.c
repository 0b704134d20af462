/* Makes the source paths of a module absolute. */
#include "symbols/debug-info.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

const char *
cprof_source_path (CprofDebugInfo *info, const CprofDebugUnit *unit, const char *file)
{
  const char *path;

  /* libdw writes "???" for no file. */
  if (file == NULL || strcmp (file, "???") == 0)
    return NULL;
  path = cprof_name_cache_find (&info->paths, file);
  if (path == NULL)
    path = cprof_name_cache_keep (&info->paths, file, cprof_path_join (unit->folder, file));
  return path;
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 from clang it is the main file. */
const char *
cprof_source_path_of (CprofDebugInfo *info, const CprofDebugUnit *unit, Dwarf_Attribute *attribute)
{
  CprofDebugUnit owner = { 0 };
  Dwarf_Attribute folder;
  Dwarf_Files *files;
  Dwarf_Word index;

  /* The attribute may come from another unit, with another table and folder. */
  if (dwarf_formudata (attribute, &index) != 0
      || dwarf_cu_die (attribute->cu, &owner.die, NULL, NULL, NULL, NULL, NULL, NULL) == NULL
      || dwarf_getsrcfiles (&owner.die, &files, NULL) != 0)
    return NULL;
  owner.folder = dwarf_formstring (dwarf_attr (&owner.die, DW_AT_comp_dir, &folder));
  return cprof_source_path (info, owner.folder != NULL ? &owner : unit,
                            dwarf_filesrc (files, index, NULL, NULL));
}

/* The paths that may be meant. */
typedef struct
{
  const char *path;
  bool is_ambiguous;
} Match;

static void
add_match (Match *match, const char *path)
{
  match->is_ambiguous |= match->path != NULL && strcmp (match->path, path) != 0;
  match->path = path;
}

static bool
ends_with_parts (const char *path, const char *tail)
{
  size_t n_path = strlen (path);
  size_t n_tail = strlen (tail);

  return n_path > n_tail && path[n_path - n_tail - 1] == '/'
         && strcmp (path + n_path - n_tail, tail) == 0;
}

/* Looks among the files of @unit for @file as seen from the unit's folder, and failing that for one
 * that ends in @file, which is what -fmacro-prefix-map leaves. */
static void
match_unit (CprofDebugInfo *info, CprofDebugUnit *unit, const char *file, Match *exact,
            Match *by_end)
{
  const char *base = cprof_path_base (file);
  Dwarf_Files *files;
  size_t n_files;

  if (dwarf_getsrcfiles (&unit->die, &files, &n_files) != 0)
    return;
  for (size_t i = 0; i < n_files; i++)
    {
      const char *path = dwarf_filesrc (files, i, NULL, NULL);
      char *joined;
      char *tail;

      if (path == NULL || strcmp (cprof_path_base (path), base) != 0)
        continue;
      path = cprof_source_path (info, unit, path);
      if (path == NULL || path[0] != '/')
        continue;

      joined = cprof_path_join (unit->folder, file);
      tail = cprof_path_join (NULL, file);
      if (joined != NULL && strcmp (joined, path) == 0)
        add_match (exact, path);
      else if (tail != NULL && ends_with_parts (path, tail))
        add_match (by_end, path);
      free (joined);
      free (tail);
    }
}

static bool
is_main_file (CprofDebugUnit *unit, const char *file)
{
  const char *name = dwarf_diename (&unit->die);

  return name != NULL && strcmp (cprof_path_base (name), cprof_path_base (file)) == 0;
}

char *
cprof_source_resolve (CprofDebugInfo *info, const char *file, uint64_t address)
{
  CprofDebugUnit *unit = address != 0 ? cprof_debug_info_unit (info, address) : NULL;
  Match exact = { 0 };
  Match by_end = { 0 };
  const Match *best;

  if (unit != NULL)
    match_unit (info, unit, file, &exact, &by_end);
  /* Reading every unit's table is slow, and only a header needs it. */
  for (int pass = 0; pass < 2 && exact.path == NULL && by_end.path == NULL; pass++)
    for (size_t i = 0; i < info->n_units; i++)
      if (pass == 1 || is_main_file (&info->units[i], file))
        match_unit (info, &info->units[i], file, &exact, &by_end);

  best = exact.path != NULL ? &exact : &by_end;
  return best->path != NULL && !best->is_ambiguous ? strdup (best->path) : NULL;
}
