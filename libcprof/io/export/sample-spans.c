/* Merges neighbouring samples into spans. */
#include "io/export/sample-spans.h"

#include "events/sample-extent.h"

#include <math.h>

/* How long one unit of weight is drawn where it is no time, and there are no times. */
#define UNTIMED_NS_PER_UNIT 1000
#define MAX_TIME_NS 0x1p62

typedef struct
{
  gpointer of_target;
  CprofExtentKind kind;
  double ns_per_unit;
  double untimed_ns; /* where the next sample without a time goes */
  int64_t placed_ns; /* the end of the last sample placed */
  int64_t drawn_ns;  /* and of the last one drawn */
  uint32_t drawn_stack;
  GArray *open; /* of uint32_t: the functions with open spans, from the root */
} Lane;

typedef struct
{
  Lane *lane;
  int64_t start_ns;
  int64_t end_ns;
  uint32_t stack;
} Placed;

struct CprofSampleSpans
{
  CprofExportJob *job;
  CprofTimelineTally *tally;
  const CprofSpanTarget *target;
  gpointer data;
  GHashTable *lane_of; /* by thread and event */
  GPtrArray *lanes;
  GArray *held; /* of Placed; NULL when each is drawn as it comes */
  gboolean has_untimed;
};

static void
free_lane (gpointer data)
{
  Lane *lane = data;

  g_array_unref (lane->open);
  g_free (lane);
}

CprofSampleSpans *
cprof_sample_spans_new (CprofExportJob *job, CprofTimelineTally *tally, gboolean reshapes,
                        const CprofSpanTarget *target, gpointer data)
{
  CprofSampleSpans *self = g_new (CprofSampleSpans, 1);

  *self = (CprofSampleSpans){
    .job = job,
    .tally = tally,
    .target = target,
    .data = data,
    .lane_of = g_hash_table_new (NULL, NULL),
    .lanes = g_ptr_array_new_with_free_func (free_lane),
  };
  if (reshapes && (job->options->drop_common_frames || job->options->stretch_ns > 0))
    self->held = g_array_new (FALSE, FALSE, sizeof (Placed));
  return self;
}

void
cprof_sample_spans_free (CprofSampleSpans *self)
{
  g_hash_table_unref (self->lane_of);
  g_ptr_array_unref (self->lanes);
  g_clear_pointer (&self->held, g_array_unref);
  g_free (self);
}

static Lane *
find_lane (CprofSampleSpans *self, const CprofEvent *sample)
{
  gpointer key = GSIZE_TO_POINTER ((gsize) sample->event << 32 | sample->thread);
  Lane *lane = g_hash_table_lookup (self->lane_of, key);
  const CprofSampledEvent *event;

  if (lane != NULL)
    return lane;
  event = cprof_catalog_event (self->job->catalog, sample->event);
  lane = g_new (Lane, 1);
  *lane = (Lane){
    .kind = cprof_extent_kind (event),
    .ns_per_unit = event->flags & CPROF_SAMPLED_TIME ? 1 : UNTIMED_NS_PER_UNIT,
    .placed_ns = CPROF_UNKNOWN,
    .drawn_stack = CPROF_NONE,
    .open = g_array_new (FALSE, FALSE, sizeof (uint32_t)),
  };
  if (self->target != NULL)
    lane->of_target = self->target->new_lane (self->data, sample->thread, sample->event);
  g_hash_table_insert (self->lane_of, key, lane);
  g_ptr_array_add (self->lanes, lane);
  return lane;
}

/* Ends the spans below @depth. */
static void
close_spans (CprofSampleSpans *self, Lane *lane, guint depth)
{
  CprofEdge edges[CPROF_TIMELINE_MAX_DEPTH];
  guint n_edges = lane->open->len - depth;

  if (n_edges == 0)
    return;
  for (guint i = 0; i < n_edges; i++)
    edges[i] = (CprofEdge){ .time_ns = lane->drawn_ns, .kind = CPROF_EDGE_END };
  self->target->edges (self->data, lane->of_target, edges, n_edges);
  g_array_set_size (lane->open, depth);
}

/* Draws a sample without the first @n_dropped frames of its stack. */
static void
draw (CprofSampleSpans *self, const Placed *sample, uint32_t n_dropped)
{
  CprofCatalog *catalog = self->job->catalog;
  Lane *lane = sample->lane;
  uint32_t depth = cprof_catalog_stack (catalog, sample->stack)->depth + 1 - n_dropped;
  CprofEdge begins[CPROF_TIMELINE_MAX_DEPTH];
  uint32_t functions[CPROF_TIMELINE_MAX_DEPTH];
  uint32_t n_shared = 0;

  self->tally->n_too_deep += depth > CPROF_TIMELINE_MAX_DEPTH;
  if (sample->start_ns > lane->drawn_ns)
    close_spans (self, lane, 0);
  else if (sample->stack == lane->drawn_stack)
    {
      lane->drawn_ns = sample->end_ns;
      return;
    }

  for (uint32_t stack = sample->stack, level = depth; level-- > 0;)
    {
      const CprofStack *entry = cprof_catalog_stack (catalog, stack);

      if (level < CPROF_TIMELINE_MAX_DEPTH)
        {
          begins[level] = (CprofEdge){ sample->start_ns, entry->site, CPROF_EDGE_BEGIN };
          functions[level] = cprof_catalog_site (catalog, entry->site)->function;
        }
      stack = entry->parent;
    }
  depth = MIN (depth, CPROF_TIMELINE_MAX_DEPTH);
  while (n_shared < depth && n_shared < lane->open->len
         && functions[n_shared] == g_array_index (lane->open, uint32_t, n_shared))
    n_shared++;

  close_spans (self, lane, n_shared);
  self->target->edges (self->data, lane->of_target, begins + n_shared, depth - n_shared);
  g_array_append_vals (lane->open, functions + n_shared, depth - n_shared);
  lane->drawn_ns = sample->end_ns;
  lane->drawn_stack = sample->stack;
}

