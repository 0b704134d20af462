/* Makes traces for tests, at random or from short scripts. */
#include "model.h"

Model *
cprof_model_new (guint32 seed)
{
  Model *model = g_new0 (Model, 1);

  model->catalog = cprof_catalog_new ();
  model->store = cprof_store_new (model->catalog);
  model->rand = g_rand_new_with_seed (seed);
  model->sections = g_array_new (FALSE, FALSE, sizeof (ModelSection));
  model->waits = g_array_new (FALSE, FALSE, sizeof (CprofEvent));
  cprof_catalog_add_process (model->catalog, 100);
  for (int i = 0; i < MODEL_N_THREADS; i++)
    cprof_catalog_add_thread (model->catalog, 0, 100 + i);
  for (int i = 0; i < MODEL_N_SITES; i++)
    {
      g_autofree char *name = g_strdup_printf ("s%d", i);

      cprof_catalog_intern_site (model->catalog, &(CprofSite){ .name = name });
    }
  return model;
}

/* Mostly short, often nothing, rarely very long. */
static int64_t
random_step_ns (GRand *rand)
{
  int kind = g_rand_int_range (rand, 0, 1000);

  return kind < 300 ? 0 : g_rand_int_range (rand, 1, kind < 997 ? 20 : 20000);
}

static void
add_waits (Model *model, uint32_t thread, int n_waits)
{
  CprofEvent wait = { CPROF_EVENT_WAIT, thread };

  for (int i = 0; i < n_waits; i++)
    {
      wait.time_ns += wait.length_ns + 5 * random_step_ns (model->rand);
      wait.length_ns = 5 * random_step_ns (model->rand);
      wait.flags = g_rand_boolean (model->rand) ? CPROF_WAS_PREEMPTED : 0;
      g_array_append_val (model->waits, wait);
      cprof_sink_push (cprof_store_input (model->store), &wait);
    }
}

static void
add_sections (Model *model, uint32_t thread, int n_sections)
{
  CprofSink *sink = cprof_store_input (model->store);
  int64_t time_ns = 0;
  uint32_t depth = 0;
  int open = -1;

  while (n_sections > 0 || open >= 0)
    {
      CprofEdge edge = { time_ns += random_step_ns (model->rand), 0, CPROF_EDGE_BEGIN };

      if (n_sections > 0 && (open < 0 || (depth < 6 && g_rand_boolean (model->rand))))
        {
          ModelSection section = {
            .start_ns = time_ns,
            .site = (uint32_t) g_rand_int_range (model->rand, 0, MODEL_N_SITES),
            .thread = thread,
            .depth = depth++,
            .parent = open,
            .rgb =
                g_rand_int_range (model->rand, 0, 8) == 0 ? (uint32_t) n_sections : CPROF_NO_COLOR,
          };

          open = (int) model->sections->len;
          g_array_append_val (model->sections, section);
          edge.site = section.site;
          cprof_sink_push_edges (sink, thread, &edge, 1);
          if (section.rgb != CPROF_NO_COLOR)
            cprof_sink_push_note (sink, thread, &(CprofNote){ NULL, section.rgb });
          n_sections--;
        }
      else
        {
          ModelSection *section = &g_array_index (model->sections, ModelSection, open);

          section->end_ns = time_ns;
          section->is_finished = g_rand_int_range (model->rand, 0, 20) > 0;
          edge.kind = section->is_finished ? CPROF_EDGE_END : CPROF_EDGE_END_UNFINISHED;
          cprof_sink_push_edges (sink, thread, &edge, 1);
          open = section->parent;
          depth--;
        }
    }
  model->end_ns = MAX (model->end_ns, time_ns);
}

Model *
cprof_model_new_random (guint32 seed, int n_sections)
{
  Model *model = cprof_model_new (seed);

  cprof_catalog_info (model->catalog)->has_waits = TRUE;
  for (uint32_t thread = 0; thread < MODEL_N_THREADS; thread++)
    {
      add_waits (model, thread, n_sections / 10);
      add_sections (model, thread, n_sections);
    }
  cprof_model_snapshot (model);
  return model;
}

void
cprof_model_free (Model *model)
{
  g_clear_pointer (&model->trace, cprof_trace_unref);
  cprof_store_unref (model->store);
  cprof_catalog_unref (model->catalog);
  g_rand_free (model->rand);
  g_array_unref (model->sections);
  g_array_unref (model->waits);
  g_free (model);
}

CprofTrace *
cprof_model_snapshot (Model *model)
{
  g_clear_pointer (&model->trace, cprof_trace_unref);
  return model->trace = cprof_store_snapshot (model->store);
}

void
cprof_model_push_edges (Model *model, uint32_t thread, const char *script)
{
  g_auto (GStrv) words = g_strsplit (script, " ", -1);

  for (char **word = words; *word != NULL; word++)
    {
      char *sign = strpbrk (*word, "+-?");
      CprofEdge edge = { g_ascii_strtoll (sign + 1, NULL, 10) };

      edge.kind = *sign == '+'   ? CPROF_EDGE_BEGIN
                  : *sign == '-' ? CPROF_EDGE_END
                                 : CPROF_EDGE_END_UNFINISHED;
      *sign = '\0';
      if (edge.kind == CPROF_EDGE_BEGIN)
        edge.site = cprof_catalog_intern_site (model->catalog, &(CprofSite){ .name = *word });
      cprof_sink_push_edges (cprof_store_input (model->store), thread, &edge, 1);
    }
}

void
cprof_model_push_sample (Model *model, int64_t time_ns, double weight, const char *stack)
{
  g_auto (GStrv) frames = g_strsplit (stack, ";", -1);
  CprofEvent sample = cprof_sample_event (time_ns, weight, CPROF_NONE, 0, 0);

  sample.event = cprof_catalog_intern_event (model->catalog, "cpu-clock", CPROF_UNIT_NS);
  for (char **frame = frames; *frame != NULL; frame++)
    {
      CprofSite site = { .name = *frame, .file = "a.c", .flags = CPROF_SITE_FRAME };
      char *colon = strchr (*frame, ':');

      if (colon != NULL)
        {
          *colon = '\0';
          site.line = (uint32_t) g_ascii_strtoull (colon + 1, NULL, 10);
        }
      sample.stack = cprof_catalog_intern_stack (model->catalog, sample.stack,
                                                 cprof_catalog_intern_site (model->catalog, &site));
    }
  cprof_sink_push (cprof_store_input (model->store), &sample);
}

uint32_t
cprof_model_site (Model *model, const char *name)
{
  for (uint32_t i = 0; i < cprof_catalog_n_sites (model->catalog); i++)
    if (g_str_equal (cprof_catalog_site (model->catalog, i)->name, name))
      return i;
  g_assert_not_reached ();
}
