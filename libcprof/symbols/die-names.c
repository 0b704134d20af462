/* Names a function from its DWARF entry, alike whether it was inlined or not. */
#include "symbols/debug-info.h"

#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the walks through a damaged file. */
#define MAX_STEPS 64

static const char *
read_string (Dwarf_Die *die, unsigned int name)
{
  Dwarf_Attribute attribute;

  return dwarf_formstring (dwarf_attr_integrate (die, name, &attribute));
}

/* The entry that stands inside the function's namespace or class. */
static Dwarf_Die
find_declaration (Dwarf_Die die)
{
  for (int i = 0; i < MAX_STEPS; i++)
    {
      Dwarf_Attribute attribute;
      Dwarf_Die next;

      if ((dwarf_attr (&die, DW_AT_abstract_origin, &attribute) == NULL
           && dwarf_attr (&die, DW_AT_specification, &attribute) == NULL)
          || dwarf_formref_die (&attribute, &next) == NULL)
        break;
      die = next;
    }
  return die;
}

static bool
is_cplusplus (Dwarf_Die *die)
{
  Dwarf_Die unit;
  int language = dwarf_diecu (die, &unit, NULL, NULL) != NULL ? dwarf_srclang (&unit) : -1;

  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03
         || language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static bool
is_class (Dwarf_Die *die)
{
  int tag = dwarf_tag (die);

  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

/* Moves @scope to its child that is or holds @target, counting the unnamed classes up to there. */
static bool
step_towards (Dwarf_Die *scope, const Dwarf_Die *target, unsigned int *n_unnamed)
{
  Dwarf_Die child;

  if (dwarf_child (scope, &child) != 0)
    return false;
  do
    {
      *scope = child;
      *n_unnamed += is_class (&child) && dwarf_diename (&child) == NULL;
    }
  while (dwarf_siblingof (&child, &child) == 0 && child.addr <= target->addr);
  return true;
}

/* Entries have no link to their parents, so the way is found from the unit down. */
static char *
qualify (Dwarf_Die *declaration, const char *name)
{
  bool is_call = strncmp (name, "operator()", strlen ("operator()")) == 0;
  unsigned int n_unnamed = 0;
  char *text = NULL;
  size_t size;
  FILE *out = open_memstream (&text, &size);
  Dwarf_Die scope;

  if (out == NULL)
    return NULL;

  dwarf_diecu (declaration, &scope, NULL, NULL);
  for (int i = 0; i < MAX_STEPS && step_towards (&scope, declaration, &n_unnamed)
                  && scope.addr != declaration->addr;
       i++)
    {
      const char *part = dwarf_diename (&scope);

      if (part != NULL)
        fprintf (out, "%s::", part);
      else if (dwarf_tag (&scope) == DW_TAG_namespace)
        fputs ("(anonymous namespace)::", out);
      else if (is_class (&scope))
        fprintf (out, "{%s#%u}::", is_call ? "lambda" : "unnamed type", n_unnamed);
      if (dwarf_tag (&scope) != DW_TAG_lexical_block)
        n_unnamed = 0;
    }
  fputs (name, out);
  fclose (out);
  return text;
}

const char *
cprof_die_name (CprofNameCache *names, Dwarf_Die *die, const char *symbol)
{
  const char *linkage_name = read_string (die, DW_AT_linkage_name);
  const char *name = read_string (die, DW_AT_name);
  const char *qualified;
  Dwarf_Die declaration;

  if (linkage_name == NULL)
    linkage_name = read_string (die, DW_AT_MIPS_linkage_name);
  if (cprof_name_is_mangled (linkage_name))
    return cprof_name_readable (names, linkage_name);

  declaration = find_declaration (*die);
  if (name == NULL || !is_cplusplus (&declaration))
    return symbol != NULL ? symbol : name;

  /* GCC records no mangled name for what is local to a file. The symbol has one, but the function's
   * inlined copies have no symbol, and must not pass for another function. */
  if (symbol != NULL && !dwarf_hasattr_integrate (die, DW_AT_inline))
    return symbol;
  qualified = cprof_name_cache_find (names, declaration.addr);
  if (qualified == NULL)
    qualified = cprof_name_cache_keep (names, declaration.addr, qualify (&declaration, name));
  return qualified != NULL ? qualified : name;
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
