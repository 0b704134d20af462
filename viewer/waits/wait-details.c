/* Makes rows of details from the summary's waits and locks, and from the causes. */
#include "waits/wait-details.h"

#include "analysis/locks.h"
#include "analysis/waits.h"
#include "details/details-private.h"
#include "waits/causes.h"
#include "waits/wait-words.h"

#define N_WAITS 3
#define N_PATH_PLACES 6

/* Takes @label and @value. The row leads to the line of @site, which may be CPROF_NONE. */
static CprofDetailsRow *
add_place (CprofDetails *self, CprofCatalog *catalog, char *label, char *value, uint32_t site)
{
  CprofDetailsRow *row =
      cprof_details_add_link (self, label, value, cprof_selection_of_site (site, CPROF_NONE));

  if (site != CPROF_NONE)
    {
      g_autofree char *function = cprof_word_site (catalog, site);
      g_autofree char *location = cprof_word_location (cprof_catalog_site (catalog, site));

      row->note = g_str_equal (function, label) ? g_steal_pointer (&location)
                                                : g_strjoin (" · ", function, location, NULL);
    }
  return row;
}

static void
add_stack (CprofDetails *self, CprofCatalog *catalog, const char *label, char *value,
           uint32_t stack)
{
  add_place (self, catalog, g_strdup (label), value,
             cprof_wait_words (catalog, stack, CPROF_NONE).site);
}

void
cprof_details_explain_wait (CprofDetails *self, const CprofDetailsQuestion *question)
{
  CprofCatalog *catalog = cprof_trace_catalog (question->trace);
  const CprofBar *bar = &question->selection.bar;
  const CprofWaitReason *reason;
  const CprofWake *wake;

  if (question->dependencies == NULL)
    return;
  reason =
      cprof_dependencies_explain (question->dependencies, bar->thread, bar->start_ns, bar->end_ns);
  wake = cprof_dependencies_find_waker (question->dependencies, bar->thread, bar->start_ns,
                                        bar->end_ns);
  self->verdict = cprof_word_wait (question->dependencies, bar);
  cprof_details_add_group (self, _ ("Cause"), NULL, NULL);
  if (reason != NULL && reason->stack != CPROF_NONE)
    add_stack (self, catalog, _ ("Waited in"), g_strdup (""), reason->stack);
  if (reason != NULL && reason->is_contention && reason->holder != CPROF_NONE)
    add_stack (self, catalog, _ ("Held by"), cprof_word_thread (catalog, reason->holder),
               reason->holder_stack);
  if (wake != NULL)
    cprof_details_add_link (self, g_strdup (_ ("Woken by")),
                            cprof_word_thread_in (catalog, wake->thread, wake->stack),
                            cprof_selection_of_waker (question->trace, wake));
}

static void
add_path_action (CprofDetails *self, const char *label, CprofPathChoice choice)
{
  CprofDetailsRow *row = cprof_details_add_fact (self, label, g_strdup (""));

  row->action = "page.critical-path";
  row->target = choice;
}

static void
add_path (CprofDetails *self, CprofCatalog *catalog, const CprofCriticalPath *path)
{
  int64_t length_ns = path->end_ns - path->start_ns;

  cprof_details_add_fact (self, _ ("Time"), cprof_word_range (path->start_ns, path->end_ns));
  for (guint i = 0; i < MIN (path->places->len, N_PATH_PLACES); i++)
    {
      const CprofPathShare *place = &g_array_index (path->places, CprofPathShare, i);
      CprofDetailsRow *row =
          add_place (self, catalog,
                     place->site != CPROF_NONE ? cprof_word_site (catalog, place->site)
                                               : cprof_word_thread (catalog, place->thread),
                     cprof_text_duration (place->total_ns), place->site);

      row->share = (double) place->total_ns / (double) MAX (length_ns, 1);
      /* A line has a row for each thread that ran it. */
      if (row->note != NULL && path->threads->len > 1)
        {
          g_autofree char *location = row->note;
          g_autofree char *thread = cprof_word_thread (catalog, place->thread);

          row->note = g_strjoin (" · ", location, thread, NULL);
        }
    }
  cprof_details_add_part (self, _ ("Blocked, with no known waker"),
                          path->state_ns[CPROF_PATH_BLOCKED], length_ns);
  cprof_details_add_part (self, _ ("Preempted"), path->state_ns[CPROF_PATH_PREEMPTED], length_ns);
  add_path_action (self, _ ("Hide the Path"), CPROF_SHOW_NO_PATH);
}

