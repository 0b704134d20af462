/* Builds details row by row, and describes sections, functions and points. */
#include "details/details-private.h"

#include "analysis/places.h"
#include "chart/shares.h"
#include "timeline/scene.h"
#include "waits/causes.h"

void
cprof_details_question_init (CprofDetailsQuestion *question, CprofDocument *document)
{
  CprofSummary *summary = cprof_document_get_summary (document);
  CprofSummary *whole = cprof_document_get_whole_summary (document);

  cprof_causes_copy (cprof_causes_of (document), &question->dependencies, &question->path);
  question->trace = cprof_trace_ref (cprof_document_get_trace (document));
  question->filter = cprof_document_dup_filter (document);
  question->summary = summary != NULL ? cprof_summary_ref (summary) : NULL;
  question->whole_summary = whole != NULL ? cprof_summary_ref (whole) : NULL;
  question->selection = *cprof_document_get_selection (document);
  question->is_part = cprof_document_is_part (document);
  question->shows_all = cprof_document_shows_all (document);
}

void
cprof_details_question_clear (CprofDetailsQuestion *question)
{
  g_clear_pointer (&question->trace, cprof_trace_unref);
  g_clear_pointer (&question->dependencies, cprof_dependencies_unref);
  g_clear_pointer (&question->path, cprof_critical_path_unref);
  g_clear_pointer (&question->filter, cprof_document_filter_free);
  g_clear_pointer (&question->summary, cprof_summary_unref);
  g_clear_pointer (&question->whole_summary, cprof_summary_unref);
}

static void
clear_row (gpointer data)
{
  CprofDetailsRow *row = data;

  g_free (row->label);
  g_free (row->value);
  g_free (row->beside);
  g_free (row->note);
  g_free (row->tooltip);
}

static void
clear_group (gpointer data)
{
  g_array_unref (((CprofDetailsGroup *) data)->rows);
}

static GArray *
last_rows (CprofDetails *self)
{
  return g_array_index (self->groups, CprofDetailsGroup, self->groups->len - 1).rows;
}

static void
drop_empty_group (CprofDetails *self)
{
  if (self->groups->len > 0 && last_rows (self)->len == 0)
    g_array_set_size (self->groups, self->groups->len - 1);
}

void
cprof_details_add_group (CprofDetails *self, const char *title, const char *value_title,
                         const char *beside_title)
{
  CprofDetailsGroup group = { title, value_title, beside_title,
                              g_array_new (FALSE, FALSE, sizeof (CprofDetailsRow)) };

  g_array_set_clear_func (group.rows, clear_row);
  drop_empty_group (self);
  g_array_append_val (self->groups, group);
}

CprofDetailsRow *
cprof_details_add_link (CprofDetails *self, char *label, char *value, CprofSelection link)
{
  CprofDetailsRow row = { .label = label, .value = value, .link = link };
  GArray *rows = last_rows (self);

  g_array_append_val (rows, row);
  return &g_array_index (rows, CprofDetailsRow, rows->len - 1);
}

CprofDetailsRow *
cprof_details_add_fact (CprofDetails *self, const char *label, char *value)
{
  if (value == NULL)
    return NULL;
  return cprof_details_add_link (self, g_strdup (label), value,
                                 cprof_selection_of_site (CPROF_NONE, CPROF_NONE));
}

void
cprof_details_add_duration (CprofDetails *self, const char *label, int64_t length_ns)
{
  if (length_ns != CPROF_UNKNOWN)
    cprof_details_add_fact (self, label, cprof_text_duration (length_ns));
}

static void
add_weight (CprofDetails *self, const char *label, double part, double whole, const char *unit)
{
  cprof_details_add_fact (self, label, cprof_word_weight_and_share (part, whole, unit))->share =
      whole > 0 ? part / whole : 0;
}

void
cprof_details_add_part (CprofDetails *self, const char *label, int64_t part_ns, int64_t whole_ns)
{
  if (part_ns != CPROF_UNKNOWN && whole_ns != CPROF_UNKNOWN)
    add_weight (self, label, part_ns, whole_ns, CPROF_UNIT_NS);
}

