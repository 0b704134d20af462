/* The document's one selection, and the search that moves it. */
#include "document/document-private.h"

#include "analysis/inspect.h"
#include "analysis/places.h"

typedef struct
{
  CprofCatalog *catalog;
  char *pattern;
  CprofMatch *match;
} MatchRequest;

/* Asks for the next match of @pattern, or with none for the section that @from describes. */
typedef struct
{
  CprofTrace *trace;
  CprofFilter *filter;
  char *pattern;
  CprofMatch *match; /* of the pattern, if it is ready */
  gboolean backwards;
  gboolean has_from;
  CprofBar from;
  gboolean is_found;
  CprofBar found;
} FindRequest;

static void
make_match (gpointer data, const CprofProgress *progress)
{
  MatchRequest *request = data;

  request->match = cprof_match_new (request->catalog, request->pattern);
}

static void
on_matched (gpointer data, gpointer owner)
{
  MatchRequest *request = data;
  CprofDocument *self = owner;

  g_clear_pointer (&self->match, cprof_match_unref);
  self->match = g_steal_pointer (&request->match);
  g_signal_emit_by_name (self, "search-changed");
}

static void
free_match_request (gpointer data)
{
  MatchRequest *request = data;

  g_clear_pointer (&request->match, cprof_match_unref);
  cprof_catalog_unref (request->catalog);
  g_free (request->pattern);
  g_free (request);
}

static MatchRequest *
new_match_request (CprofDocument *self)
{
  MatchRequest *request = g_new0 (MatchRequest, 1);

  request->catalog = cprof_catalog_ref (cprof_document_get_catalog (self));
  request->pattern = g_strdup (self->search);
  self->n_sites_searched = cprof_catalog_n_sites (request->catalog);
  return request;
}

static gboolean
find_match_after (FindRequest *request, const CprofBar *after, const CprofProgress *progress)
{
  g_autoptr (GError) error = NULL;

  return cprof_find_match (request->trace, request->filter, request->match, after,
                           request->backwards, &request->found, progress, &error);
}

static void
find (gpointer data, const CprofProgress *progress)
{
  FindRequest *request = data;
  const CprofBar *from = &request->from;

  if (request->pattern == NULL)
    {
      request->is_found = cprof_find_section (request->trace, from->site, from->thread,
                                              from->start_ns, &request->found);
      return;
    }
  if (request->match == NULL)
    request->match = cprof_match_new (cprof_trace_catalog (request->trace), request->pattern);
  request->is_found = (request->has_from && find_match_after (request, from, progress))
                      || find_match_after (request, NULL, progress);
}

static void
on_found (gpointer data, gpointer owner)
{
  FindRequest *request = data;

  if (!request->is_found)
    return;
  cprof_document_select_bar (owner, &request->found);
  cprof_document_reveal (owner);
}

static void
free_find_request (gpointer data)
{
  FindRequest *request = data;

  g_clear_pointer (&request->match, cprof_match_unref);
  cprof_document_filter_free (request->filter);
  cprof_trace_unref (request->trace);
  g_free (request->pattern);
  g_free (request);
}

void
cprof_document_init_selection (CprofDocument *self)
{
  static const CprofJobClass match_job = { make_match, on_matched, free_match_request };
  static const CprofJobClass find_job = { find, on_found, free_find_request };

  self->selection = cprof_selection_of_site (CPROF_NONE, CPROF_NONE);
  self->event = CPROF_NONE;
  self->search = g_strdup ("");
  cprof_job_init (&self->match_job, &match_job, self);
  cprof_job_init (&self->find_job, &find_job, self);
}

