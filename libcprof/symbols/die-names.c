/* Names a function from its DWARF entry, alike whether it was inlined or not. */
#include "symbols/debug-info.h"

#include <dwarf.h>
#include <string.h>

/* Bounds the walks through a damaged file. */
#define MAX_STEPS 64

static const char *
read_string (Dwarf_Die *die, unsigned int name)
{
  Dwarf_Attribute attribute;

  return dwarf_formstring (dwarf_attr_integrate (die, name, &attribute));
}

bool
cprof_die_follow (Dwarf_Die *die, unsigned int name, Dwarf_Die *target)
{
  Dwarf_Attribute attribute;

  return dwarf_attr (die, name, &attribute) != NULL
         && dwarf_formref_die (&attribute, target) != NULL;
}

Dwarf_Die
cprof_die_declaration (Dwarf_Die die)
{
  Dwarf_Die next;

  for (int i = 0; i < MAX_STEPS
                  && (cprof_die_follow (&die, DW_AT_abstract_origin, &next)
                      || cprof_die_follow (&die, DW_AT_specification, &next));
       i++)
    die = next;
  return die;
}

const char *
cprof_die_mangled_name (Dwarf_Die *die)
{
  const char *name = read_string (die, DW_AT_linkage_name)
                         ?: read_string (die, DW_AT_MIPS_linkage_name) ?: dwarf_diename (die);

  return cprof_name_is_mangled (name) ? name : NULL;
}

static bool
is_cplusplus (int language)
{
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03
         || language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* A unit built with -g1 lists nothing but functions and variables: no scopes and no parameters. */
static bool
is_described_in_full (Dwarf_Die *unit)
{
  Dwarf_Die child;

  for (int more = dwarf_child (unit, &child); more == 0; more = dwarf_siblingof (&child, &child))
    if (dwarf_tag (&child) != DW_TAG_subprogram && dwarf_tag (&child) != DW_TAG_variable)
      return true;
  return false;
}

bool
cprof_die_has_plain_name (Dwarf_Die *die)
{
  const char *name = dwarf_diename (die);

  /* What is public and still has no mangled name is main(), or extern "C". */
  return name == NULL || strncmp (name, "_GLOBAL__", strlen ("_GLOBAL__")) == 0
         || (dwarf_hasattr_integrate (die, DW_AT_external) && strpbrk (name, "<(~ ") == NULL
             && !dwarf_hasattr_integrate (die, DW_AT_object_pointer));
}

const char *
cprof_die_name (CprofNameCache *names, Dwarf_Die *die, const char *symbol)
{
  const char *mangled = cprof_die_mangled_name (die), *name, *spelt;
  Dwarf_Die declaration, unit;
  int language;

  if (mangled != NULL)
    return cprof_name_readable (names, mangled);
  name = dwarf_diename (die);
  if (name == NULL)
    return symbol;

  declaration = cprof_die_declaration (*die);
  language = dwarf_diecu (&declaration, &unit, NULL, NULL) != NULL ? dwarf_srclang (&unit) : -1;
  if (language == DW_LANG_Go)
    return name;
  if (!is_cplusplus (language) || cprof_die_has_plain_name (die))
    {
      /* Whatever follows a dot marks a clone, such as "parse.avx2". */
      bool is_clone = symbol != NULL && strncmp (symbol, name, strlen (name)) == 0
                      && symbol[strlen (name)] == '.';

      return symbol != NULL && !is_clone ? symbol : cprof_name_readable (names, name);
    }

  /* GCC records no mangled name for what is local to a file. The symbol has one, but a build that
   * inlines every call has no symbol, and its function must not pass for another. */
  spelt = cprof_name_cache_find (names, declaration.addr);
  if (spelt == NULL && symbol != NULL && !is_described_in_full (&unit))
    return symbol;
  if (spelt == NULL)
    spelt = cprof_name_cache_keep (names, declaration.addr, cprof_die_spell (names, &declaration));
  return spelt != NULL ? spelt : name;
}

/* Compilers also mark lambdas, OpenMP regions, coroutines and the initializers of globals, which
 * hold the user's lines. Of those only a lambda is a member. */
bool
cprof_die_is_artificial (Dwarf_Die *die)
{
  const char *name;

  if (!dwarf_hasattr_integrate (die, DW_AT_artificial)
      || !dwarf_hasattr_integrate (die, DW_AT_object_pointer))
    return false;
  name = read_string (die, DW_AT_name);
  return name != NULL && strncmp (name, "operator()", strlen ("operator()")) != 0;
}
