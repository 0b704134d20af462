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
  GArray *held;       /* of Placed; NULL when each is drawn as it comes */
  GArray *cut_stacks; /* of uint32_t, by stack: what is drawn of a deep one, plus 1; or 0 */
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
    .cut_stacks = g_array_new (FALSE, TRUE, sizeof (uint32_t)),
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
  g_array_unref (self->cut_stacks);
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

/* Returns the outermost @n_frames of @stack. Each frame past them is walked once in the whole
 * export, so @n_frames must be the same for all stacks of one root. */
static uint32_t
cut_stack (CprofSampleSpans *self, uint32_t stack, uint32_t n_frames)
{
  CprofCatalog *catalog = self->job->catalog;
  uint32_t *cuts, known = stack, kept;

  if (cprof_catalog_stack (catalog, stack)->depth < n_frames)
    return stack;
  if (stack >= self->cut_stacks->len)
    g_array_set_size (self->cut_stacks, stack + 1);
  cuts = (uint32_t *) self->cut_stacks->data;

  while (cuts[known] == 0 && cprof_catalog_stack (catalog, known)->depth >= n_frames)
    known = cprof_catalog_stack (catalog, known)->parent;
  kept = cuts[known] != 0 ? cuts[known] - 1 : known;
  for (; stack != known; stack = cprof_catalog_stack (catalog, stack)->parent)
    cuts[stack] = kept + 1;
  return kept;
}

