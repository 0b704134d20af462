/* Tests the importer of trace-event JSON. */
#include "import/imported.h"

typedef struct
{
  const char *name;
  const char *json;
  const char *text;
  const char *warnings;
} Case;

#define X(name, ts, dur) "{'ph':'X','name':'" name "','ts':" #ts ",'dur':" #dur "},\n"
#define B(name, ts) "{'ph':'B','name':'" name "','ts':" #ts "},\n"
#define E(name, ts) "{'ph':'E','name':'" name "','ts':" #ts "},\n"
#define ASYNC(ph, pid, id, ts)                                                                     \
  "{'ph':'" ph "','name':'get','cat':'net','pid':" #pid "," id ",'ts':" #ts "},\n"
#define INCLUDE(id, from, to)                                                                      \
  "{'ph':'b','name':'i','id':" #id ",'ts':" #from "},{'ph':'e','name':'i','id':" #id ",'ts':" #to  \
  "},"
#define NAME(name, ts) "{'ph':'M','name':'thread_name','ts':" #ts ",'args':{'name':'" name "'}},"
#define NODES                                                                                      \
  "'nodes':[{'id':1,'callFrame':{'functionName':'(root)'},'children':[2]},"                        \
  "{'id':2,'callFrame':{'functionName':'f','url':'file:///a%20b.js','lineNumber':4}}]"
#define PROFILE(samples)                                                                           \
  "{'ph':'I','name':'CpuProfile','ts':9,'args':{'data':{'cpuProfile':{" NODES                      \
  ",'startTime':0," samples "}}}},"

