/* What the tables, the details and the legend say. */
#include "chart-traces.h"

#include "common/wording.h"
#include "details/details.h"
#include "support/support.h"
#include "tables/rows.h"

/* Takes @text. */
static void
assert_text (char *text, const char *expected)
{
  g_assert_cmpstr (text, ==, expected);
  g_free (text);
}

static void
test_wording (void)
{
  g_autofree char *long_name = g_strnfill (100000, 'x');
  g_autofree char *cut = cprof_word_text (long_name);

  assert_text (cprof_word_time (INT64_C (604799123456789), 1), "604799.123456789 s");
  assert_text (cprof_word_time (1500000, 500000), "1.5 ms");
  assert_text (cprof_word_time (2000000000, 1000000000), "2 s");
  assert_text (cprof_word_count (1234567), "1\u202f234\u202f567");
  assert_text (cprof_word_share (1, 1e6), "<0.1%");
  assert_text (cprof_word_share (0, 0), "0.0%");
  assert_text (cprof_word_growth (-2048), "−2.00 KiB");
  assert_text (cprof_word_text ("a\nb"), "a\\nb");
  g_assert_cmpuint (strlen (cut), <, 1000);
}

/* The cells of the column @key, sorted by the column @order, which falls after a "-". */
static char *
dup_column (CprofDocument *document, const CprofTableClass *klass, const char *order,
            const char *key)
{
  g_autoptr (CprofTable) table =
      cprof_table_new (klass, &(CprofTableScope){ cprof_document_get_summary (document) });
  const CprofTableColumn *column = cprof_table_class_find (klass, key);
  GString *text = g_string_new (NULL);

  cprof_table_sort (table, cprof_table_class_find (klass, order + (*order == '-')), *order == '-');
  for (guint row = 0; row < cprof_table_n_rows (table); row++)
    {
      g_autofree char *cell = cprof_table_dup_text (table, row, column);

      g_string_append_printf (text, "%s;", cell);
    }
  return g_string_free (text, FALSE);
}

static void
test_tables (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (cprof_story_new ());
  const CprofTableClass *sections = &cprof_sections_table, *snapshots = &cprof_snapshots_table;

  assert_text (dup_column (document, sections, "-Total", "Total"),
               "2.50 s;2.04 s;2.00 s;1.00 s;1.00 s;");
  assert_text (dup_column (document, sections, "-Total", "Maximum"),
               "5.00 ms;44.0 ms;2.00 s;1.00 s;1.00 s;");
  assert_text (dup_column (document, sections, "-name", "name"),
               "take lock;request;physics;draw;crunch;");
  assert_text (dup_column (document, &cprof_functions_table, "-Total", "Self"),
               "0 ns (0.0%);750 ms (75.0%);250 ms (25.0%);");
  assert_text (dup_column (document, snapshots, "-Growth", "Growth"),
               "+48.0 MiB;+1.00 MiB;−1.00 MiB;–;");
  assert_text (dup_column (document, snapshots, "Growth", "name"),
               "end;after menu;after level;start;");
}

static void
test_subsystems (void)
{
  static const char *const names[][2] = { { "io", "flush" }, { "gc", "sweep" }, { "io", "sweep" } };
  g_autoptr (CprofDocument) document = NULL;
  CprofMaker maker;

  cprof_maker_init (&maker);
  for (size_t i = 0; i < G_N_ELEMENTS (names); i++)
    {
      CprofSite site = { .subsystem = names[i][0], .name = names[i][1] };
      CprofEvent span = { .kind = CPROF_EVENT_ASYNC,
                          .length_ns = 1000,
                          .site = cprof_catalog_intern_site (maker.catalog, &site),

                          .note = { NULL, CPROF_NO_COLOR } };

      cprof_sink_push (maker.sink, &span);
    }
  document = cprof_document_take (cprof_maker_finish (&maker));
  assert_text (dup_column (document, &cprof_sections_table, "name", "name"),
               "gc/sweep;io/flush;io/sweep;");
}

static CprofDetails *
ask (CprofDocument *document)
{
  CprofDetailsQuestion question;
  CprofDetails *details;

  cprof_details_question_init (&question, document);
  details = cprof_details_new (&question, NULL);
  cprof_details_question_clear (&question);
  return details;
}

static void
follow (CprofDocument *document, const char *label)
{
  g_autoptr (CprofDetails) details = ask (document);

  for (guint i = 0; i < details->groups->len; i++)
    {
      GArray *rows = g_array_index (details->groups, CprofDetailsGroup, i).rows;

      for (guint r = 0; r < rows->len; r++)
        if (g_str_equal (g_array_index (rows, CprofDetailsRow, r).label, label))
          {
            cprof_document_select (document, g_array_index (rows, CprofDetailsRow, r).link);
            return;
          }
    }
  g_error ("no row is called %s", label);
}

static void
assert_details (CprofDocument *document, const char *part)
{
  g_autoptr (CprofDetails) details = ask (document);
  g_autofree char *text = cprof_details_dup_text (details);

  cprof_assert_contains (text, part);
}

