/* Which subsystems are on. Readers take no lock: rules are only ever added, or changed in place. */
#include "record/recorder.h"

#include <errno.h>
#include <stdlib.h>

#define SPACES " \t\r\n"

typedef struct Rule Rule;
struct Rule
{
  Rule *next;
  uint64_t verdict; /* when it was set, times two, plus 1 for on: the later of two rules holds */
  char name[];
};

typedef struct
{
  CprofBytes name;
  bool is_on;
} Item;

static Rule *rules;
static uint64_t verdict_for_all = 1;
static uint64_t n_switches;

/* strncasecmp() would follow the host's locale. */
static char
to_lower (char c)
{
  return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool
is_named (CprofBytes name, const char *text)
{
  for (size_t i = 0; i < name.length; i++)
    if (to_lower (name.data[i]) != to_lower (text[i]))
      return false;
  return text[name.length] == '\0';
}

static Rule *
find_rule (CprofBytes name)
{
  Rule *rule = __atomic_load_n (&rules, __ATOMIC_ACQUIRE);

  while (rule != NULL && !is_named (name, rule->name))
    rule = rule->next;
  return rule;
}

bool
cprof_subsystem_is_on (const char *name)
{
  const Rule *rule = find_rule (cprof_bytes (name));
  uint64_t all = __atomic_load_n (&verdict_for_all, __ATOMIC_RELAXED);
  uint64_t own = rule != NULL ? __atomic_load_n (&rule->verdict, __ATOMIC_RELAXED) : 0;

  return (own > all ? own : all) & 1;
}

/* Takes the next item off @list, and returns false at the end. A comma ends an item, and so does a
 * space before a sign; other spaces may be part of a name. */
static bool
next_item (const char **list, Item *item)
{
  const char *at = *list + strspn (*list, "," SPACES), *end;

  if (*at == '\0')
    return false;
  item->is_on = *at != '-';
  if (*at == '+' || *at == '-')
    at += 1 + strspn (at + 1, SPACES);

  for (end = at; *end != '\0' && *end != ','; end++)
    if ((*end == '+' || *end == '-') && (end == at || strchr (SPACES, end[-1]) != NULL))
      break;
  *list = end;
  while (end > at && strchr (SPACES, end[-1]) != NULL)
    end--;
  item->name = (CprofBytes){ at, end - at };
  return true;
}

static int
apply_item (const Item *item)
{
  uint64_t verdict = 2 * __atomic_add_fetch (&n_switches, 1, __ATOMIC_RELAXED) + item->is_on;
  Rule *rule = find_rule (item->name);

  if (rule != NULL || is_named (item->name, "all"))
    {
      __atomic_store_n (rule != NULL ? &rule->verdict : &verdict_for_all, verdict,
                        __ATOMIC_RELAXED);
      return 0;
    }

  rule = calloc (1, sizeof *rule + item->name.length + 1);
  if (rule == NULL)
    return -ENOMEM;
  memcpy (rule->name, item->name.data, item->name.length);
  rule->verdict = verdict;
  rule->next = __atomic_load_n (&rules, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n (&rules, &rule->next, rule, true, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED))
    ;
  return 0;
}

int
cprof_subsystems_apply (const char *list)
{
  int result = 0;
  Item item;

  if (list == NULL)
    return -EINVAL;
  for (const char *rest = list; next_item (&rest, &item);)
    if (item.name.length == 0)
      return -EINVAL;

  while (result == 0 && next_item (&list, &item))
    result = apply_item (&item);
  cprof_process_changed ();
  return result;
}

int
cprof_switch_subsystems (const char *list)
{
  /* A call overrides the environment, even from a constructor that runs before the library's. */
  cprof_library_init_ ();
  return cprof_subsystems_apply (list);
}
