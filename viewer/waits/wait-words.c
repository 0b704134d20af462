/* Joins the clauses about a wait. */
#include "waits/wait-words.h"

#include "analysis/waits.h"
#include "common/wording.h"

#include <glib/gi18n.h>

char *
cprof_word_thread_in (CprofCatalog *catalog, uint32_t thread, uint32_t stack)
{
  uint32_t site = cprof_wait_words (catalog, stack, CPROF_NONE).site;
  g_autofree char *name = cprof_word_thread (catalog, thread);
  g_autofree char *function = site != CPROF_NONE ? cprof_word_site (catalog, site) : NULL;

  /* Translators: a thread, and the function that it is in. */
  return function != NULL ? g_strdup_printf (_ ("%s in %s"), name, function)
                          : g_steal_pointer (&name);
}

char *
cprof_word_call (const char *call, const char *object)
{
  g_autofree char *text = NULL;

  call = call ?: _ ("a call");
  if (object != NULL)
    /* Translators: a system call, and its file, socket or lock. */
    text = g_strdup_printf (_ ("%s on %s"), call, cprof_wait_object_label (object));
  return cprof_word_text (text ?: call);
}

static void
add_call (GString *text, CprofCatalog *catalog, const CprofWaitReason *reason)
{
  CprofWaitWords words = cprof_wait_words (catalog, reason->stack, reason->call);
  g_autofree char *call = cprof_word_call (words.call, NULL);
  g_autofree char *place = NULL;

  if (words.site != CPROF_NONE)
    place = cprof_catalog_site (catalog, words.site)->file != NULL
                ? cprof_word_location (cprof_catalog_site (catalog, words.site))
                : cprof_word_site (catalog, words.site);
  /* Translators: a function. */
  g_string_append_printf (
      text, reason->call_flags & CPROF_BLOCKED_ESTIMATED ? _ ("Probably in %s") : _ ("In %s"),
      call);
  if (place != NULL)
    /* Translators: follows "In read". A file and a line. */
    g_string_append_printf (text, _ (" at %s"), place);
}

char *
cprof_word_wait (const CprofDependencies *dependencies, const CprofBar *bar)
{
  CprofCatalog *catalog = cprof_trace_catalog (cprof_dependencies_trace (dependencies));
  const CprofWaitReason *reason =
      cprof_dependencies_explain (dependencies, bar->thread, bar->start_ns, bar->end_ns);
  g_autofree char *object = NULL;
  g_autofree char *holder = NULL;
  GString *text;

  if (reason == NULL || (reason->stack == CPROF_NONE && reason->call == CPROF_NONE))
    return NULL;
  text = g_string_new (NULL);
  add_call (text, catalog, reason);
  if (reason->object != CPROF_NONE)
    object = cprof_word_text (
        cprof_wait_object_label (cprof_catalog_site (catalog, reason->object)->name));
  if (reason->holder != CPROF_NONE)
    holder = cprof_word_thread_in (catalog, reason->holder, reason->holder_stack);

  if (object != NULL)
    /* Translators: follows "In read at main.c:9". A file, a socket or a lock. */
    g_string_append_printf (text, _ (", for %s"), object);
  if (holder != NULL && (reason->call_flags & CPROF_BLOCKED_ON_THREAD))
    /* Translators: likewise. A thread. */
    g_string_append_printf (text, _ (", for %s to end"), holder);
  else if (holder != NULL
           && (reason->is_contention || (reason->call_flags & CPROF_BLOCKED_ON_MUTEX)))
    /* Translators: follows the name of a lock. A thread. */
    g_string_append_printf (text, _ (", held by %s"), holder);
  return g_string_free (text, FALSE);
}