/* Draws a sample without the first @n_dropped frames of its stack. */
static void
draw (CprofSampleSpans *self, const Placed *sample, uint32_t n_dropped)
{
  CprofCatalog *catalog = self->job->catalog;
  Lane *lane = sample->lane;
  uint32_t kept = cut_stack (self, sample->stack, n_dropped + CPROF_TIMELINE_MAX_DEPTH);
  uint32_t depth = cprof_catalog_stack (catalog, kept)->depth + 1 - n_dropped;
  CprofEdge begins[CPROF_TIMELINE_MAX_DEPTH];
  uint32_t functions[CPROF_TIMELINE_MAX_DEPTH];
  uint32_t n_shared = 0;

  self->tally->n_too_deep += kept != sample->stack;
  if (sample->start_ns > lane->drawn_ns)
    close_spans (self, lane, 0);
  else if (kept == lane->drawn_stack)
    {
      lane->drawn_ns = sample->end_ns;
      return;
    }

  for (uint32_t stack = kept, level = depth; level-- > 0;)
    {
      const CprofStack *entry = cprof_catalog_stack (catalog, stack);

      begins[level] = (CprofEdge){ sample->start_ns, entry->site, CPROF_EDGE_BEGIN };
      functions[level] = cprof_catalog_site (catalog, entry->site)->function;
      stack = entry->parent;
    }
  while (n_shared < depth && n_shared < lane->open->len
         && functions[n_shared] == g_array_index (lane->open, uint32_t, n_shared))
    n_shared++;

  close_spans (self, lane, n_shared);
  self->target->edges (self->data, lane->of_target, begins + n_shared, depth - n_shared);
  g_array_append_vals (lane->open, functions + n_shared, depth - n_shared);
  lane->drawn_ns = sample->end_ns;
  lane->drawn_stack = kept;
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

/* Stacks that lose the same first frames. */
typedef struct
{
  GArray *model;     /* of uint32_t: the functions of its first sample, from the root; or NULL */
  uint32_t n_shared; /* by all its samples */
} Family;

/* What is known of one stack. */
typedef struct
{
  Family *family;     /* NULL for a truncated stack */
  uint32_t n_matched; /* how many frames from the root are as in the model */
} Member;

static void
free_family (gpointer family)
{
  g_clear_pointer (&((Family *) family)->model, g_array_unref);
  g_free (family);
}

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

static Family *
find_family (GHashTable *families, const CprofSite *root)
{
  Family *family;

  if (root->flags & CPROF_SITE_TRUNCATED)
    return NULL;
  family = g_hash_table_lookup (families, family_key (root));
  if (family == NULL)
    g_hash_table_insert (families, family_key (root), family = g_new0 (Family, 1));
  return family;
}

static void
set_model (CprofCatalog *catalog, Family *family, uint32_t stack)
{
  family->n_shared = cprof_catalog_stack (catalog, stack)->depth + 1;
  family->model = g_array_new (FALSE, FALSE, sizeof (uint32_t));
  g_array_set_size (family->model, family->n_shared);
  for (const CprofStack *entry; stack != CPROF_NONE; stack = entry->parent)
    {
      entry = cprof_catalog_stack (catalog, stack);
      g_array_index (family->model, uint32_t, entry->depth) =
          cprof_catalog_site (catalog, entry->site)->function;
    }
}

/* Each stack takes what is known of its callers' stack, which comes before it. */
static void
match_models (CprofCatalog *catalog, Member *members, uint32_t n_stacks)
{
  for (uint32_t i = 0; i < n_stacks; i++)
    {
      const CprofStack *stack = cprof_catalog_stack (catalog, i);
      const GArray *model = members[i].family != NULL ? members[i].family->model : NULL;
      uint32_t n = stack->parent != CPROF_NONE ? members[stack->parent].n_matched : 0;

      members[i].n_matched = n
                             + (model != NULL && n == stack->depth && n < model->len
                                && g_array_index (model, uint32_t, n)
                                       == cprof_catalog_site (catalog, stack->site)->function);
    }
}

/* Fills @families for the held samples, and returns a Member for each stack. */
static Member *
find_common_frames (CprofSampleSpans *self, GHashTable *families)
{
  CprofCatalog *catalog = self->job->catalog;
  uint32_t n_stacks = cprof_catalog_n_stacks (catalog);
  Member *members = g_new0 (Member, n_stacks);

  for (uint32_t i = 0; i < n_stacks; i++)
    {
      const CprofStack *stack = cprof_catalog_stack (catalog, i);

      members[i].family = stack->parent != CPROF_NONE
                              ? members[stack->parent].family
                              : find_family (families, cprof_catalog_site (catalog, stack->site));
    }
  for (guint i = 0; i < self->held->len; i++)
    {
      uint32_t stack = g_array_index (self->held, Placed, i).stack;

      if (members[stack].family != NULL && members[stack].family->model == NULL)
        set_model (catalog, members[stack].family, stack);
    }
  match_models (catalog, members, n_stacks);

  for (guint i = 0; i < self->held->len; i++)
    {
      uint32_t stack = g_array_index (self->held, Placed, i).stack;
      /* The innermost frame never counts, so every sample keeps a span. */
      uint32_t n_shared =
          MIN (members[stack].n_matched, cprof_catalog_stack (catalog, stack)->depth);
      Family *family = members[stack].family;

      if (family != NULL)
        family->n_shared = MIN (family->n_shared, n_shared);
    }
  return members;
}

static gboolean
draw_held (CprofSampleSpans *self, GError **error)
{
  const CprofExportOptions *options = self->job->options;
  g_autoptr (GHashTable) families = g_hash_table_new_full (NULL, NULL, NULL, free_family);
  g_autofree Member *members =
      options->drop_common_frames ? find_common_frames (self, families) : NULL;
  int64_t first_ns = INT64_MAX, last_ns = 0;

  for (guint i = 0; i < self->held->len; i++)
    {
      const Placed *sample = &g_array_index (self->held, Placed, i);

      first_ns = MIN (first_ns, sample->start_ns);
      last_ns = MAX (last_ns, sample->end_ns);
    }

  for (guint i = 0; i < self->held->len; i++)
    {
      Placed sample = g_array_index (self->held, Placed, i);
      const Family *family = members != NULL ? members[sample.stack].family : NULL;

      if (options->stretch_ns > 0 && last_ns > first_ns)
        {
          __int128 wall_ns = MIN (options->stretch_ns, INT64_MAX - first_ns);
          int64_t length_ns = last_ns - first_ns;

          sample.start_ns = first_ns + (sample.start_ns - first_ns) * wall_ns / length_ns;
          sample.end_ns = first_ns + (sample.end_ns - first_ns) * wall_ns / length_ns;
        }
      draw (self, &sample, family != NULL ? family->n_shared : 0);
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
