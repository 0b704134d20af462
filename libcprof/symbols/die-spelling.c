/* Spells a C++ function's name, scopes and parameters from DWARF, in the demangler's manner. */
#include "symbols/debug-info.h"

#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the work for one name, since the types of a damaged file may refer to themselves. */
#define MAX_STEPS 1024

typedef struct
{
  CprofNameCache *names;
  FILE *out;
  int n_steps_left;
} Speller;

static void put_type (Speller *speller, Dwarf_Die *owner, bool is_parameter);
static void put_qualified (Speller *speller, Dwarf_Die *die);

static bool
take_step (Speller *speller)
{
  return speller->n_steps_left-- > 0;
}

static bool
is_class (Dwarf_Die *die)
{
  int tag = dwarf_tag (die);

  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool
is_unnamed_type (Dwarf_Die *die)
{
  return (is_class (die) || dwarf_tag (die) == DW_TAG_enumeration_type)
         && dwarf_diename (die) == NULL && !dwarf_hasattr (die, DW_AT_signature);
}

static bool
is_const_this (Dwarf_Die parameter)
{
  bool is_pointee = false;

  for (int i = 0; i < 4 && cprof_die_follow (&parameter, DW_AT_type, &parameter); i++)
    if (is_pointee)
      return dwarf_tag (&parameter) == DW_TAG_const_type;
    else
      is_pointee = dwarf_tag (&parameter) == DW_TAG_pointer_type;
  return false;
}

/* Returns whether they begin with a pointer to a constant object. */
static bool
put_parameter_list (Speller *speller, Dwarf_Die *parent, unsigned *n_put)
{
  bool is_const = false;
  Dwarf_Die child;

  for (int more = dwarf_child (parent, &child); more == 0; more = dwarf_siblingof (&child, &child))
    {
      int tag = dwarf_tag (&child);

      if (tag == DW_TAG_GNU_formal_parameter_pack && take_step (speller))
        put_parameter_list (speller, &child, n_put);
      else if (tag == DW_TAG_formal_parameter && dwarf_hasattr (&child, DW_AT_artificial))
        is_const |= is_const_this (child);
      else if (tag == DW_TAG_formal_parameter || tag == DW_TAG_unspecified_parameters)
        {
          fputs ((*n_put)++ > 0 ? ", " : "", speller->out);
          if (tag == DW_TAG_formal_parameter)
            put_type (speller, &child, true);
          else
            fputs ("...", speller->out);
        }
    }
  return is_const;
}

static bool
put_parameters (Speller *speller, Dwarf_Die *function)
{
  unsigned n_put = 0;
  bool is_const;

  fputc ('(', speller->out);
  is_const = put_parameter_list (speller, function, &n_put);
  fputc (')', speller->out);
  return is_const;
}

static void
put_base_type (Speller *speller, const char *name)
{
  static const char *const spellings[][2] = {
    { "short int", "short" },
    { "long int", "long" },
    { "long long int", "long long" },
    { "short unsigned int", "unsigned short" },
    { "long unsigned int", "unsigned long" },
    { "long long unsigned int", "unsigned long long" },
    { "__int128 unsigned", "unsigned __int128" },
  };

  for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
    if (strcmp (name, spellings[i][0]) == 0)
      name = spellings[i][1];
  fputs (name, speller->out);
}

static void
put_pointer (Speller *speller, Dwarf_Die *type, const char *sign)
{
  Dwarf_Die target = *type;

  while (cprof_die_follow (&target, DW_AT_type, &target) && dwarf_tag (&target) == DW_TAG_typedef
         && take_step (speller))
    continue;
  if (dwarf_tag (&target) != DW_TAG_subroutine_type)
    {
      put_type (speller, type, false);
      fputs (sign, speller->out);
      return;
    }
  put_type (speller, &target, false);
  fprintf (speller->out, " (%s)", sign);
  put_parameters (speller, &target);
}

/* GCC gives "typedef struct { … } Point" a mangled name, and no other. */
static void
put_class (Speller *speller, Dwarf_Die *type)
{
  Dwarf_Attribute attribute;
  const char *mangled = dwarf_formstring (dwarf_attr (type, DW_AT_linkage_name, &attribute));
  char *name = mangled != NULL ? cprof_name_demangle_type (mangled) : NULL;

  if (name != NULL)
    fputs (name, speller->out);
  else
    put_qualified (speller, type);
  free (name);
}

/* Writes the type of @owner. A parameter's own "const" is no part of its function's name. */
static void
put_type (Speller *speller, Dwarf_Die *owner, bool is_parameter)
{
  Dwarf_Die type, target;

  if (!take_step (speller) || !cprof_die_follow (owner, DW_AT_type, &type))
    {
      fputs ("void", speller->out);
      return;
    }
  switch (dwarf_tag (&type))
    {
    case DW_TAG_typedef:
      if (cprof_die_follow (&type, DW_AT_type, &target) && is_unnamed_type (&target))
        put_qualified (speller, &type);
      else
        put_type (speller, &type, is_parameter);
      break;
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
      put_type (speller, &type, is_parameter);
      if (!is_parameter && dwarf_tag (&type) != DW_TAG_restrict_type)
        fputs (dwarf_tag (&type) == DW_TAG_const_type ? " const" : " volatile", speller->out);
      break;
    case DW_TAG_pointer_type:
    case DW_TAG_ptr_to_member_type:
      put_pointer (speller, &type, "*");
      break;
    case DW_TAG_reference_type:
      put_pointer (speller, &type, "&");
      break;
    case DW_TAG_rvalue_reference_type:
      put_pointer (speller, &type, "&&");
      break;
    case DW_TAG_array_type:
      put_type (speller, &type, false);
      fputs (" []", speller->out);
      break;
    case DW_TAG_base_type:
    case DW_TAG_unspecified_type:
      put_base_type (speller, dwarf_diename (&type) ?: "?");
      break;
    default:
      cprof_die_follow (&type, DW_AT_signature, &type);
      type = cprof_die_declaration (type);
      put_class (speller, &type);
    }
}

static void
put_unnamed_type (Speller *speller, Dwarf_Die *type, unsigned number)
{
  Dwarf_Die child;

  for (int more = dwarf_child (type, &child); more == 0; more = dwarf_siblingof (&child, &child))
    {
      const char *name = dwarf_diename (&child);

      if (name != NULL && strncmp (name, "operator()", strlen ("operator()")) == 0)
        {
          fputs ("{lambda", speller->out);
          /* The entry of a generic lambda is that of whichever instantiation came first. */
          if (strchr (name, '<') != NULL)
            fputs ("(auto)", speller->out);
          else
            put_parameters (speller, &child);
          fprintf (speller->out, "#%u}", number);
          return;
        }
    }
  fprintf (speller->out, "{unnamed type#%u}", number);
}

static void
put_function (Speller *speller, Dwarf_Die *die)
{
  Dwarf_Die declaration = cprof_die_declaration (*die);
  const char *mangled = cprof_die_mangled_name (die);

  if (mangled != NULL)
    fputs (cprof_name_readable (speller->names, mangled), speller->out);
  else if (cprof_die_has_plain_name (die))
    fputs (dwarf_diename (die) ?: "?", speller->out);
  else
    {
      put_qualified (speller, &declaration);
      if (put_parameters (speller, &declaration))
        fputs (" const", speller->out);
    }
}

/* Moves @scope to its child that is or holds @target, counting the unnamed classes up to there. */
static bool
step_towards (Dwarf_Die *scope, const Dwarf_Die *target, unsigned *n_unnamed)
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
static void
put_qualified (Speller *speller, Dwarf_Die *die)
{
  long start = ftell (speller->out);
  unsigned n_unnamed = 0;
  Dwarf_Die scope;

  if (dwarf_diecu (die, &scope, NULL, NULL) == NULL)
    return;
  while (take_step (speller) && step_towards (&scope, die, &n_unnamed))
    {
      bool is_last = scope.addr == die->addr;

      if (dwarf_tag (&scope) == DW_TAG_lexical_block)
        continue;
      if (dwarf_tag (&scope) == DW_TAG_subprogram && !is_last)
        {
          /* A function's name brings its scopes along, even if it is defined outside them. */
          fseek (speller->out, start, SEEK_SET);
          put_function (speller, &scope);
        }
      else if (dwarf_diename (&scope) != NULL)
        fputs (dwarf_diename (&scope), speller->out);
      else if (dwarf_tag (&scope) == DW_TAG_namespace)
        fputs ("(anonymous namespace)", speller->out);
      else
        put_unnamed_type (speller, &scope, n_unnamed);
      if (is_last)
        return;
      fputs ("::", speller->out);
      n_unnamed = 0;
    }
}

char *
cprof_die_spell (CprofNameCache *names, Dwarf_Die *function)
{
  char *text = NULL;
  size_t size;
  Speller speller = { names, open_memstream (&text, &size), MAX_STEPS };

  if (speller.out == NULL)
    return NULL;
  put_function (&speller, function);
  fputc ('\0', speller.out);
  fclose (speller.out);
  return text;
}