/* clang-format off */
static const Case cases[] = {
  { "child-before-parent", "[" X ("child", 0, 1) X ("parent", 0, 2) "]",
    "parent@0-2000(child@0-1000)\n" },
  { "equal-times-parents-first", "[" X ("a", 0, 3) X ("b", 0, 2) X ("c", 0, 2) "]",
    "a@0-3000(b@0-2000(c@0-2000))\n" },
  { "equal-times-children-first", "[" X ("c", 0, 2) X ("b", 0, 2) X ("a", 0, 3) "]",
    "a@0-3000(b@0-2000(c@0-2000))\n" },
  { "partial-overlap", "[" X ("a", 0, 10) X ("b", 5, 10) X ("b", 6, 8) "]",
    "a@0-10000\nspan b@5000-15000\nspan b@6000-14000 recursive\n" },
  { "rounded-child-stays-inside", "[" X ("c", 60, 9) X ("b", 50, 51) X ("a", 0, 100) "]",
    "a@0-100000(b@50000-100000(c@60000-69000))\n",
    "the times seem rounded; to make sections nest, 1 end moved by at most a microsecond" },
  { "rounded-sibling-keeps-its-children",
    "[" X ("a", 0.9, 5) X ("x", 1.8, 4) X ("b", 5.2, 90) X ("c", 10.9, 5) "]",
    "a@0-4300(x@900-4300) b@4300-94300(c@10000-15000)\n",
    "the times seem rounded; to make sections nest, 2 ends moved by at most a microsecond" },
  { "overlaps-past-rounding-are-exact",
    "[" X ("a", 0, 10) X ("b", 1, 10) X ("c", 9, 90) X ("d", 100, 100) X ("e", 101, 100.001) "]",
    "a@0-10000 d@100000-200000\nspan b@1000-11000\nspan c@9000-99000\nspan e@101000-201001\n" },
  { "crossed-pairs", "[" B ("a", 0) B ("b", 1) E ("a", 2) E ("b", 3) "]",
    "a@0-2000\nspan b@1000-3000\n" },
  { "pair-inside-slice", "[" B ("b", 0) E ("b", 1) X ("a", 0, 2) "]", "a@0-2000(b@0-1000)\n" },
  { "no-length-keeps-its-place",
    "[" B ("x", 0) E ("x", 0) B ("a", 0) B ("y", 1) E ("y", 1) E ("a", 1) B ("z", 1) E ("z", 1) "]",
    "x@0-0 a@0-1000(y@1000-1000) z@1000-1000\n" },
  { "nameless-ends", "[" B ("a", 0) B ("b", 1) "{'ph':'E','ts':2},{'ph':'E','ts':3}]",
    "a@0-3000(b@1000-2000)\n" },
  { "missed-end-stops-with-parent", "[" B ("a", 0) B ("b", 1) E ("a", 2) X ("c", 2, 1) "]",
    "a@0-2000(b@1000-2000?) c@2000-3000\n" },
  { "open-at-the-end", "[" B ("a", 0) B ("b", 1) B ("c", 1) "]",
    "a@0-1000?(b@1000-1000?(c@1000-1000?))\n" },
  { "open-slice", "[" X ("a", 0, -1) X ("b", 1, 1) "]", "a@0-2000?(b@1000-2000)\n" },
  { "stray-ends", "[\n" B ("a", 0) E ("z", 5) "\n\n" E ("y", 1) E ("a", 9) "]", "a@0-9000\n",
    "line 3: an end matches no open section of its name; skipped 2 events (lines 3, 6)" },
  { "number-forms", "[" X ("a", -1.5e0, '2E-3') X ("b", 0.0004, 0.30000000000000004) "]",
    "a@0-2 b@1500-1800\n" },
  { "bad-fields", "[\n" X ("a", 0, 1) X ("b", true, 1) X ("c", 1, -5) X ("d", 1e19, 1) "{'ph':'B'}]",
    "a@0-1000\n",
    "line 3, column 27: \"ts\" is not a number; skipped 1 event\n"
    "line 4, column 35: \"dur\" is negative or too large; skipped 1 event\n"
    "line 5, column 27: \"ts\" is too large to be in microseconds; skipped 1 event\n"
    "line 6, column 1: the event has no \"ts\"; skipped 1 event" },
  { "stops-after-comma", "[" X ("a", 0, 1), "a@0-1000\n" },
  { "stops-inside-event", "[" X ("a", 0, 1) "{'ph':'X','ts':2,'dur':1", "a@0-1000\n",
    "line 2, column 1: the file is cut off inside an event; skipped 1 event" },
  { "object-stops", "{'traceEvents':[" X ("a", 0, 1), "a@0-1000\n",
    "line 2: the file is cut off; later events may be missing" },
  { "damage-in-the-middle", "[" X ("a", 0, 1) "{'ph':'X','name':'cut\n" X ("b", 2, 1) "]",
    "a@0-1000 b@2000-3000\n",
    "line 2, column 22: the JSON is not valid here; skipped 1 damaged part" },
  { "comments-and-loose-commas",
    "// by hand\n# too\n[/* ] */,{'ph':'X','name':'a','ts':0,'dur':1,}{},null]", "a@0-1000\n" },
  { "one-event-a-line", "{'ph':'B','name':'a','ts':0}\n{'ph':'E','ts':1}\n", "a@0-1000\n" },
  { "joined-files", "[" X ("a", 0, 1) "]{'x':{'y':']\\''},'traceEvents':[" X ("b", 1, 1) "]}",
    "a@0-1000 b@1000-2000\n" },
  { "escapes", "[" X ("\\'\\u00e9\\ud83d\\ude00\\n\\ud800 C:\\dir</script>", 0, 1) "]",
    "\"é😀\n\uFFFD C:\\dir</script>@0-1000\n" },
  { "arguments",
    "[{'ph':'B','name':'a','ts':0,'args':{'n':1,'annotation':'hi','o':{ 'k': [1, 'a b'] }}},"
    "{'ph':'E','ts':1,'args':{'file':'data.csv','color':'#ff8800'}}]",
    "a@0-1000{hi\nn: 1\no: {\"k\":[1,\"a b\"]}\nfile: data.csv#ff8800}\n" },
  { "async",
    "[" ASYNC ("e", 1, "'id':1", 3) ASYNC ("b", 1, "'id':'0x1'", 0) ASYNC ("b", 1, "'id':'x'", 1)
    ASYNC ("b", 2, "'id':1", 2) ASYNC ("e", 3, "'id':'x'", 4) "]",
    "async get@0-3000\nasync get@1000-4000\nasync get@2000-4000?\n" },
  { "async-local-ids",
    "[" ASYNC ("S", 1, "'id2':{'local':7}", 0) ASYNC ("F", 2, "'id2':{'local':7}", 1)
    ASYNC ("F", 1, "'id2':{'local':7}", 2) "]",
    "async get@0-2000\n", "line 2: an end matches no open section of its name; skipped 1 event" },
  { "async-stack-joins-its-thread",
    "[" X ("c", 0, 10) INCLUDE (0, 3, 7) INCLUDE (0, 2, 8) INCLUDE (0, 8, 9) "]",
    "c@0-10000(i@2000-8000(i@3000-7000) i@8000-9000)\n" },
  { "async-stack-that-crosses-has-a-track", "[" X ("c", 0, 5) INCLUDE (4, 6, 7) INCLUDE (4, 2, 8) "]",
    "c@0-5000\ni@2000-8000(i@6000-7000)\n" },
  { "async-stack-keeps-arguments",
    "[" INCLUDE (0, 0, 9) "{'ph':'b','name':'i','id':0,'ts':1,'args':{'a':1}},"
    "{'ph':'e','name':'i','id':0,'ts':2,'args':{'b':2}}]",
    "i@0-9000(i@1000-2000{a: 1\nb: 2})\n" },
  { "line-break-in-a-name", "[" X ("a\nb\\'\n", 0, 1) X ("c", true, 1) "]", "a\nb\"\n@0-1000\n",
    "line 4, column 27: \"ts\" is not a number; skipped 1 event" },
  { "wrapped-twice", "{'traceEvents':{'traceEvents':[" X ("a", 0, 1) "]}}", "a@0-1000\n" },
  { "v8-profile-in-a-mark",
    "[{'ph':'I','name':'CpuProfile','ts':9,'args':{'data':{'cpuProfile':{" NODES ","
    "'startTime':5,'samples':[2,1],'timeDeltas':[1,2]}}}}]",
    "(root);f 1000 @0\n(root) 2000 @2000\n" },
  { "cpuprofile", "{" NODES ",'startTime':5,'endTime':9,'samples':[2,1],'timeDeltas':[1,2]}",
    "(root);f 1000 @0\n(root) 2000 @2000\n" },
  { "cpuprofile-in-any-order", "{'timeDeltas':[1,2],'samples':[ 2, 1 ]," NODES ",'startTime':5}",
    "(root);f 1000 @0\n(root) 2000 @2000\n" },
  { "marks-and-counters",
    "[{'ph':'i','name':'m','ts':2},{'ph':'C','name':'q','ts':0,'args':{'value':1.5}},"
    "{'ph':'C','name':'pets','ts':1,'args':{'cats':'2','dogs':NaN}}]",
    "plot q@0 1.5\nplot pets cats@1000 2\nplot pets dogs@1000 nan\nmark m@2000\n" },
  { "kinds-left-out", "[" X ("a", 0, 1) "{'ph':'O'},{'ph':'N'},{'ph':'O'}]", "a@0-1000\n",
    "line 2, column 1: cprof does not show every kind of event; skipped 3 (1 \"N\", 2 \"O\")" },
  { "samples",
    "{'samples':[{'ts':2,'sf':2.0,'weight':'3'},{'ts':1,'sf':'1'},\n{'ts':3,'sf':9},{'ts':4,'sf':3}],"
    "'traceEvents':[{'ph':'P','ts':5,'stack':['main','g']}],"
    "'stackFrames':{'1':{'name':'main'},'2':{'name':'f','parent':'1'},'3':{'name':'r','parent':3}}}",
    "main 1 @0\nmain;f 3 @1000\n[truncated];r 1 @3000\nmain;g 1 @4000\n",
    "line 2, column 1: a sample names a stack frame that the file does not define; skipped 1 sample" },
  { "v8-profile",
    "[{'ph':'P','name':'Profile','id':'0x1','ts':9,'args':{'data':{'startTime':5}}},"
    "{'ph':'P','name':'ProfileChunk','id':'0x1','ts':99,'args':{'data':{'timeDeltas':[1,3,-1],"
    "'cpuProfile':{'samples':[1,2,2],'nodes':[{'id':1,'callFrame':{'functionName':'(root)'}},"
    "{'id':2,'parent':1,'callFrame':{'functionName':'f'}}]}}}}]",
    "(root) 1000 @0\n(root);f 2000 @2000\n(root);f 1000 @3000\n" },
  { "v8-idle-is-no-work",
    "[{'ph':'P','name':'Profile','id':'0x1','ts':9,'args':{'data':{'startTime':5}}},"
    "{'ph':'P','name':'ProfileChunk','id':'0x1','ts':99,'args':{'data':{'timeDeltas':[1,1,1,1],"
    "'cpuProfile':{'samples':[2,3,3,2],'nodes':[{'id':1,'callFrame':{'functionName':'(root)'}},"
    "{'id':2,'parent':1,'callFrame':{'functionName':'f'}},"
    "{'id':3,'parent':1,'callFrame':{'functionName':'(idle)'}}]}}}}]",
    "(root);f 1000 @0\n(root);f 1000 @3000\n" },
  { "v8-samples-weigh-their-own-time",
    "[{'ph':'P','ts':1,'stack':['g']}," PROFILE ("'samples':[2,1,2,2],'timeDeltas':[2,90,1,5]")
    PROFILE ("'samples':[1,1],'timeDeltas':[3,7]") "]",
    "g 1 @0\n(root);f 2000 @1000\n(root) 3000 @2000\n(root) 7000 @9000\n(root) 90000 @91000\n"
    "(root);f 1000 @92000\n(root);f 5000 @97000\n" },
  { "v8-start-is-no-work", "[" PROFILE ("'samples':[2,1],'timeDeltas':[80000,3000]") "]",
    "(root);f 1000000 @0\n(root) 3000000 @3000000\n" },
};
/* clang-format on */

