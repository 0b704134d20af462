/* What the tests of comparisons share, and their main(). */
#include "diff/runs.h"

#include "load/reader.h"

static void
add_section (GString *json, const char *name, int64_t start_ns, int64_t end_ns)
{
  g_string_append_printf (json,
                          "{\"ph\":\"X\",\"name\":\"%s\",\"ts\":%" G_GINT64_FORMAT
                          "e-3,\"dur\":%" G_GINT64_FORMAT "e-3},\n",
                          name, start_ns, end_ns - start_ns);
}

static void
add_step (GString *json, const char *name, int64_t *now_ns, double length_us)
{
  int64_t start_ns = *now_ns;

  *now_ns += (int64_t) (length_us * 1000);
  if (length_us > 0)
    add_section (json, name, start_ns, *now_ns);
}

const char *
cprof_runs_write_game (const char *name, CprofGame game)
{
  g_autoptr (GString) json = g_string_new ("[");
  int64_t now_ns = 0;

  add_step (json, "load", &now_ns, 5000);
  for (int i = 0; i < game.n_frames; i++)
    {
      int64_t start_ns = now_ns;

      add_step (json, "physics", &now_ns, game.physics_us);
      for (int k = 0; k <= game.n_extra_draws; k++)
        add_step (json, "draw", &now_ns, game.draw_us);
      add_step (json, "audio", &now_ns, game.audio_us);
      add_section (json, "frame", start_ns, now_ns);
    }
  add_section (json, "main", 0, now_ns);
  return cprof_test_write (name, json->str, -1);
}

const char *
cprof_runs_write_samples (const char *name, const char *event, int rate_hz, const char *stacks)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_auto (GStrv) lines = g_strsplit (stacks, "\n", -1);

  for (char **line = lines; *line != NULL; line++)
    {
      g_auto (GStrv) words = g_strsplit_set (*line, "; ", -1);
      guint n_frames = g_strv_length (words) - 1;
      int64_t n_samples = g_ascii_strtoll (words[n_frames], NULL, 10) * rate_hz / 1000;

      for (int64_t i = 0; i < n_samples; i++)
        {
          g_string_append_printf (text, "app 1 1.0: %d %s:\n", 1000000000 / rate_hz, event);
          /* As after a rebuild, each file has its own module and addresses. */
          for (guint k = n_frames; k-- > 0;)
            g_string_append_printf (text, "\t%x %s+0x%x (/bin/%s%u)\n", g_str_hash (name) + k,
                                    words[k], rate_hz, name, k);
        }
    }
  return cprof_test_write (name, text->str, -1);
}

CprofSummary *
cprof_runs_read (const char *path)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, CPROF_SUMMARY_PATHS);
  g_autoptr (GError) error = NULL;

  cprof_read (path, catalog, cprof_summarizer_input (summarizer), NULL, &error);
  g_assert_no_error (error);
  return cprof_summarizer_snapshot (summarizer);
}

const CprofDiffRow *
cprof_runs_row (const CprofDiff *diff, const char *name)
{
  const GArray *rows = g_array_index (diff->tables, CprofDiffTable, 0).rows;

  for (guint i = 0; i < rows->len; i++)
    if (cprof_diff_row_is_called (&g_array_index (rows, CprofDiffRow, i), name))
      return &g_array_index (rows, CprofDiffRow, i);
  g_error ("no row is called %s", name);
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_add_table_tests ();
  cprof_add_command_tests ();
  cprof_add_gate_tests ();
  return g_test_run ();
}
