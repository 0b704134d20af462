/* `cprof annotate` on real recordings, and the weights behind it. */
#include "analysis/source/listing.h"
#include "tests.h"

/* A name that a shell or a list of options would misread. */
#define PROGRAM "-a $(b);c"

static gboolean
record (const char *flags)
{
  cprof_test_build ("cc -O2 -g %s src/busy.c -o './" PROGRAM "'", flags);
  return cprof_test_record ("'./" PROGRAM "'");
}

/* Returns the share in @column, 0 for Total and 1 for Self, of all the rows that have @text. */
static double
sum_shares (const char *output, const char *text, int column)
{
  g_auto (GStrv) rows = g_strsplit (output, "\n", -1);
  double sum = 0;

  cprof_assert_contains (output, text);
  for (char **row = rows; *row != NULL; row++)
    if (strstr (*row, text) != NULL && strlen (*row) > 14 && (*row)[7 * column + 5] == '%')
      sum += g_ascii_strtod (*row + 7 * column, NULL);
  return sum;
}

static const char *
annotate (const char *arguments)
{
  return cprof_test_shell ("'%s' annotate %s trace.cprof 2>&1 && echo status 0 || echo status $?",
                           cprof_test_built ("cli/cprof"), arguments);
}

static void
test_lines (void)
{
  const char *output;

  if (!record (""))
    return;
  g_assert_cmpfloat (sum_shares (annotate ("spin"), "/* hot */", 1), >, 70);

  output = annotate ("descend");
  g_assert_cmpfloat (sum_shares (output, "/* again */", 0), >, 70);
  g_assert_cmpfloat (sum_shares (output, "/* again */", 0), <=, 100);
  g_assert_cmpfloat (sum_shares (output, "/* at last */", 1), <, 10);
  cprof_assert_contains (output, "descend (int depth)");
  g_assert_null (strstr (output, "argc"));
  g_assert_null (strstr (output, "may have moved"));

  cprof_assert_contains (annotate ("descent"), "the nearest: \"descend\"");
  cprof_assert_contains (annotate ("-e nothing descend"), "no samples of \"nothing\"");

  cprof_test_shell ("touch -d tomorrow src/busy.c");
  cprof_assert_contains (annotate ("descend"), "busy.c has changed since the recording");
  cprof_test_shell ("mv src moved");
  cprof_assert_contains (annotate ("descend"), "src/busy.c was not found");
  cprof_assert_contains (annotate ("--source-map \"$(pwd -P)/src=moved\" descend"), "/* again */");
}

static void
test_instructions (void)
{
  const char *output;

  if (!cprof_test_needs ("objdump") || !record ("-Wl,--build-id"))
    return;
  output = annotate ("--asm descend");
  cprof_assert_contains (output, ": work (); /* at last */");
  g_assert_cmpfloat (sum_shares (output, " <work>", 0), >, 70);
  g_assert_cmpfloat (sum_shares (output, " <work>", 1), <, 10);
  g_assert_cmpfloat (sum_shares (annotate ("--asm work"), "  in spin", 1), >, 70);
  output = annotate ("--asm spin");
  cprof_assert_contains (output, "Inlined into work:");
  cprof_assert_contains (output, "status 0");

  g_setenv ("OBJDUMP", "absent-objdump", TRUE);
  cprof_assert_contains (annotate ("--asm work"), "install binutils");
  g_unsetenv ("OBJDUMP");

  cprof_test_shell ("cc -O1 -g -Wl,--build-id src/busy.c -o './" PROGRAM "'");
  output = annotate ("--asm work");
  cprof_assert_contains (output, PROGRAM " has changed since the recording");
  cprof_assert_contains (output, "/* in work */");
  cprof_assert_contains (output, "status 1");
  cprof_test_shell ("rm './" PROGRAM "'");
  cprof_assert_contains (annotate ("--asm work"), PROGRAM ": No such file");
}