void
cprof_details_add_waits (CprofDetails *self, int64_t whole_ns, int64_t wait_ns,
                         int64_t preempted_ns)
{
  if (wait_ns == CPROF_UNKNOWN || whole_ns == CPROF_UNKNOWN)
    return;
  cprof_details_add_part (self, _ ("Running"), whole_ns - wait_ns, whole_ns);
  cprof_details_add_part (self, _ ("Blocked"), wait_ns - preempted_ns, whole_ns);
  if (preempted_ns > 0)
    cprof_details_add_part (self, _ ("Preempted"), preempted_ns, whole_ns);
}

void
cprof_details_add_statistics (CprofDetails *self, const CprofSectionStats *stats,
                              const CprofFilter *filter)
{
  cprof_details_add_group (
      self, cprof_filter_selects (filter) ? _ ("Instances Within the Filter") : _ ("All Instances"),
      NULL, NULL);
  cprof_details_add_fact (self, _ ("Calls"), cprof_word_count (stats->n_calls));
  if (stats->n_cut > 0)
    cprof_details_add_fact (self, _ ("Cut by the time range"), cprof_word_count (stats->n_cut));
  if (stats->n_unfinished > 0)
    cprof_details_add_fact (self, _ ("Unfinished"), cprof_word_count (stats->n_unfinished));
  cprof_details_add_duration (self, _ ("Average"), stats->avg_ns);
  cprof_details_add_duration (self, _ ("Median"), stats->p50_ns);
  cprof_details_add_duration (self, _ ("99th percentile"), stats->p99_ns);
  cprof_details_add_duration (self, _ ("Maximum"), stats->max_ns);

  self->has_histogram = stats->max_ns > stats->min_ns;
  self->min_ns = stats->min_ns;
  self->max_ns = stats->max_ns;
  if (self->has_histogram)
    cprof_histogram_bin (&stats->lengths, stats->min_ns, stats->max_ns, self->bins,
                         CPROF_DETAILS_N_BINS);
}

static void
describe_section (CprofDetails *self, const CprofDetailsQuestion *question,
                  const CprofProgress *progress)
{
  const CprofSectionStats *stats =
      cprof_summary_find_section (question->summary, question->selection.site);

  if (stats == NULL)
    return;
  cprof_details_add_duration (self, _ ("Total"), stats->total_ns);
  cprof_details_add_part (self, _ ("Self"), stats->self_ns, stats->total_ns);
  cprof_details_add_waits (self, stats->total_ns, stats->wait_ns, stats->preempted_ns);
  cprof_details_add_part (self, _ ("Recorder’s overhead"), stats->overhead_ns, stats->total_ns);
  cprof_details_add_inside (self, question, progress);
  cprof_details_add_statistics (self, stats, question->filter);
}

/* Takes @functions. */
static void
add_neighbours (CprofDetails *self, const char *title, const CprofSummary *summary, uint32_t event,
                GArray *functions, double whole)
{
  const char *unit = cprof_catalog_event (summary->catalog, event)->unit;

  cprof_details_add_group (self, title, NULL, NULL);
  for (guint i = 0; i < MIN (functions->len, CPROF_DETAILS_MAX_LISTED); i++)
    {
      const CprofFunctionStats *stats = &g_array_index (functions, CprofFunctionStats, i);

      cprof_details_add_link (self, cprof_word_site (summary->catalog, stats->site),
                              cprof_word_weight_and_share (stats->total, whole, unit),
                              cprof_selection_of_site (stats->hot_site, event))
          ->share = stats->total / whole;
    }
  if (functions->len > CPROF_DETAILS_MAX_LISTED)
    cprof_details_add_fact (self, _ ("Not listed"),
                            cprof_word_count (functions->len - CPROF_DETAILS_MAX_LISTED));
  g_array_unref (functions);
}

/* The function's heaviest place, so that its library calls count as they do in Where to Look. */
static uint32_t
find_hot_line (const CprofSummary *summary, uint32_t event, const CprofFunctionStats *function)
{
  const GArray *places = cprof_summary_places (summary, event);

  for (guint i = 0; i < places->len; i++)
    {
      uint32_t site = g_array_index (places, CprofPlaceStats, i).site;

      if (cprof_catalog_site (summary->catalog, site)->function == function->site)
        return site;
    }
  return function->hot_site;
}

