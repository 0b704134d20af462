/* Random chains of stack transforms on random traces, against a plain loop over each sample. */
#include "events/transform-sink.h"
#include "model.h"
#include "store/transform.h"

#define N_FUNCTIONS 6
#define N_OWN 3
#define MAX_DEPTH 8
#define N_SAMPLES 300

/* A frame is a function's number times ten, plus its line. */
typedef struct
{
  CprofEvent event;
  int frames[MAX_DEPTH];
  int depth;
} Sample;

/* A sink that writes down each event with a stack. */
typedef struct
{
  CprofSink sink;
  CprofCatalog *catalog;
  GPtrArray *lines;
} Listing;

static void
add_line (GPtrArray *lines, const Sample *sample)
{
  GString *line = g_string_new (NULL);

  g_string_printf (line, "%d %u %" G_GINT64_FORMAT " %g:", sample->event.kind, sample->event.thread,
                   sample->event.time_ns, sample->event.weight);
  for (int i = 0; i < sample->depth; i++)
    g_string_append_printf (line, " %d", sample->frames[i]);
  g_ptr_array_add (lines, g_string_free (line, FALSE));
}

static void
list_event (CprofSink *sink, const CprofEvent *event)
{
  Listing *self = (Listing *) sink;
  Sample sample = { *event };

  if (!(cprof_event_traits (event->kind) & CPROF_HAS_STACK))
    return;
  sample.depth = (int) cprof_catalog_stack (self->catalog, event->stack)->depth + 1;
  for (uint32_t number = event->stack; number != CPROF_NONE;)
    {
      const CprofStack *stack = cprof_catalog_stack (self->catalog, number);
      const CprofSite *site = cprof_catalog_site (self->catalog, stack->site);

      sample.frames[stack->depth] = (site->name[1] - '0') * 10 + (int) site->line;
      number = stack->parent;
    }
  add_line (self->lines, &sample);
}

static int
compare_lines (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* Empties @lines. */
static char *
take_text (GPtrArray *lines)
{
  char *text;

  g_ptr_array_sort (lines, compare_lines);
  g_ptr_array_add (lines, NULL);
  text = g_strjoinv ("\n", (char **) lines->pdata);
  g_ptr_array_set_size (lines, 0);
  return text;
}

static uint32_t
intern_frame (Model *model, int frame)
{
  g_autofree char *name = g_strdup_printf ("f%d(int)", frame / 10);
  CprofSite site = {
    .name = name,
    .module = frame / 10 < N_OWN ? "/usr/bin/program" : "/usr/lib/libz.so.1",
    .line = frame % 10,
    .flags = CPROF_SITE_FRAME,
  };

  return cprof_catalog_intern_site (model->catalog, &site);
}

static GArray *
add_samples (Model *model)
{
  GArray *samples = g_array_new (FALSE, FALSE, sizeof (Sample));

  cprof_catalog_intern_event (model->catalog, "faults", CPROF_UNIT_COUNT);
  for (int i = 0; i < N_SAMPLES; i++)
    {
      const ModelSection *near =
          &g_array_index (model->sections, ModelSection, i % model->sections->len);
      Sample sample = { cprof_sample_event (i * (model->end_ns / N_SAMPLES + 1), i + 1, CPROF_NONE,
                                            i % MODEL_N_THREADS, 0) };

      /* These need no order, so they can lie right on the edges of sections. */
      if (i % 4 == 0)
        sample.event = (CprofEvent){
          CPROF_EVENT_ALLOC,  near->thread,        i % 8 ? near->start_ns : near->end_ns,
          .site = CPROF_NONE, .stack = CPROF_NONE, .value = i
        };
      sample.depth = g_rand_int_range (model->rand, 1, MAX_DEPTH + 1);
      for (int k = 0; k < sample.depth; k++)
        {
          sample.frames[k] = g_rand_int_range (model->rand, 0, N_FUNCTIONS) * 10;
          sample.frames[k] += g_rand_int_range (model->rand, 1, 3);
          sample.event.stack = cprof_catalog_intern_stack (model->catalog, sample.event.stack,
                                                           intern_frame (model, sample.frames[k]));
        }
      cprof_sink_push (cprof_store_input (model->store), &sample.event);
      g_array_append_val (samples, sample);
    }
  return samples;
}

static gboolean
is_inside (const Model *model, const CprofEvent *event, uint32_t site)
{
  for (guint i = 0; i < model->sections->len; i++)
    {
      const ModelSection *section = &g_array_index (model->sections, ModelSection, i);

      if (section->site == site && section->thread == event->thread
          && section->start_ns <= event->time_ns && event->time_ns < section->end_ns)
        return TRUE;
    }
  return FALSE;
}

/* Returns whether the sample is kept. */
static gboolean
apply (const Model *model, const CprofTransform *step, Sample *sample)
{
  int named = step->argument[1] - '0', n = 0;
  gboolean hides =
      step->kind == CPROF_TRANSFORM_HIDE || step->kind == CPROF_TRANSFORM_HIDE_FUNCTION;
  Sample old = *sample;

  if (step->kind == CPROF_TRANSFORM_IN_SECTION)
    return is_inside (model, &sample->event, named);
  for (int i = 0; i < old.depth; i++)
    {
      int function = old.frames[i] / 10;

      for (int k = 0; k < n && step->kind == CPROF_TRANSFORM_FOLD_RECURSION; k++)
        if (sample->frames[k] / 10 == function)
          n = k;
      if ((step->kind != CPROF_TRANSFORM_OWN_CODE || function < N_OWN)
          && (!hides || function != named)
          && (step->kind != CPROF_TRANSFORM_FOCUS || function == named || n > 0))
        sample->frames[n++] = old.frames[i];
    }
  if (n == 0 && step->kind != CPROF_TRANSFORM_FOCUS)
    sample->frames[n++] = old.frames[hides ? 0 : old.depth - 1];
  sample->depth = n;
  return n > 0;
}

static CprofTransforms *
new_random_chain (GRand *rand)
{
  CprofTransforms *chain = cprof_transforms_new (NULL, FALSE);

  for (int n = g_rand_int_range (rand, 0, 4); n > 0; n--)
    {
      CprofTransformKind kind = g_rand_int_range (rand, 0, CPROF_N_TRANSFORM_KINDS);
      g_autofree char *name =
          g_strdup_printf ("%c%d%s", kind == CPROF_TRANSFORM_IN_SECTION ? 's' : 'f',
                           g_rand_int_range (rand, 0, MODEL_N_SITES),
                           kind == CPROF_TRANSFORM_HIDE_FUNCTION ? "(int)" : "");

      cprof_transforms_add (chain, kind, name);
    }
  return chain;
}

typedef struct
{
  CprofTrace *trace;
  const CprofTransforms *chain;
} Job;

static gpointer
transform_trace (gpointer data)
{
  const Job *job = data;

  return cprof_trace_transform (job->trace, job->chain, NULL, NULL, NULL);
}

/* The timeline's rows are as deep as the stacks that are left, and tracks keep their ids. */
static void
check_tracks (const CprofTrace *trace, const CprofTrace *result, const uint32_t *n_rows)
{
  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *old = cprof_trace_track (trace, i);
      const CprofTrack *new = cprof_trace_track_by_id (result, old->id);

      g_assert_cmpuint (new != NULL ? new->n_rows : 0, ==,
                        old->kind == CPROF_TRACK_SAMPLES ? n_rows[old->thread] : old->n_rows);
      g_assert_true (new == cprof_trace_thread_track (result, old->thread, old->kind));
    }
}