static void
test_no_build_id (void)
{
  if (!cprof_test_needs ("objdump") || !record ("-Wl,--build-id=none"))
    return;
  cprof_assert_contains (annotate ("--asm work"), "status 0");
  cprof_test_shell ("cc -O1 -g -Wl,--build-id=none src/busy.c -o './" PROGRAM "'");
  cprof_assert_contains (annotate ("--asm work"), "has no build id");
}

/* Adds a frame at @address: a real function, and one inlined into it unless that is CPROF_NONE. */
static uint32_t
push (CprofCatalog *catalog, uint32_t caller, uint64_t address, uint32_t real, uint32_t inlined)
{
  uint32_t stack =
      cprof_catalog_intern_stack (catalog, cprof_catalog_interned_stack (catalog, caller), real);

  if (inlined != CPROF_NONE)
    stack = cprof_catalog_intern_stack (catalog, stack, inlined);
  return cprof_catalog_add_frame (catalog, &(CprofFrame){ address, NULL, caller, stack });
}

static uint32_t
add_site (CprofCatalog *catalog, const char *name, uint32_t line)
{
  return cprof_catalog_intern_site (
      catalog, &(CprofSite){ name, .file = "a.c", .line = line, .flags = CPROF_SITE_FRAME });
}

static void
test_weights (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  g_autoptr (CprofSummary) summary = NULL;
  g_autoptr (CprofListing) listing = NULL;
  uint32_t thread = cprof_catalog_add_thread (catalog, cprof_catalog_add_process (catalog, 1), 1);
  uint32_t event = cprof_catalog_intern_event (catalog, "page-faults", CPROF_UNIT_COUNT);
  uint32_t call = add_site (catalog, "f", 5), body = add_site (catalog, "f", 7);
  uint32_t other = add_site (catalog, "g", 20), stacks[4];
  const CprofListedAddress *at;

  cprof_catalog_keep_frames (catalog);
  stacks[0] = push (catalog, CPROF_NONE, 0x10, call, CPROF_NONE);
  stacks[1] = push (catalog, push (catalog, stacks[0], 0x10, call, CPROF_NONE), 0x20, body, other);
  stacks[2] = push (catalog, CPROF_NONE, 0x90, other, body);
  stacks[3] = cprof_catalog_intern_stack (catalog, CPROF_NONE, body);
  for (int i = 0; i < 4; i++)
    {
      CprofEvent sample = cprof_sample_event (i, 1 << i, stacks[i], thread, event);

      cprof_sink_push (cprof_summarizer_input (summarizer), &sample);
    }
  summary = cprof_summarizer_snapshot (summarizer);
  listing = cprof_listing_new (summary, event, call);

  g_assert_true (listing->total == 15 && listing->self == 13 && listing->unaddressed == 8);
  g_assert_cmpfloat (cprof_listing_find_line (listing, 5)->total, ==, 3);
  g_assert_cmpfloat (cprof_listing_find_line (listing, 7)->total, ==, 14);
  g_assert_cmpfloat (cprof_listing_find_line (listing, 7)->self, ==, 12);
  g_assert_cmpuint (listing->addresses->len, ==, 3);
  at = (const CprofListedAddress *) listing->addresses->data;
  g_assert_true (at[0].address == 0x10 && at[0].total == 3 && at[0].self == 1);
  g_assert_true (at[1].address == 0x20 && at[1].level == 0 && at[1].self == 2);
  g_assert_true (at[2].address == 0x90 && at[2].level == 1 && at[2].self == 4);
}

void
cprof_test_add_annotate (void)
{
  g_test_add_func ("/symbols/annotate/weights-count-once-in-a-stack", test_weights);
  g_test_add_func ("/symbols/annotate/lines", test_lines);
  g_test_add_func ("/symbols/annotate/instructions-are-of-the-recorded-build", test_instructions);
  g_test_add_func ("/symbols/annotate/no-build-id-is-trusted-until-touched", test_no_build_id);
}
