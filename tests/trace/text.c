/* Numbers for people, and text for terminals. */
#include "util/text.h"
#include "model.h"

static void
assert_text (char *text, const char *expected)
{
  g_assert_cmpstr (text, ==, expected);
  g_free (text);
}

static void
test_rounds_into_the_next_unit (void)
{
  assert_text (cprof_text_duration (999), "999 ns");
  assert_text (cprof_text_duration (999600), "1.00 ms");
  assert_text (cprof_text_duration (16666667), "16.7 ms");
  assert_text (cprof_text_bytes (-1536), "-1.50 KiB");
  assert_text (cprof_text_number (0.1 + 0.2), "0.3");
  assert_text (cprof_text_number (9007199254740992.0), "9007199254740992");
  assert_text (cprof_text_number (1e-7), "0.0000001");
}

static void
test_shows_control_characters (void)
{
  assert_text (cprof_text_printable ("a\n\033[1m\xc2\x9b\xff"), "a\\n\\x1b[1m\\x9b\uFFFD");
}

static void
test_reads_durations (void)
{
  static const char *const bad[] = { "", "ms", "-1s", "nan", "inf", "1,5s", "0x10", "5 m", "1e30" };
  int64_t ns;

  g_assert_true (cprof_text_parse_duration (" 50 us", &ns));
  g_assert_cmpint (ns, ==, 50000);
  g_assert_true (cprof_text_parse_duration ("1e-5", &ns));
  g_assert_cmpint (ns, ==, 10000);
  for (size_t i = 0; i < G_N_ELEMENTS (bad); i++)
    g_assert_false (cprof_text_parse_duration (bad[i], &ns));
}

void
cprof_test_add_text (void)
{
  g_test_add_func ("/trace/text/rounds-into-the-next-unit", test_rounds_into_the_next_unit);
  g_test_add_func ("/trace/text/shows-control-characters", test_shows_control_characters);
  g_test_add_func ("/trace/text/reads-durations", test_reads_durations);
}