/* What is charged to the line of @site, if it is a place. */
static void
add_line_cost (CprofDetails *self, const CprofDetailsQuestion *question, uint32_t event,
               uint32_t site)
{
  CprofCatalog *catalog = question->summary->catalog;
  const GArray *places = cprof_summary_places (question->summary, event);
  const char *unit = cprof_catalog_event (catalog, event)->unit;
  double whole = cprof_details_whole (question, event);

  for (guint i = 0; i < places->len; i++)
    {
      const CprofPlaceStats *place = &g_array_index (places, CprofPlaceStats, i);
      g_autofree char *call = NULL;

      if (place->site != site || cprof_catalog_site (catalog, site)->line == 0)
        continue;
      cprof_details_add_group (self, _ ("This Line"), NULL, NULL);
      add_weight (self, _ ("With library calls"), place->weight, whole, unit);
      if (place->call == CPROF_NONE)
        continue;
      call = cprof_word_site (catalog, place->call);
      add_weight (self, call, place->call_weight, whole, unit);
    }
}

void
cprof_details_describe_function (CprofDetails *self, const CprofDetailsQuestion *question,
                                 uint32_t event, uint32_t site)
{
  const CprofSummary *summary = question->summary;
  uint32_t function = cprof_catalog_site (summary->catalog, site)->function;
  const char *unit = cprof_catalog_event (summary->catalog, event)->unit;
  const CprofFunctionStats *stats = NULL;
  const CprofEventStats *all;
  const CprofSite *hot;
  uint32_t hot_site;

  if (event >= summary->events->len)
    return;
  all = &g_array_index (summary->events, CprofEventStats, event);
  for (guint i = 0; i < all->functions->len && stats == NULL; i++)
    if (g_array_index (all->functions, CprofFunctionStats, i).site == function)
      stats = &g_array_index (all->functions, CprofFunctionStats, i);
  if (stats == NULL || stats->total <= 0)
    return;

  add_line_cost (self, question, event, site);
  cprof_details_add_group (self, _ ("The Whole Function"), NULL, NULL);
  add_weight (self, _ ("Total"), stats->total, cprof_details_whole (question, event), unit);
  add_weight (self, _ ("Self"), stats->self, cprof_details_whole (question, event), unit);
  hot_site = find_hot_line (summary, event, stats);
  hot = cprof_catalog_site (summary->catalog, hot_site);
  if (hot->file != NULL)
    cprof_details_add_link (self, g_strdup (_ ("Hottest Line")), cprof_word_location (hot),
                            cprof_selection_of_site (hot_site, event));
  add_neighbours (self, _ ("Callers"), summary, event,
                  cprof_summary_callers (summary, event, function), stats->total);
  add_neighbours (self, _ ("Callees"), summary, event,
                  cprof_summary_callees (summary, event, function), stats->total);
}

static void
add_series (CprofDetails *self, const CprofSummary *summary, const CprofTrack *track)
{
  for (guint i = 0; summary != NULL && i < summary->series->len; i++)
    {
      const CprofSeriesStats *stats = &g_array_index (summary->series, CprofSeriesStats, i);

      if (stats->kind != track->point_kind || stats->site != track->site
          || stats->process != track->process || stats->n_values == 0)
        continue;
      cprof_details_add_group (self, _ ("The Whole Plot"), NULL, NULL);
      cprof_details_add_fact (self, _ ("Values"), cprof_word_count (stats->n_values));
      cprof_details_add_fact (self, _ ("Minimum"), cprof_word_value (stats->kind, stats->min));
      cprof_details_add_fact (self, _ ("Average"), cprof_word_value (stats->kind, stats->mean));
      cprof_details_add_fact (self, _ ("Maximum"), cprof_word_value (stats->kind, stats->max));
    }
}