int64_t
cprof_sample_spans_add (CprofSampleSpans *self, const CprofEvent *sample)
{
  const CprofFilter *filter = self->job->options->filter;
  Lane *lane = find_lane (self, sample);
  Placed placed = { .lane = lane, .stack = sample->stack };
  int64_t time_ns = sample->time_ns;

  if (time_ns == CPROF_UNKNOWN)
    {
      self->has_untimed = TRUE;
      placed.start_ns = time_ns = llround (lane->untimed_ns);
      lane->untimed_ns =
          fmin (lane->untimed_ns + fmax (sample->weight, 0) * lane->ns_per_unit, MAX_TIME_NS);
      placed.end_ns = llround (lane->untimed_ns);
    }
  else
    {
      cprof_sample_extent (lane->kind, sample, lane->placed_ns, &placed.start_ns, &placed.end_ns);
      lane->placed_ns = placed.end_ns;
      placed.start_ns = MAX (placed.start_ns, filter != NULL ? filter->from_ns : 0);
      if (filter != NULL)
        placed.end_ns = MIN (placed.end_ns, filter->to_ns);
      placed.end_ns = MAX (placed.end_ns, placed.start_ns);
    }

  if (lane->of_target == NULL)
    return time_ns;
  if (self->held != NULL)
    g_array_append_val (self->held, placed);
  else
    draw (self, &placed, 0);
  return time_ns;
}

/* The functions that a family of stacks starts with. */
typedef struct
{
  uint32_t n_shared;
  uint32_t functions[];
} Prefix;

/* A program's first thread and its others start in different places, so each entry point's stacks
 * make a family, and all other stacks make one more. */
static gpointer
family_key (const CprofSite *root)
{
  gboolean is_entry = g_str_equal (root->name, "_start") || g_str_equal (root->name, "thread_start")
                      || g_str_has_suffix (root->name, "clone")
                      || g_str_has_suffix (root->name, "clone3");

  return GUINT_TO_POINTER (is_entry ? root->function : CPROF_NONE);
}

/* Returns the prefix of @stack's family, narrowed to fit @stack, or NULL for a truncated stack. */
static Prefix *
join_family (CprofCatalog *catalog, GHashTable *families, uint32_t stack)
{
  uint32_t n_callers = cprof_catalog_stack (catalog, stack)->depth;
  g_autofree Prefix *own = g_malloc (sizeof (Prefix) + (n_callers + 1) * sizeof (uint32_t));
  const CprofSite *site;
  Prefix *family;
  uint32_t n_shared = 0;

  do
    {
      const CprofStack *entry = cprof_catalog_stack (catalog, stack);

      site = cprof_catalog_site (catalog, entry->site);
      own->functions[entry->depth] = site->function;
      stack = entry->parent;
    }
  while (stack != CPROF_NONE);
  if (site->flags & CPROF_SITE_TRUNCATED)
    return NULL;

  /* The innermost frame never counts, so every sample keeps a span. */
  own->n_shared = n_callers;
  family = g_hash_table_lookup (families, family_key (site));
  if (family == NULL)
    {
      g_hash_table_insert (families, family_key (site), own);
      return g_steal_pointer (&own);
    }
  while (n_shared < MIN (n_callers, family->n_shared)
         && own->functions[n_shared] == family->functions[n_shared])
    n_shared++;
  family->n_shared = n_shared;
  return family;
}

static gboolean
draw_held (CprofSampleSpans *self, GError **error)
{
  const CprofExportOptions *options = self->job->options;
  g_autoptr (GHashTable) families = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autofree Prefix **prefix_of = g_new0 (Prefix *, cprof_catalog_n_stacks (self->job->catalog));
  int64_t first_ns = INT64_MAX, last_ns = 0;

  for (guint i = 0; i < self->held->len; i++)
    {
      const Placed *sample = &g_array_index (self->held, Placed, i);

      first_ns = MIN (first_ns, sample->start_ns);
      last_ns = MAX (last_ns, sample->end_ns);
      if (options->drop_common_frames && prefix_of[sample->stack] == NULL)
        prefix_of[sample->stack] = join_family (self->job->catalog, families, sample->stack);
    }

  for (guint i = 0; i < self->held->len; i++)
    {
      Placed sample = g_array_index (self->held, Placed, i);
      const Prefix *prefix = prefix_of[sample.stack];

      if (options->stretch_ns > 0 && last_ns > first_ns)
        {
          __int128 wall_ns = MIN (options->stretch_ns, INT64_MAX - first_ns);
          int64_t length_ns = last_ns - first_ns;

          sample.start_ns = first_ns + (sample.start_ns - first_ns) * wall_ns / length_ns;
          sample.end_ns = first_ns + (sample.end_ns - first_ns) * wall_ns / length_ns;
        }
      draw (self, &sample, prefix != NULL ? prefix->n_shared : 0);
      if (i % 4096 == 0 && !cprof_export_goes_on (self->job, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
cprof_sample_spans_finish (CprofSampleSpans *self, GError **error)
{
  gboolean is_stretched = self->held != NULL && self->job->options->stretch_ns > 0;

  if (self->held != NULL && !draw_held (self, error))
    return FALSE;
  for (guint i = 0; i < self->lanes->len; i++)
    close_spans (self, self->lanes->pdata[i], 0);
  if (self->has_untimed && !is_stretched)
    cprof_export_warn (self->job, "the samples have no times, so the timeline lays them end to "
                                  "end, with a microsecond for each count");
  return TRUE;
}