static gboolean
has_waits (const CprofDetailsQuestion *question)
{
  const CprofSummary *whole = question->whole_summary;

  return cprof_catalog_info (cprof_trace_catalog (question->trace))->has_waits
         || (whole != NULL && whole->waits->len > 0);
}

void
cprof_details_add_critical_path (CprofDetails *self, const CprofDetailsQuestion *question)
{
  const CprofCriticalPath *path = question->path;
  const CprofBar *bar = &question->selection.bar;

  cprof_details_add_group (self, _ ("Critical Path"), NULL, NULL);
  if (path != NULL)
    add_path (self, cprof_trace_catalog (question->trace), path);
  if (!has_waits (question))
    return;
  if (question->selection.kind != CPROF_SELECTION_BAR)
    {
      if (path == NULL || path->start_ns < question->filter->from_ns
          || path->end_ns > question->filter->to_ns)
        add_path_action (self, _ ("Show What This Time Depended On"), CPROF_SHOW_PATH_OF_RANGE);
    }
  else if (path == NULL || path->start_ns != bar->start_ns || path->end_ns != bar->end_ns)
    add_path_action (self, _ ("Show What Its Length Depended On"), CPROF_SHOW_PATH_OF_BAR);
}

void
cprof_details_add_deadlocks (CprofDetails *self, const CprofDetailsQuestion *question)
{
  CprofCatalog *catalog = question->summary->catalog;
  const GArray *members = question->summary->deadlocks;

  for (guint i = 0; i < MIN (members->len, CPROF_DETAILS_MAX_LISTED); i++)
    {
      const CprofEvent *wait = &g_array_index (members, CprofDeadlocked, i).wait;
      g_autofree char *waiter = cprof_word_thread_and_id (catalog, wait->thread);
      g_autofree char *holder = cprof_word_thread_and_id (catalog, wait->other_thread);

      /* Translators: two threads. */
      add_place (self, catalog, g_strdup_printf (_ ("%s waits for %s"), waiter, holder),
                 wait->object != CPROF_NONE ? cprof_word_site (catalog, wait->object)
                                            : g_strdup (""),
                 cprof_wait_words (catalog, wait->stack, CPROF_NONE).site)
          ->stands_out = TRUE;
    }
}

static void
add_first_place (CprofDetails *self, CprofCatalog *catalog, const char *label, const GArray *places)
{
  const CprofLockPlace *place = (const CprofLockPlace *) places->data;

  if (places->len > 0 && place->site != CPROF_NONE)
    add_place (self, catalog, g_strdup (label), cprof_text_duration (place->blocked_ns),
               place->site);
}

void
cprof_details_add_worst_lock (CprofDetails *self, const CprofDetailsQuestion *question)
{
  const CprofSummary *summary = question->summary;
  const CprofLockStats *lock = (const CprofLockStats *) summary->locks->data;
  g_autofree char *name = NULL;

  if (summary->locks->len == 0)
    return;
  name = cprof_word_text (lock->name);
  cprof_details_add_fact (self, name, cprof_text_duration (lock->blocked_ns));
  add_first_place (self, summary->catalog, _ ("Held in"), lock->holders);
  add_first_place (self, summary->catalog, _ ("Waited in"), lock->waiters);
}

void
cprof_details_add_longest_waits (CprofDetails *self, const CprofDetailsQuestion *question)
{
  const GArray *waits = question->summary->waits;
  const CprofWaitStats *all = (const CprofWaitStats *) waits->data;

  for (guint i = 0; i < MIN (waits->len, N_WAITS); i++)
    add_place (self, question->summary->catalog, cprof_word_call (all[i].words.call, all[i].object),
               cprof_text_duration (all[i].length_ns), all[i].words.site)
        ->share = all[i].length_ns / MAX (all[0].length_ns, 1);
}
