/* The table model and its renderers, on tables made for the purpose. */
#include "analysis/tables/cells.h"
#include "analysis/tables/render.h"
#include "model.h"
#include "support/support.h"

typedef struct
{
  const char *name;
  int64_t ns;
} Row;

static GArray *rows;

static void
fill (CprofTable *table)
{
  table->rows = g_array_ref (rows);
}

static void
fill_inner (CprofTable *table)
{
  const Row *parent = table->scope.parent;

  table->rows = g_array_new (FALSE, FALSE, sizeof (Row));
  if (parent->ns != CPROF_UNKNOWN)
    g_array_append_vals (table->rows, &(Row){ "half", parent->ns / 2 }, 1);
}

static CprofCell
get_child (const CprofTable *table, const void *name)
{
  return (CprofCell){ TRUE, .depth = 1, .text = *(const char *const *) name };
}

static const CprofTableColumn inner_columns[] = {
  { "ns", "Time", CPROF_COLUMN_DURATION, offsetof (Row, ns) },
  { "name", "Name", CPROF_COLUMN_NAME, offsetof (Row, name), get_child },
  { NULL },
};
static const CprofTableClass inner = { "inner", NULL, inner_columns, fill_inner };

static const CprofTableColumn columns[] = {
  { "time.ns", "Time", CPROF_COLUMN_DURATION, offsetof (Row, ns) },
  { "time.count", "Count", CPROF_COLUMN_COUNT, offsetof (Row, ns), NULL, CPROF_COLUMN_MINOR },
  { "name", "Name", CPROF_COLUMN_NAME, offsetof (Row, name) },
  { "parts", "Parts", CPROF_COLUMN_TABLE, .nested = &inner },
  { NULL },
};
static const CprofTableClass outer = { "outer", NULL, columns, fill };

static CprofTable *
new_table (const Row *first, guint n_rows)
{
  g_autoptr (GArray) array = g_array_new (FALSE, FALSE, sizeof (Row));

  rows = g_array_append_vals (array, first, n_rows);
  return cprof_table_new (&outer, &(CprofTableScope){ 0 });
}

static gboolean
append (const char *bytes, size_t length, gboolean is_last, gpointer text, GError **error)
{
  g_string_append_len (text, bytes, (gssize) length);
  return TRUE;
}

static void
test_forms (void)
{
  static const Row given[] = { { "a|`b`\n", 3000 }, { NULL, CPROF_UNKNOWN }, { "c", 2 } };
  g_autoptr (CprofTable) table = new_table (given, G_N_ELEMENTS (given));
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (CprofOutput) output = cprof_output_new (append, text, NULL);

  cprof_table_write_text (table, &(CprofTextPage){ output, 2 });
  cprof_table_write_markdown (table, 1, output);
  cprof_table_write_json (table, NULL, &(CprofJson){ output, TRUE });
  cprof_output_flush (output);
  g_assert_cmpstr (text->str, ==,
                   "     Time  Count  Name\n"
                   "  3.00 µs  3,000  a|`b`\\n\n"
                   "    Parts:\n"
                   "         Time  Name\n"
                   "      1.50 µs    half\n"
                   "        -      -\n"
                   "  … and 1 more; --limit 0 shows all\n"
                   "| Time | Count | Name |\n|--:|--:|---|\n"
                   "| 3.00 µs | 3,000 | `` a\\|`b`\\n `` |\n\n… and 2 more\n"
                   "[{\"time\":{\"ns\":3000,\"count\":3000},\"name\":\"a|`b`\\n\","
                   "\"parts\":[{\"ns\":1500,\"name\":\"half\"}]},"
                   "{\"time\":{\"ns\":null,\"count\":null},\"name\":null,\"parts\":[]},"
                   "{\"time\":{\"ns\":2,\"count\":2},\"name\":\"c\","
                   "\"parts\":[{\"ns\":1,\"name\":\"half\"}]}]\n");
}