static void
check_seed (guint32 seed)
{
  g_autoptr (Model) model = cprof_model_new_random (seed, 40);
  g_autoptr (GArray) samples = add_samples (model);
  g_autoptr (CprofTransforms) chain = new_random_chain (model->rand);
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  Listing listing = { { NULL, list_event }, model->catalog, lines };
  Job job = { cprof_model_snapshot (model), chain };
  GThread *worker = g_thread_new ("transform", transform_trace, &job);
  g_autoptr (CprofTransformSink) sink =
      cprof_transform_sink_new (chain, model->catalog, model->catalog, &listing.sink);
  g_autoptr (CprofTrace) result = NULL;
  g_autofree char *expected = NULL;
  g_autofree char *streamed = NULL;
  g_autofree char *loaded = NULL;
  uint32_t n_rows[MODEL_N_THREADS] = { 0 };
  CprofSink *input = cprof_transform_sink_input (sink);
  CprofSink nowhere = { 0 };
  CprofTee edges_only;

  /* This thread is the reader's, and adds to the catalog while the worker runs. Samples come
   * before the sections, as in a recording. */
  for (guint i = 0; i < samples->len; i++)
    {
      intern_frame (model, 60 + (int) i % 40);
      cprof_sink_push (input, &g_array_index (samples, Sample, i).event);
    }
  cprof_tee_init (&edges_only, input, &nowhere)->event = NULL;
  cprof_trace_replay (job.trace, NULL, &edges_only.sink, NULL, NULL);
  g_assert_true (cprof_transform_sink_finish (sink, NULL));
  streamed = take_text (lines);

  result = g_thread_join (worker);
  listing.catalog = cprof_trace_catalog (result);
  cprof_trace_replay (result, NULL, &listing.sink, NULL, NULL);
  loaded = take_text (lines);

  for (guint i = 0; i < samples->len; i++)
    {
      Sample *sample = &g_array_index (samples, Sample, i);
      gboolean is_kept = TRUE;

      for (guint k = 0; is_kept && k < chain->steps->len; k++)
        is_kept = apply (model, &g_array_index (chain->steps, CprofTransform, k), sample);
      if (is_kept)
        add_line (lines, sample);
      if (is_kept && sample->event.kind == CPROF_EVENT_SAMPLE)
        n_rows[sample->event.thread] = MAX (n_rows[sample->event.thread], (uint32_t) sample->depth);
    }
  expected = take_text (lines);
  g_assert_cmpstr (streamed, ==, expected);
  g_assert_cmpstr (loaded, ==, expected);
  check_tracks (job.trace, result, n_rows);
}

static void
test_agree_with_brute_force (void)
{
  for (guint32 seed = 1; seed <= 100; seed++)
    check_seed (seed);
}

void
cprof_test_add_transforms (void)
{
  g_test_add_func ("/trace/transforms/agree-with-brute-force", test_agree_with_brute_force);
}