void
cprof_document_refresh_selection (CprofDocument *self, gboolean has_other_stacks)
{
  CprofBar *bar = &self->selection.bar;

  /* A bar of samples is a place in the old stacks. Its function still means the same. */
  if (has_other_stacks)
    cprof_job_cancel (&self->find_job);
  if (has_other_stacks && self->selection.kind == CPROF_SELECTION_BAR
      && self->selection.event != CPROF_NONE)
    cprof_document_select_site (self, self->selection.site, self->selection.event);

  if (*self->search != '\0'
      && self->n_sites_searched != cprof_catalog_n_sites (cprof_document_get_catalog (self)))
    cprof_job_queue (&self->match_job, new_match_request (self));

  if (self->selection.kind == CPROF_SELECTION_BAR)
    {
      const CprofTrack *track = cprof_trace_track_by_id (self->trace, bar->track_id);
      CprofEdgeKind old_ending = bar->ending;

      /* Look the bar up again: an open section has grown, and a note points into the older
       * snapshot. */
      if (track->kind != CPROF_TRACK_SAMPLES)
        cprof_track_get_bar (track, bar->row, bar->index, bar);
      if (bar->ending != old_ending)
        g_signal_emit_by_name (self, "selection-changed");
    }
}

CprofSelection
cprof_selection_of_site (uint32_t site, uint32_t event)
{
  return (CprofSelection){ .kind = site != CPROF_NONE ? CPROF_SELECTION_SITE : CPROF_SELECTION_NONE,
                           .site = site,
                           .event = event };
}

CprofSelection
cprof_selection_of_bar (const CprofTrace *trace, const CprofBar *bar)
{
  const CprofTrack *track = cprof_trace_track_by_id (trace, bar->track_id);

  return (CprofSelection){ .kind = CPROF_SELECTION_BAR,
                           .site = track->kind != CPROF_TRACK_WAITS ? bar->site : CPROF_NONE,
                           .event = track->kind == CPROF_TRACK_SAMPLES ? track->event : CPROF_NONE,
                           .bar = *bar };
}

CprofSelection
cprof_selection_of_point (const CprofPoint *point)
{
  return (CprofSelection){
    .kind = CPROF_SELECTION_POINT, .site = point->site, .event = CPROF_NONE, .point = *point
  };
}

const CprofSelection *
cprof_document_get_selection (CprofDocument *self)
{
  return &self->selection;
}

/* The kind of time, on the CPU or off it, that the line of @site has most of. */
static uint32_t
find_heaviest_event (const CprofSummary *summary, uint32_t site)
{
  uint32_t heaviest = cprof_summary_main_event (summary);
  double most_ns = 0;

  for (uint32_t event = 0; event < summary->events->len; event++)
    {
      const GArray *places;

      if (!cprof_catalog_event_is (summary->catalog, event, CPROF_SAMPLED_TIME)
          || cprof_catalog_event_is (summary->catalog, event, CPROF_SAMPLED_PREEMPTION))
        continue;
      places = cprof_summary_places (summary, event);
      for (guint i = 0; i < places->len; i++)
        {
          const CprofPlaceStats *place = &g_array_index (places, CprofPlaceStats, i);

          if (place->site == site && place->weight > most_ns)
            {
              most_ns = place->weight;
              heaviest = event;
            }
        }
    }
  return heaviest;
}

void
cprof_document_select (CprofDocument *self, CprofSelection selection)
{
  CprofBar *bar = &selection.bar;

  /* A worker may have found the bar in an older snapshot, to which its note belongs. */
  if (selection.kind == CPROF_SELECTION_BAR && selection.event == CPROF_NONE)
    cprof_track_get_bar (cprof_trace_track_by_id (self->trace, bar->track_id), bar->row, bar->index,
                         bar);
  /* Waits, locks and the critical path name a line but no event, which its details need. */
  if (selection.kind == CPROF_SELECTION_SITE && selection.event == CPROF_NONE
      && self->summary != NULL
      && (cprof_catalog_site (self->summary->catalog, selection.site)->flags & CPROF_SITE_FRAME))
    selection.event = find_heaviest_event (self->summary, selection.site);
  cprof_job_cancel (&self->find_job);
  self->selection = selection;
  if (selection.event != CPROF_NONE)
    self->event = selection.event;
  g_signal_emit_by_name (self, "selection-changed");
}