static void
test_growth_in_a_range (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (cprof_story_new ());
  g_autoptr (CprofDetails) details = NULL;
  g_autofree char *text = NULL;

  cprof_document_set_range (document, 1500 * CPROF_MS, 3500 * CPROF_MS);
  cprof_finish_jobs ();
  assert_details (document, "+48.0 MiB");
  assert_text (dup_column (document, &cprof_snapshots_table, "Time", "Growth"),
               "+48.0 MiB;−1.00 MiB;");

  /* All that growth was before this range. */
  cprof_document_set_range (document, 2000 * CPROF_MS, 3500 * CPROF_MS);
  cprof_finish_jobs ();
  details = ask (document);
  text = cprof_details_dup_text (details);
  g_assert_null (strstr (text, "Greatest Memory Growth"));
}

static void
test_slow_frame (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (cprof_story_new ());

  assert_details (document, "Slowest Frame\nFrame 333: 50.0 ms\n");
  follow (document, "Frame 333");
  assert_details (document, "40.0 ms longer than is typical. “physics” took 40.0 ms more.");
  assert_details (document,
                  "physics: 44.0 ms, 4.00 ms\ndraw: 5.00 ms, 5.00 ms\nSelf: 1.00 ms, 1.00 ms");
  follow (document, "physics");
  assert_details (document,
                  "Length: 44.0 ms\nTypical: 4.00 ms\nStart: 3.320000 s\nThread: main (7)\n");
}

static void
test_hot_line (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (cprof_story_new ());

  assert_details (document,
                  "Hottest Lines\nhot: 75.0%\n  game.c:42\nrun: 25.0%\n  game.c:40 → malloc\n");
  follow (document, "hot");
  assert_details (document, "hot\ngame.c:42 · Inlined\n");
  follow (document, "run");
  assert_details (document, "Callees\nhot: 750 ms (75.0%)\nmalloc: 250 ms (25.0%)\n");
}

static void
test_waiting_and_growth (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (cprof_story_new ());

  assert_details (document, "Most Time Blocked\ntake lock: 800 ms\n");
  follow (document, "take lock");
  assert_details (document, "Running: 200 ms (20.0%)\nBlocked: 800 ms (80.0%)\n");
  cprof_document_select_site (document, CPROF_NONE, CPROF_NONE);
  follow (document, "after level");
  assert_details (document, "Growth: +48.0 MiB\nLength: 1.00 s\nafter menu: 2.00 MiB\n");
  cprof_document_select_slowest (document, cprof_site_called (document, "crunch"));
  cprof_finish_jobs ();
  assert_details (document, "Annotation: <b>big</b>\n");
}

static void
test_range_changes_advice (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (cprof_story_new ());

  cprof_document_set_range (document, 2750 * CPROF_MS + 1, 3300 * CPROF_MS);
  cprof_finish_jobs ();
  assert_details (document, "Hottest Lines\nrun: 100%\n  game.c:40 → malloc\nSlowest Frame\n");
  assert_details (document, ": 10.0 ms\n");
}

static void
test_legend (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (cprof_story_new ());
  CprofSummary *summary = cprof_document_get_summary (document);
  g_autoptr (CprofPalette) rules =
      cprof_palette_new (CPROF_COLOR_BY_RULES, &(CprofColorRule){ "mal*", 0xff0000 }, 1);
  g_autoptr (GArray) names =
      cprof_palette_weigh (cprof_document_get_palette (document), summary, TRUE, CPROF_NONE);
  g_autoptr (GArray) ruled = cprof_palette_weigh (rules, summary, FALSE, 0);

  g_assert_cmpuint (names->len, ==, 5);
  g_assert_cmpstr (g_array_index (names, CprofColorWeight, 0).key, ==, "draw");
  g_assert_cmpuint (ruled->len, ==, 2);
  g_assert_cmpstr (g_array_index (ruled, CprofColorWeight, 0).key, ==, NULL);
  g_assert_cmpstr (g_array_index (ruled, CprofColorWeight, 1).key, ==, "mal*");
}

void
cprof_add_text_tests (void)
{
  g_test_add_func ("/text/numbers-read-exactly", test_wording);
  g_test_add_func ("/text/tables-sort-with-unknowns-last", test_tables);
  g_test_add_func ("/text/tables-name-the-subsystem", test_subsystems);
  g_test_add_func ("/text/details-name-the-child-that-slowed-a-frame", test_slow_frame);
  g_test_add_func ("/text/a-range-keeps-the-growth-of-its-first-snapshot", test_growth_in_a_range);
  g_test_add_func ("/text/details-lead-to-the-hot-line-and-its-callers", test_hot_line);
  g_test_add_func ("/text/details-show-waits-growth-and-annotations", test_waiting_and_growth);
  g_test_add_func ("/text/details-heed-the-range", test_range_changes_advice);
  g_test_add_func ("/text/the-legend-follows-the-palette", test_legend);
}