static void
test_fits (void)
{
  g_autofree char *middle = g_strnfill (5000, 'x');
  g_autofree char *name = g_strconcat ("A漢字", middle, "漢字Z", NULL);
  g_autoptr (CprofTable) table = new_table (&(Row){ name, 1234567 }, 1);

  for (int width = 24; width < 100; width++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autoptr (CprofOutput) output = cprof_output_new (append, text, NULL);
      int used = 0;

      cprof_table_write_text (table, &(CprofTextPage){ output, 1, width });
      cprof_output_flush (output);
      for (const char *p = text->str; *p != '\0'; p = g_utf8_next_char (p))
        {
          used = *p == '\n' ? 0 : used + 1 + g_unichar_iswide (g_utf8_get_char (p));
          g_assert_cmpint (used, <=, width);
        }
      g_assert_true (g_regex_match_simple ("1.23 ms .* A漢字x*…x*漢字Z\n", text->str, 0, 0));
      g_assert_cmpint (strstr (text->str, "1,234,567") != NULL, ==, width >= 46);
    }
}

/* Whether @a may come before @b. */
static gboolean
is_ordered (const CprofCell *a, const CprofCell *b, int direction)
{
  if (!a->has_value || !b->has_value)
    return !b->has_value;
  return direction * (a->text != NULL ? g_ascii_strcasecmp (a->text, b->text) : a->whole - b->whole)
         <= 0;
}

static void
test_sorts (void)
{
  static const char *const names[] = { NULL, "", "a", "B", "a long name", "A long name too" };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (CprofTable) table = NULL;
  Row given[300];

  for (size_t i = 0; i < G_N_ELEMENTS (given); i++)
    given[i] = (Row){ names[g_rand_int_range (random, 0, G_N_ELEMENTS (names))],
                      g_rand_int_range (random, -9, 9) ?: CPROF_UNKNOWN };
  table = new_table (given, G_N_ELEMENTS (given));
  for (const CprofTableColumn *column = columns; column->nested == NULL; column++)
    for (int direction = -1; direction <= 1; direction += 2)
      {
        cprof_table_sort (table, column, direction < 0);
        for (guint row = 1; row < G_N_ELEMENTS (given); row++)
          {
            CprofCell a = cprof_table_cell (table, row - 1, column);
            CprofCell b = cprof_table_cell (table, row, column);

            g_assert_true (is_ordered (&a, &b, direction));
          }
      }
}

static void
assert_cell (const CprofTable *table, guint row, const char *key, double expected)
{
  g_assert_cmpfloat (
      cprof_table_cell (table, row, cprof_table_class_find (table->klass, key)).number, ==,
      expected);
}

static void
assert_times (CprofSummary *summary, const CprofFilter *filter, const char *expected)
{
  CprofTableScope scope = cprof_table_scope (summary, filter);
  g_autoptr (CprofTable) table = cprof_table_new (&cprof_threads_table, &scope);
  CprofTimes times = cprof_threads_table_sum (table);
  g_autofree char *text = cprof_times_describe (&times);

  g_assert_cmpstr (text, ==, expected);
}

