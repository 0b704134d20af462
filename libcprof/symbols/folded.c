/* Tells functions that a linker or compiler folded into one, since their code is identical, from
 * the aliases of a single function. Nothing says which of them a sample was in. */
#include "symbols/debug-info.h"
#include "symbols/rust-names.h"
#include "symbols/short-name.h"

#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct
{
  const char **items;
  size_t n_items;
} Names;

static void
add_name (Names *names, const char *name)
{
  if (name != NULL && cprof_array_grow (&names->items, names->n_items, sizeof name))
    names->items[names->n_items++] = name;
}

static int
compare_names (const void *a, const void *b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

static void
sort_distinct (Names *names)
{
  size_t n = 0;

  if (names->n_items > 1)
    qsort (names->items, names->n_items, sizeof *names->items, compare_names);
  for (size_t i = 0; i < names->n_items; i++)
    if (n == 0 || strcmp (names->items[n - 1], names->items[i]) != 0)
      names->items[n++] = names->items[i];
  names->n_items = n;
}

/* A function that was folded away keeps its entry, with no address or a dummy one. */
static bool
is_definition (Dwarf_Die *die)
{
  return dwarf_tag (die) == DW_TAG_subprogram && !dwarf_hasattr (die, DW_AT_declaration)
         && !dwarf_hasattr (die, DW_AT_inline);
}

static void
list_definitions (CprofDebugInfo *info)
{
  Names names = { 0 };
  Dwarf_Die die;

  for (size_t i = 0; i < info->n_units; i++)
    for (int more = dwarf_child (&info->units[i].die, &die); more == 0;
         more = dwarf_siblingof (&die, &die))
      if (is_definition (&die))
        add_name (&names, dwarf_diename (&die));
  sort_distinct (&names);
  info->definitions = names.items;
  info->n_definitions = names.n_items;
  info->has_listed_definitions = true;
}

static void
keep_defined (CprofDebugInfo *info, Names *names)
{
  size_t n = 0;

  if (!info->has_listed_definitions)
    list_definitions (info);
  for (size_t i = 0; i < names->n_items && info->n_definitions > 0; i++)
    if (bsearch (&names->items[i], info->definitions, info->n_definitions, sizeof (char *),
                 compare_names)
        != NULL)
      names->items[n++] = names->items[i];
  names->n_items = n;
}

/* In C++ two names are two functions, but for the allocators' operators. C libraries have many
 * aliases, so there it takes a definition in the debug information. */
static Names
list_functions (CprofDebugInfo *info, const CprofRange *range)
{
  const CprofRanges *ranges = &info->symbols->ranges;
  const CprofRange *other = range, *end = ranges->items + ranges->n_items;
  Names mangled = { 0 }, plain = { 0 };

  while (other > ranges->items && other[-1].start == range->start)
    other--;
  for (; other < end && other->start == range->start; other++)
    {
      const CprofElfSymbol *symbol = &info->symbols->items[other->value];
      const char *name = cprof_name_readable (&info->names, symbol->name);

      if (other->end != range->end || symbol->is_stub || cprof_name_is_rust (name))
        continue;
      if (cprof_name_is_mangled (symbol->name))
        {
          if (strncmp (name, "operator new", 12) != 0 && strncmp (name, "operator delete", 15) != 0)
            add_name (&mangled, name);
        }
      else if (name[0] != '_' && !symbol->is_weak && strchr (symbol->name, '@') == NULL)
        add_name (&plain, name);
    }

  sort_distinct (&plain);
  if (plain.n_items > 0 && plain.n_items + mangled.n_items > 1)
    {
      keep_defined (info, &plain);
      for (size_t i = 0; i < plain.n_items; i++)
        add_name (&mangled, plain.items[i]);
    }
  free (plain.items);
  sort_distinct (&mangled);
  return mangled;
}

static char *
describe (const char *name, const Names *all)
{
  char *own = cprof_name_shorten (name), *partner = NULL, *text;
  int length;

  for (size_t i = 0; own != NULL && partner == NULL && i < all->n_items; i++)
    if ((partner = cprof_name_shorten (all->items[i])) != NULL && strcmp (partner, own) == 0)
      {
        free (partner);
        partner = NULL;
      }
  if (partner == NULL)
    length = asprintf (&text, "%s" CPROF_FOLDED_MARK "%zu more]", name, all->n_items - 1);
  else if (all->n_items > 2)
    length = asprintf (&text, "%s" CPROF_FOLDED_MARK "%s and %zu more]", name, partner,
                       all->n_items - 2);
  else
    length = asprintf (&text, "%s" CPROF_FOLDED_MARK "%s]", name, partner);
  free (partner);
  free (own);
  return length >= 0 ? text : NULL;
}

const char *
cprof_folded_name (CprofDebugInfo *info, uint64_t address, const char *name)
{
  const CprofRange *range = cprof_ranges_find (&info->symbols->ranges, address);
  const char *key, *text;

  if (range == NULL || name == NULL)
    return NULL;
  key = info->symbols->items[range->value].name;
  text = cprof_name_cache_find (&info->folded_names, key);
  if (text == NULL)
    {
      Names all = list_functions (info, range);

      text = cprof_name_cache_keep (&info->folded_names, key,
                                    all.n_items > 1 ? describe (name, &all) : strdup (""));
      free (all.items);
    }
  return text != NULL && text[0] != '\0' ? text : NULL;
}