void
cprof_document_select_site (CprofDocument *self, uint32_t site, uint32_t event)
{
  cprof_document_select (self, cprof_selection_of_site (site, event));
}

void
cprof_document_select_bar (CprofDocument *self, const CprofBar *bar)
{
  cprof_document_select (self, cprof_selection_of_bar (self->trace, bar));
}

void
cprof_document_select_point (CprofDocument *self, const CprofPoint *point)
{
  cprof_document_select (self, cprof_selection_of_point (point));
}

void
cprof_document_reveal (CprofDocument *self)
{
  g_signal_emit_by_name (self, "reveal");
}

void
cprof_document_select_slowest (CprofDocument *self, uint32_t site)
{
  const CprofSectionStats *stats =
      self->summary != NULL ? cprof_summary_find_section (self->summary, site) : NULL;
  FindRequest *request;

  if (stats == NULL || stats->max_ns == CPROF_UNKNOWN)
    return;
  request = g_new0 (FindRequest, 1);
  request->trace = cprof_trace_ref (self->trace);
  request->from.site = site;
  request->from.thread = stats->slowest_thread;
  request->from.start_ns = stats->slowest_start_ns;
  cprof_job_start (&self->find_job, request);
}

uint32_t
cprof_summary_main_event (const CprofSummary *summary)
{
  uint32_t found = CPROF_NONE;

  for (uint32_t i = 0; summary != NULL && i < summary->events->len; i++)
    {
      if (g_array_index (summary->events, CprofEventStats, i).n_samples == 0)
        continue;
      if (!cprof_catalog_event_is (summary->catalog, i, CPROF_SAMPLED_WAITS | CPROF_SAMPLED_HEAP))
        return i;
      found = i;
    }
  return found;
}

uint32_t
cprof_document_get_event (CprofDocument *self)
{
  if (self->event != CPROF_NONE)
    return self->event;
  return cprof_summary_main_event (self->whole_summary != NULL ? self->whole_summary
                                                               : self->summary);
}

void
cprof_document_set_event (CprofDocument *self, uint32_t event)
{
  if (event == self->event)
    return;
  self->event = event;
  g_signal_emit_by_name (self, "event-changed");
}

void
cprof_document_set_search (CprofDocument *self, const char *pattern)
{
  if (pattern == NULL)
    pattern = "";
  if (g_str_equal (pattern, self->search))
    return;
  g_free (self->search);
  self->search = g_strdup (pattern);
  cprof_job_cancel (&self->find_job);
  if (*pattern != '\0' && self->trace != NULL)
    cprof_job_follow (&self->match_job, new_match_request (self));
  else
    {
      cprof_job_cancel (&self->match_job);
      g_clear_pointer (&self->match, cprof_match_unref);
    }
  g_signal_emit_by_name (self, "search-changed");
}

const char *
cprof_document_get_search (CprofDocument *self)
{
  return self->search;
}

CprofMatch *
cprof_document_get_match (CprofDocument *self)
{
  return self->match;
}

void
cprof_document_step_search (CprofDocument *self, gboolean backwards)
{
  FindRequest *request;

  if (*self->search == '\0' || self->trace == NULL)
    return;
  request = g_new0 (FindRequest, 1);
  request->trace = cprof_trace_ref (self->trace);
  request->filter = cprof_document_dup_filter (self);
  request->pattern = g_strdup (self->search);
  if (self->match != NULL && !cprof_job_is_busy (&self->match_job))
    request->match = cprof_match_ref (self->match);
  request->backwards = backwards;
  request->has_from = self->selection.kind == CPROF_SELECTION_BAR;
  request->from = self->selection.bar;
  cprof_job_start (&self->find_job, request);
}