static void
test_case (gconstpointer data)
{
  const Case *expected = data;
  g_autoptr (CprofImported) got = cprof_imported_from_json (expected->json);

  g_assert_no_error (got->error);
  g_assert_cmpstr (got->text, ==, expected->text);
  g_assert_cmpstr (got->warnings, ==, expected->warnings != NULL ? expected->warnings : "");
}

static void
test_dates_are_exact (void)
{
  g_autoptr (CprofImported) got = cprof_imported_from_json (
      "[{'ph':'X','name':'a','pid':1,'tid':139900000000123,'ts':1798201234567000.125,'dur':250.5},"
      "{'ph':'X','name':'b','pid':1,'tid':139900000000123,'ts':1798201234567250.650,'dur':1}]");
  g_autofree char *threads = cprof_imported_dup_threads (got);

  g_assert_cmpstr (got->text, ==, "a@0-250500 b@250525-251525\n");
  g_assert_cmpstr (threads, ==, "1/139900000000123 ?\n");
  g_assert_cmpint (cprof_catalog_info (got->catalog)->origin_wall_ns, ==, 1798201234567000125);
}

static void
test_names_and_places (void)
{
  g_autoptr (CprofImported) got = cprof_imported_from_json (
      "{'traceEvents':["
      "{'ph':'M','name':'thread_name','pid':1,'tid':9,'args':{'name':'idle'}},"
      "{'ph':'X','name':'a','cat':'gc','pid':1,'tid':'2','ts':0,'dur':1,"
      "'args':{'file':'gc.c','line':12}},"
      "{'ph':'i','name':'m','pid':'GPU','tid':'stream 7','ts':0},"
      "{'ph':'i','name':'m','pid':1,'ts':0},"
      "{'ph':'M','name':'thread_name','pid':1,'tid':2,'args':{'name':'worker'}},"
      "{'ph':'M','name':'process_name','pid':1,'args':{'name':'game'}}"
      "],'otherData':{'title':'./game --fast'}}");
  g_autofree char *threads = cprof_imported_dup_threads (got);
  const CprofSite *site = cprof_imported_site (got, "a");

  g_assert_cmpstr (threads, ==, "1/2 worker\n?/? stream 7\n1/1 ?\n");
  g_assert_cmpstr (cprof_catalog_process (got->catalog, 0)->name, ==, "game");
  g_assert_cmpstr (cprof_catalog_process (got->catalog, 1)->name, ==, "GPU");
  g_assert_cmpstr (cprof_catalog_info (got->catalog)->title, ==, "./game --fast");
  g_assert_cmpstr (site->subsystem, ==, "gc");
  g_assert_cmpstr (site->file, ==, "gc.c");
  g_assert_cmpuint (site->line, ==, 12);
}