/* The thread is blocked in one function, then preempted in another. */
static void
test_blocked_and_preempted (void)
{
  g_autoptr (Model) model = cprof_model_new (0);
  CprofCatalog *catalog = model->catalog;
  uint32_t event = cprof_catalog_intern_event (catalog, "off-cpu", CPROF_UNIT_NS);
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  CprofSink *sink = cprof_summarizer_input (summarizer);
  g_autoptr (CprofSummary) summary = NULL;
  g_autoptr (CprofTable) table = NULL;

  cprof_catalog_info (catalog)->has_waits = TRUE;
  cprof_catalog_set_thread_life (catalog, 0, 0, 900, 600, CPROF_UNKNOWN);
  for (int i = 0; i < 2; i++)
    {
      CprofSite site = { .name = i == 0 ? "lock" : "unlock", .flags = CPROF_SITE_FRAME };
      uint32_t stack = cprof_catalog_intern_stack (catalog, CPROF_NONE,
                                                   cprof_catalog_intern_site (catalog, &site));
      int64_t start_ns = 100 + 300 * i, length_ns = 100 + 100 * i;

      cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_SAMPLE, 0, start_ns, .stack = stack,
                                            .event = event, .weight = length_ns });
      cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_WAIT, 0, start_ns, length_ns,
                                            .flags = i == 1 ? CPROF_WAS_PREEMPTED : 0 });
    }
  summary = cprof_summarizer_snapshot (summarizer);
  table = cprof_table_new (&cprof_waits_table, &(CprofTableScope){ summary });
  g_assert_cmpuint (cprof_table_n_rows (table), ==, 1);
  assert_cell (table, 0, "blocked_ns", 100);
  cprof_table_free (table);
  table = cprof_table_new (&cprof_preemptions_table, &(CprofTableScope){ summary });
  g_assert_cmpuint (cprof_table_n_rows (table), ==, 1);
  assert_cell (table, 0, "preempted_ns", 200);
  assert_times (summary, NULL, "900 ns wall, 600 ns CPU, 100 ns blocked, 200 ns preempted");
  assert_times (summary, &(CprofFilter){ 100, 600 },
                "500 ns wall, 200 ns CPU, 100 ns blocked, 200 ns preempted");
}

/* Where perf is refused, a program that only sleeps leaves nothing but its life. */
static void
test_life_alone (void)
{
  g_autoptr (Model) model = cprof_model_new (0);
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (model->catalog, 0);
  g_autoptr (CprofSummary) summary = cprof_summarizer_snapshot (summarizer);

  cprof_catalog_info (model->catalog)->has_waits = FALSE;
  cprof_catalog_set_thread_life (model->catalog, 1, 100, 1000, 5, CPROF_UNKNOWN);
  assert_times (summary, NULL, "900 ns wall, 5 ns CPU, 895 ns waiting");
}

/* There, threads that are too short to be found leave nothing but the unsampled time. */
static void
test_unseen_threads (void)
{
  g_autoptr (Model) model = cprof_model_new (0);
  CprofCatalog *catalog = model->catalog;
  uint32_t event = cprof_catalog_intern_event (catalog, "cpu-clock", CPROF_UNIT_NS);
  CprofSite site = { .name = "main", .flags = CPROF_SITE_FRAME };
  uint32_t stack =
      cprof_catalog_intern_stack (catalog, CPROF_NONE, cprof_catalog_intern_site (catalog, &site));
  CprofEvent sample = cprof_sample_event (500, 100, stack, 0, event);
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  g_autoptr (CprofSummary) summary = NULL;

  cprof_catalog_info (catalog)->has_waits = FALSE;
  cprof_catalog_set_thread_life (catalog, 0, 100, 1000, 100, CPROF_UNKNOWN);
  cprof_catalog_event (catalog, event)->unsampled_ns = 600;
  cprof_sink_push (cprof_summarizer_input (summarizer), &sample);
  summary = cprof_summarizer_snapshot (summarizer);
  assert_times (summary, NULL, "900 ns wall, 700 ns CPU, 800 ns waiting");
}

void
cprof_test_add_tables (void)
{
  g_test_add_func ("/tables/one-declaration-gives-every-form", test_forms);
  g_test_add_func ("/tables/text-fits-any-width", test_fits);
  g_test_add_func ("/tables/preemption-is-not-blocking", test_blocked_and_preempted);
  g_test_add_func ("/tables/a-life-without-events-is-waiting", test_life_alone);
  g_test_add_func ("/tables/unseen-threads-count-as-cpu-time", test_unseen_threads);
  g_test_add_func ("/tables/sorts-with-empty-cells-last", test_sorts);
}