static void
describe_point (CprofDetails *self, const CprofDetailsQuestion *question,
                const CprofProgress *progress)
{
  const CprofPoint *point = &question->selection.point;
  const CprofTrack *track = cprof_point_track (question->trace, point);
  gboolean is_snapshot = point->kind <= CPROF_EVENT_SNAPSHOT_HEAP;
  const CprofPoint *before;

  cprof_details_add_fact (self, is_snapshot ? cprof_word_snapshot_kind (point->kind) : _ ("Value"),
                          cprof_word_value (point->kind, cprof_point_value (point)));
  cprof_details_add_fact (self, _ ("Time"), cprof_word_time (point->time_ns, 1000));
  if (track == NULL)
    return;
  cprof_details_add_fact (self, _ ("Thread"),
                          cprof_word_thread_and_id (track->catalog, point->thread));
  before = cprof_track_point_before (track, point->time_ns);
  if (!is_snapshot)
    add_series (self, question->summary, track);
  else if (before != NULL)
    {
      cprof_details_add_group (self, _ ("Since the Snapshot Before"), NULL, NULL);
      cprof_details_add_fact (
          self, _ ("Growth"),
          cprof_word_growth (cprof_point_value (point) - cprof_point_value (before)));
      cprof_details_add_duration (self, _ ("Length"), point->time_ns - before->time_ns);
      cprof_details_add_link (self, cprof_word_site (track->catalog, before->site),
                              cprof_text_bytes (before->bytes), cprof_selection_of_point (before));
    }
  if (is_snapshot)
    cprof_details_add_growers (self, question, before, progress);
}

static char *
dup_subtitle (const CprofSite *site)
{
  g_autofree char *location = cprof_word_location (site);
  g_autofree char *subsystem = site->subsystem != NULL ? cprof_word_text (site->subsystem) : NULL;
  g_autofree char *flags = cprof_word_flags (site);
  const char *parts[] = { location, subsystem, flags };
  GString *text = g_string_new (NULL);

  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++)
    if (parts[i] != NULL)
      g_string_append_printf (text, "%s%s", text->len > 0 ? " · " : "", parts[i]);
  return g_string_free (text, text->len == 0);
}

CprofDetails *
cprof_details_new (const CprofDetailsQuestion *question, const CprofProgress *progress)
{
  const CprofSelection *selection = &question->selection;
  CprofCatalog *catalog = cprof_trace_catalog (question->trace);
  CprofDetails *self = g_new0 (CprofDetails, 1);

  self->groups = g_array_new (FALSE, FALSE, sizeof (CprofDetailsGroup));
  g_array_set_clear_func (self->groups, clear_group);
  cprof_details_add_group (self, NULL, NULL, NULL);
  if (selection->kind == CPROF_SELECTION_NONE)
    cprof_details_describe_trace (self, question);
  else if (selection->kind == CPROF_SELECTION_BAR)
    cprof_details_describe_bar (self, question, progress);
  else if (selection->kind == CPROF_SELECTION_POINT)
    describe_point (self, question, progress);
  else if (question->summary != NULL && selection->event != CPROF_NONE)
    cprof_details_describe_function (self, question, selection->event, selection->site);
  else if (question->summary != NULL)
    describe_section (self, question, progress);
  drop_empty_group (self);

  if (self->title == NULL)
    self->title = cprof_word_site (catalog, selection->site);
  if (selection->site != CPROF_NONE)
    self->subtitle = dup_subtitle (cprof_catalog_site (catalog, selection->site));
  self->signature = cprof_word_signature (catalog, selection->site);
  return self;
}

void
cprof_details_free (CprofDetails *self)
{
  g_array_unref (self->groups);
  g_free (self->title);
  g_free (self->subtitle);
  g_free (self->signature);
  g_free (self->verdict);
  g_free (self);
}

char *
cprof_details_dup_text (const CprofDetails *self)
{
  const char *const heads[] = { self->title, self->subtitle, self->verdict };
  GString *text = g_string_new (NULL);

  for (size_t i = 0; i < G_N_ELEMENTS (heads); i++)
    if (heads[i] != NULL)
      g_string_append_printf (text, "%s\n", heads[i]);
  for (guint i = 0; i < self->groups->len; i++)
    {
      const CprofDetailsGroup *group = &g_array_index (self->groups, CprofDetailsGroup, i);

      if (group->title != NULL)
        g_string_append_printf (text, "%s\n", group->title);
      for (guint r = 0; r < group->rows->len; r++)
        {
          const CprofDetailsRow *row = &g_array_index (group->rows, CprofDetailsRow, r);

          g_string_append_printf (text, "%s: %s%s%s\n", row->label, row->value,
                                  row->beside != NULL ? ", " : "",
                                  row->beside != NULL ? row->beside : "");
          if (row->note != NULL)
            g_string_append_printf (text, "  %s\n", row->note);
        }
    }
  return g_string_free (text, FALSE);
}
