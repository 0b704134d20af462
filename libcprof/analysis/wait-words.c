/* Finds the place and the call of a wait in its stack. */
#include "analysis/waits.h"

#include "events/own-code.h"
#include "events/site-cache.h"
#include "symbols/names.h"

static const char *const thread_prefixes[] = { "pthread_", "sem_", "mtx_", "cnd_", "thrd_" };

/* glibc's functions that end by jumping to another, which leaves only that one on the stack. */
static const struct
{
  const char *inner;
  const char *called;
} tail_calls[] = {
  { "new_sem_wait_slow", "sem_wait" },
  { "new_sem_wait_slow64", "sem_wait" },
  { "pthread_clockjoin_ex", "pthread_join" },
};

/* glibc's symbols often have a function's internal name. */
static const char *
public_name (CprofCatalog *catalog, uint32_t site)
{
  const char *name = cprof_site_short_name (catalog, site);

  if (strstr (name, "::") != NULL)
    return name;
  name += g_str_has_prefix (name, "__GI_") ? strlen ("__GI_") : 0;
  name += strspn (name, "_");
  for (size_t i = 0; i < G_N_ELEMENTS (tail_calls); i++)
    if (g_str_equal (name, tail_calls[i].inner))
      return tail_calls[i].called;
  return name + (g_str_has_prefix (name, "libc_") ? strlen ("libc_") : 0);
}

static gboolean
is_thread_function (const char *name)
{
  for (size_t i = 0; i < G_N_ELEMENTS (thread_prefixes); i++)
    if (g_str_has_prefix (name, thread_prefixes[i]))
      return TRUE;
  return FALSE;
}

/* The preloaded library's helpers are not what the program called. */
static gboolean
is_part_of_a_hook (CprofCatalog *catalog, uint32_t site)
{
  const CprofSite *frame = cprof_catalog_site (catalog, site);

  return cprof_module_is_preloaded (frame->module) && !is_thread_function (frame->name);
}

/* A static program has the C library in it, which only its lack of lines gives away. Returns the
 * stack that ends at the place, or CPROF_NONE if no frame is own. */
static uint32_t
find_place (CprofCatalog *catalog, uint32_t stack)
{
  uint32_t first = CPROF_NONE;
  const char *module = NULL;

  for (; stack != CPROF_NONE; stack = cprof_catalog_stack (catalog, stack)->parent)
    {
      uint32_t number = cprof_catalog_stack (catalog, stack)->site;
      const CprofSite *site = cprof_catalog_site (catalog, number);

      if (!cprof_site_is_own (catalog, number))
        continue;
      if (first == CPROF_NONE)
        {
          first = stack;
          module = site->module;
        }
      if (site->module != module)
        break;
      if (site->file != NULL)
        return stack;
    }
  return first;
}

CprofWaitWords
cprof_wait_words (CprofCatalog *catalog, uint32_t stack, uint32_t call)
{
  CprofWaitWords words = { CPROF_NONE,
                           call != CPROF_NONE ? cprof_catalog_site (catalog, call)->name : NULL };
  uint32_t place = find_place (catalog, stack), caller = CPROF_NONE;
  const char *thread_function = NULL, *innermost = NULL;

  for (; stack != place; stack = cprof_catalog_stack (catalog, stack)->parent)
    {
      uint32_t site = cprof_catalog_stack (catalog, stack)->site;
      uint32_t flags = cprof_catalog_site (catalog, site)->flags;

      if (flags & (CPROF_SITE_KERNEL | CPROF_SITE_TRUNCATED))
        continue;
      if (words.site == CPROF_NONE)
        words.site = site;
      if ((flags & CPROF_SITE_UNNAMED) || is_part_of_a_hook (catalog, site))
        continue;
      words.via = public_name (catalog, site);
      innermost = innermost ?: words.via;
      if (is_thread_function (words.via))
        {
          thread_function = words.via;
          caller = cprof_catalog_stack (catalog, stack)->parent;
        }
    }
  /* A library's own thread has no place, and the inside of the C library would not tell whose it
   * is. */
  if (place == CPROF_NONE && caller != CPROF_NONE)
    words.site = cprof_catalog_stack (catalog, caller)->site;
  if (place != CPROF_NONE)
    words.site = cprof_catalog_stack (catalog, place)->site;
  else
    words.via = NULL;

  if (words.call == NULL || g_str_equal (words.call, "futex"))
    words.call = thread_function ?: words.via ?: words.call ?: innermost;
  if (g_strcmp0 (words.via, words.call) == 0)
    words.via = NULL;
  return words;
}

const char *
cprof_wait_object_label (const char *object)
{
  const char *base = cprof_path_base (object);

  return object[0] == '/' && *base != '\0' && !g_str_has_prefix (object, "/dev/")
                 && !g_str_has_prefix (object, "/proc/")
             ? base
             : object;
}

static char *
describe_thread (CprofCatalog *catalog, uint32_t number)
{
  const CprofThread *thread = cprof_catalog_thread (catalog, number);

  return g_strdup_printf ("%s (%" G_GINT64_FORMAT ")", thread->name ?: "thread", thread->tid);
}

char *
cprof_deadlocked_describe (CprofCatalog *catalog, const CprofDeadlocked *member)
{
  const CprofEvent *wait = &member->wait;
  g_autofree char *waiter = describe_thread (catalog, wait->thread);
  g_autofree char *holder = describe_thread (catalog, wait->other_thread);

  if (wait->flags & CPROF_BLOCKED_ON_THREAD)
    return g_strdup_printf ("%s waits for %s to end", waiter, holder);
  if (wait->object == CPROF_NONE)
    return g_strdup_printf ("%s waits for the mutex at 0x%" G_GINT64_MODIFIER "x, held by %s",
                            waiter, wait->id, holder);
  return g_strdup_printf ("%s waits for %s, held by %s", waiter,
                          cprof_catalog_site (catalog, wait->object)->name, holder);
}