static void
test_nested_async_counts_once (void)
{
  g_autoptr (CprofImported) got =
      cprof_imported_from_json ("[" INCLUDE (1, 3, 7) INCLUDE (1, 1, 9) INCLUDE (2, 2, 4) "]");

  g_assert_cmpuint (cprof_imported_section (got, "i")->n_calls, ==, 3);
  g_assert_cmpint (cprof_imported_section (got, "i")->total_ns, ==, 8000 + 2000);
}

static void
test_reused_id (void)
{
  static const char *const files[][3] = {
    { "[" X ("b", 6, 1) NAME ("new", 5) NAME ("old", 0) B ("a", 0) E ("a", 5) "]",
      "?/? old\n?/? new\n", "a@0-5000\nb@6000-7000\n" },
    /* The rest are one thread that was renamed. */
    { "[" NAME ("old", 0) NAME ("new", 5) X ("b", 6, 1) X ("a", 0, 9) "]", "?/? new\n",
      "a@0-9000(b@6000-7000)\n" },
    { "[" NAME ("old", 0) B ("a", 0) NAME ("new", 5) E ("a", 9) "]", "?/? new\n", "a@0-9000\n" },
    { "[" NAME ("old", 0) X ("a", 0, 1) NAME ("new", 5) "]", "?/? new\n", "a@0-1000\n" },
    { "[{'ph':'M','name':'process_name','args':{'name':'app'}}," NAME ("app", 0) X ("a", 0, 1)
          NAME ("new", 5) X ("b", 6, 1) "]",
      "?/? new\n", "a@0-1000 b@6000-7000\n" },
    { "[{'pid':7,'tid':7,'ph':'M','name':'thread_name','ts':0,'args':{'name':'old'}},"
      "{'pid':7,'tid':7,'ph':'X','name':'a','ts':0,'dur':1},"
      "{'pid':7,'tid':7,'ph':'M','name':'thread_name','ts':5,'args':{'name':'new'}},"
      "{'pid':7,'tid':7,'ph':'X','name':'b','ts':6,'dur':1}]",
      "7/7 new\n", "a@0-1000 b@6000-7000\n" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autoptr (CprofImported) got = cprof_imported_from_json (files[i][0]);
      g_autofree char *threads = cprof_imported_dup_threads (got);

      g_assert_cmpstr (threads, ==, files[i][1]);
      g_assert_cmpstr (got->text, ==, files[i][2]);
      if (i == 0)
        cprof_assert_contains (got->warnings, "\"old\" and \"new\" have one thread id");
      else
        g_assert_cmpstr (got->warnings, ==, "");
    }
}

static void
test_cpuprofile_has_places (void)
{
  g_autoptr (CprofImported) got =
      cprof_imported_from_json ("{" NODES ",'startTime':5,'samples':[2,2],'timeDeltas':[1,20");

  g_assert_cmpstr (got->text, ==, "(root);f 1000 @0\n");
  cprof_assert_contains (got->warnings, "cut off");
  g_assert_cmpstr (cprof_imported_site (got, "f")->file, ==, "/a b.js");
  g_assert_cmpuint (cprof_imported_site (got, "f")->line, ==, 5);
}

/* Writes random children of a section as events, and as the text that they must give. Neighbours
 * often touch, and children often share an end with their parent. */
static void
grow_tree (GRand *random, GPtrArray *events, GString *text, int from, int to, int depth)
{
  for (int start = from, n = 0; start < to; n++)
    {
      int length = g_rand_int_range (random, 1, 2 + (300 >> 2 * depth));
      int end = MIN (to, start + length);
      char name = 'a' + depth * 3 + g_rand_int_range (random, 0, 3);

      end -= start == from && end == to;
      g_string_append_printf (text, "%s%c@%d-%d", n > 0 ? " " : "", name, start * 1000, end * 1000);
      if (g_rand_boolean (random))
        g_ptr_array_add (events, g_strdup_printf ("{'ph':'X','name':'%c','ts':%d,'dur':%d}", name,
                                                  start, end - start));
      else
        {
          g_ptr_array_add (events, g_strdup_printf ("{'ph':'B','name':'%c','ts':%d}", name, start));
          g_ptr_array_add (events, g_strdup_printf ("{'ph':'E','name':'%c','ts':%d}", name, end));
        }
      if (end - start > 1 && depth < 4)
        {
          g_string_append_c (text, '(');
          grow_tree (random, events, text, start, end, depth + 1);
          g_string_append_c (text, ')');
        }
      start = end + g_rand_int_range (random, 0, 2);
    }
}

static void
test_shuffled (void)
{
  for (guint32 seed = 0; seed < 40; seed++)
    {
      g_autoptr (GRand) random = g_rand_new_with_seed (seed);
      g_autoptr (GPtrArray) events = g_ptr_array_new_null_terminated (0, g_free, TRUE);
      g_autoptr (GString) expected = g_string_new (NULL);
      g_autoptr (CprofImported) got = NULL;
      g_autofree char *joined = NULL;
      g_autofree char *json = NULL;

      /* The first fills several windows of input. */
      grow_tree (random, events, expected, 0, seed == 0 ? 30000 : 20 * (int) seed, 0);
      g_string_append_c (expected, '\n');
      for (guint i = events->len; i > 1; i--)
        {
          guint other = g_rand_int_range (random, 0, i);
          gpointer event = events->pdata[other];

          events->pdata[other] = events->pdata[i - 1];
          events->pdata[i - 1] = event;
        }
      joined = g_strjoinv (",", (char **) events->pdata);
      json = g_strconcat ("[", joined, "]", NULL);
      got = cprof_imported_from_json (json);
      g_assert_cmpstr (got->warnings, ==, "");
      g_assert_cmpstr (got->text, ==, expected->str);
    }
}

static void
test_cut_anywhere (void)
{
  static const char json[] =
      "[{'ph':'X','name':'a','ts':0,'dur':1},{'ph':'X', /**/ 'name':'\\u0062','ts':2,'dur':10,"
      "'args':{'line':1,'file':'}'}}";
  size_t first_end = strchr (json, '}') - json + 1;

  for (size_t length = first_end; length <= strlen (json); length++)
    {
      g_autofree char *part = g_strndup (json, length);
      g_autoptr (CprofImported) got = cprof_imported_from_json (part);
      gboolean is_whole = length == strlen (json);
      gboolean is_inside = length > first_end + 1 && !is_whole;

      g_assert_cmpstr (got->text, ==, is_whole ? "a@0-1000 b@2000-12000\n" : "a@0-1000\n");
      g_assert_cmpint (strstr (got->warnings, "cut off") != NULL, ==, is_inside);
      g_assert_cmpint (cprof_catalog_info (got->catalog)->state == CPROF_STATE_CUT, ==, is_inside);
    }
}

/* Padding moves every byte of a document across the edge of the first window. */
static void
test_window_edge (void)
{
  static const char rest[] =
      "','n':-1.5,'stackFrames':{'1':{'name':'f'}},/* c */'otherData':{'title':'t','s':'\\''},"
      "'traceEvents':[null, // c\n{'ph':'X','name':'\\u0061','ts':10,'dur':10}],"
      "'samples':[{'ts':10,'sf':1}]}";
  g_autoptr (GString) json = g_string_new ("{'pad':'");
  size_t window = 256 * 1024 + 8;

  for (size_t shift = 0; shift < sizeof rest + 2; shift++)
    {
      g_autoptr (CprofImported) got = NULL;

      g_string_set_size (json, window - shift);
      memset (json->str + strlen ("{'pad':'"), 'x', json->len - strlen ("{'pad':'"));
      got = cprof_imported_from_json (g_string_append (json, rest)->str);
      g_assert_cmpstr (got->warnings, ==, "");
      g_assert_cmpstr (got->text, ==, "a@0-10000\nf 1 @0\n");
    }
}

static void
test_public (void)
{
  static const char simple[] =
      "alpha@0-14000(beta@1000-13000(gamma@2000-7000{detail: foobar} epsilon@7000-11000))\n";
  static const struct
  {
    const char *file;
    const char *text;
    gboolean warns;
  } files[] = {
    { "simple", simple },
    { "simple-partial", simple },
    { "simple-partial-trailing-comma", simple },
    { "simple-object", "alpha@0-14000(beta@1000-13000([unnamed]@7000-11000))\n" },
    { "invalid-x-nesting", "alpha@0-10000\nspan beta@5000-15000\n" },
    { "only-begin-events", "A@0-2000?{x: 1}(B@1000-2000?{x: 2}(C@2000-2000?{x: 2}))\n" },
    { "not-enough-end-events", "A@0-11000?{x: 1}(A@1000-11000?{x: 2}(A@10000-11000{x: 1}))\n" },
    { "too-many-end-events", "alpha@0-14000(beta@1000-13000)\n", TRUE },
    { "mismatched-name", "alpha@0-10000?\n", TRUE },
    { "zero-duration-events", "A@0-10000(B@1000-1000 C@2000-2000 D@3000-3000)\n" },
    { "must-retain-original-order",
      "A@0-3000(B@0-2000(C@0-1000)) A@4000-7000(B@5000-7000(C@6000-7000)) X@7000-10000\n" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autofree char *name = g_strdup_printf ("chrome-json/%s.json", files[i].file);
      const char *path = cprof_test_public (name);
      g_autoptr (CprofImported) got = NULL;

      if (path == NULL)
        return;
      got = cprof_imported_from_file (path);
      g_assert_cmpstr (got->text, ==, files[i].text);
      g_assert_cmpint (got->warnings[0] != '\0', ==, files[i].warns);
    }
}

static void
test_public_devtools (void)
{
  const char *path = cprof_test_public ("chrome-json/chrome-69-devtools.json");
  g_autoptr (CprofImported) got = path != NULL ? cprof_imported_from_file (path) : NULL;

  if (got == NULL)
    return;
  g_assert_cmpuint (cprof_imported_section (got, "MessageLoop::RunTask")->n_calls, ==, 549);
  g_assert_cmpuint (cprof_imported_section (got, "MessageLoop::RunTask")->n_unfinished, ==, 3);
  cprof_assert_contains (got->warnings, "skipped 19 (7 \"D\", 7 \"N\", 2 \"O\", 3 \"T\")");
  g_assert_cmpfloat (cprof_imported_function (got, "gamma")->self, >, 0);
}

void
cprof_add_chrome_tests (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/import/chrome/", cases[i].name, NULL);

      g_test_add_data_func (path, &cases[i], test_case);
    }
  g_test_add_func ("/import/chrome/dates-are-exact", test_dates_are_exact);
  g_test_add_func ("/import/chrome/names-and-places", test_names_and_places);
  g_test_add_func ("/import/chrome/nested-async-counts-once", test_nested_async_counts_once);
  g_test_add_func ("/import/chrome/reused-id-is-another-thread", test_reused_id);
  g_test_add_func ("/import/chrome/cut-cpuprofile-has-places", test_cpuprofile_has_places);
  g_test_add_func ("/import/chrome/shuffled-gives-the-same-tree", test_shuffled);
  g_test_add_func ("/import/chrome/cut-anywhere-keeps-whole-events", test_cut_anywhere);
  g_test_add_func ("/import/chrome/window-edge-changes-nothing", test_window_edge);
  g_test_add_func ("/import/chrome/public-files", test_public);
  g_test_add_func ("/import/chrome/public-devtools", test_public_devtools);
}
