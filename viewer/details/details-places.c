/* The rows that name the user's own lines behind some samples. */
#include "details/details-private.h"

#include "analysis/inside.h"
#include "analysis/places.h"
#include "chart/shares.h"

#define MAX_PLACES_INSIDE 4

double
cprof_details_whole (const CprofDetailsQuestion *question, uint32_t event)
{
  return g_array_index (question->summary->events, CprofEventStats, event).weight
         + cprof_unsampled_weight (question->summary->catalog, event, question->shows_all);
}

/* Its file and line, and the library call that took most of its time. */
static char *
dup_note (CprofCatalog *catalog, const CprofPlaceStats *place)
{
  g_autofree char *location = cprof_word_location (cprof_catalog_site (catalog, place->site));
  g_autofree char *call = NULL;

  if (place->call == CPROF_NONE || place->call_weight < place->weight / 2)
    return g_steal_pointer (&location);
  call = cprof_word_site (catalog, place->call);
  return g_strconcat (location != NULL ? location : "", location != NULL ? " → " : "→ ", call,
                      NULL);
}

void
cprof_details_add_places (CprofDetails *self, const CprofSummary *summary, uint32_t event,
                          double whole, guint max_rows)
{
  const GArray *places = cprof_summary_places (summary, event);

  for (guint i = 0; i < MIN (places->len, max_rows); i++)
    {
      const CprofPlaceStats *place = &g_array_index (places, CprofPlaceStats, i);
      CprofDetailsRow *row = cprof_details_add_link (
          self, cprof_word_site (summary->catalog, place->site),
          cprof_word_share (place->weight, whole), cprof_selection_of_site (place->site, event));

      row->share = place->weight / whole;
      row->note = dup_note (summary->catalog, place);
      row->tooltip = cprof_word_signature (summary->catalog, place->site);
    }
}

static void
add_flame_link (CprofDetails *self, const char *label, const char *action, uint32_t event)
{
  CprofDetailsRow *row = cprof_details_add_fact (self, label, g_strdup (""));

  row->action = action;
  row->target = event;
}

void
cprof_details_add_inside (CprofDetails *self, const CprofDetailsQuestion *question,
                          const CprofProgress *progress)
{
  const CprofSelection *selection = &question->selection;
  gboolean is_bar = selection->kind == CPROF_SELECTION_BAR;
  uint32_t event = cprof_summary_main_event (question->whole_summary);
  g_autoptr (CprofSummary) inside = NULL;
  g_autoptr (GError) error = NULL;
  const CprofEventStats *stats;

  if (event == CPROF_NONE)
    return;
  inside = is_bar ? cprof_summarize_inside_bar (question->trace, event, &selection->bar)
                  : cprof_summarize_inside_site (question->trace, event, selection->site,
                                                 question->filter, progress, &error);
  if (inside == NULL)
    return;
  stats = &g_array_index (inside->events, CprofEventStats, event);
  cprof_details_add_group (self, _ ("Sampled Inside"), NULL, NULL);
  cprof_details_add_places (self, inside, event, stats->weight, MAX_PLACES_INSIDE);
  cprof_details_add_fact (self, _ ("Samples"), cprof_word_count (stats->n_samples));
  if (is_bar && stats->n_samples > 0)
    add_flame_link (self, _ ("Flame Graph of This One"), "charts.flame-of-instance", event);
  if (is_bar ? cprof_summary_find_section (question->whole_summary, selection->site) != NULL
             : stats->n_samples > 0)
    add_flame_link (self, _ ("Flame Graph of All"), "charts.flame-of-section", event);
}
