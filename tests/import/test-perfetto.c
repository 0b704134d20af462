/* The importer of Perfetto's protobuf, on traces that are written here by field number. */
#include "events/flows.h"
#include "import/imported.h"
#include "io/export/proto.h"
#include "load/convert.h"
#include "load/reader.h"

#include <zlib.h>

/* Encodes text such as "8:100 11{23:'name' 44:d0.5 47:f7}": a varint, a message, a string, a double
 * and a fixed64. "[" opens a packet, and "]" closes it. Returns what follows the message. */
static const char *
encode (GString *out, const char *text)
{
  while (*(text += strspn (text, " ")) != '\0' && *text != '}' && *text != ']')
    {
      char *next = (char *) text;
      unsigned field = *text == '[' ? 1 : g_ascii_strtoull (text, &next, 10);

      if (*next != ':')
        {
          size_t start = cprof_proto_open (out, field);

          text = encode (out, next + 1);
          cprof_proto_close (out, start);
          continue;
        }
      if (next[1] == '\'')
        {
          g_autofree char *string = g_strndup (next + 2, strcspn (next + 2, "'"));

          cprof_proto_string (out, field, string);
          next += strlen (string) + 3;
        }
      else if (next[1] == 'd')
        cprof_proto_double (out, field, g_ascii_strtod (next + 2, &next));
      else if (next[1] == 'f')
        cprof_proto_fixed (out, field, g_ascii_strtoull (next + 2, &next, 10));
      else
        cprof_proto_uint (out, field, g_ascii_strtoll (next + 1, &next, 10));
      text = next;
    }
  return text + (*text != '\0');
}

static GString *
encoded (const char *text)
{
  GString *bytes = g_string_new (NULL);

  encode (bytes, text);
  return bytes;
}

static void
append_compressed (GString *out, const GString *packets)
{
  uLongf length = compressBound (packets->len);
  g_autofree char *block = g_malloc (length);
  size_t packet = cprof_proto_open (out, 1);
  size_t field = cprof_proto_open (out, 50);

  g_assert_cmpint (compress ((Bytef *) block, &length, (Bytef *) packets->str, packets->len), ==,
                   0);
  g_string_append_len (out, block, (gssize) length);
  cprof_proto_close (out, field);
  cprof_proto_close (out, packet);
}

static CprofImported *
import_string (const GString *bytes)
{
  return cprof_imported_from_bytes (bytes->str, (gssize) bytes->len);
}

#define THREAD "[10:1 13:1 60{1:1 4{1:7 2:8 5:'main'}}]"
#define EVENT(time, fields) "[10:1 8:" #time " 11{" fields "}]"
#define BEGIN(time, track, name) EVENT (time, "9:1 11:" #track " 23:'" name "'")
#define END(time, track) EVENT (time, "9:2 11:" #track)
#define FRAMES                                                                                     \
  "12{5{1:1 2:'main'} 5{1:2 2:'_Z4workv'} 17{1:1 2:'bin'} 17{1:2 2:'app'} 19{1:1 7:1 7:2}"         \
  " 6{1:1 2:1 3:1} 6{1:2 2:2 3:1} 6{1:3 3:1 4:255} 7{1:1 2:1 2:2} 7{1:2 2:1 2:3}}"

typedef struct
{
  const char *name;
  const char *trace;
  const char *text;
  const char *warning; /* a part of them, or NULL for none */
} Case;

static const Case cases[] = {
  /* As the SDK writes: defaults, interned names, and steps in microseconds. */
  { "incremental",
    "[10:1 6{2:3 1{1:6 2:9000000} 1{1:3 2:1000000}}]"
    "[10:2 13:1 42:1 59{58:64 11{11:5 31:6}}"
    " 6{1{1:3 2:2000000} 1{1:64 2:2000 3:1 4:1000} 1{1:65 2:2000 4:1000}}]"
    "[10:2 13:2 8:0 60{1:5 4{1:7 2:8}}] [10:2 13:2 8:1 60{1:6 5:5 8{1:1 5:1}}]"
    "[10:2 13:2 8:1 12{1{1:1 2:'gfx'} 2{1:1 2:'draw'}} 11{9:1 3:1 10:1 12:40}]"
    "[10:2 13:2 8:2003 58:65 11{9:3 23:'absolute'}]"
    "[10:2 13:2 8:10004000 58:6 11{9:3 23:'boot'}]"
    "[10:2 13:2 8:3 11{9:2}]"
    "[10:2 13:3 59{11{11:5}} 8:2006000 12{2{1:1 2:'again'}} 11{9:1 10:1}]"
    "[10:2 13:2 8:2007000 11{9:2}]",
    "draw@0-3000 again@4000-5000\nmark absolute@1000\nmark boot@2000\n" },
  { "sequences-intern-apart",
    THREAD "[10:2 13:1 60{1:2 4{1:7 2:9}} 12{2{1:1 2:'b'}}] [10:1 12{2{1:1 2:'a'}}]"
           "[10:1 8:1 11{9:1 10:1}] [10:2 8:2 11{9:1 10:1}] [10:1 8:3 11{9:2}] [10:2 8:5 11{9:2}]",
    "a@0-2\nb@1-4\n" },
  { "late-descriptor-and-clock",
    "[10:1 8:100 58:3 11{9:1 11:1 23:'a'}]" END (1150, 1) THREAD "[6{1{1:3 2:0} 1{1:6 2:1000}}]",
    "a@0-50\n" },
  { "any-order",
    THREAD END (30, 1) BEGIN (10, 1, "a") END (20, 1) BEGIN (10, 1, "b") BEGIN (30, 1, "empty")
        END (30, 1),
    "a@0-20(b@0-10) empty@20-20\n" },
  { "unmatched", THREAD END (5, 1) BEGIN (10, 1, "a") EVENT (25, "9:3 23:'m'"),
    "a@5-20?\nmark m@20\n", "byte 24: an end has no open slice on its track; skipped 1 event" },
  { "second-track-of-a-thread",
    THREAD "[60{1:2 4{1:7 2:8}}]" BEGIN (0, 1, "a") BEGIN (1, 2, "b") END (2, 1) END (3, 2),
    "a@0-2\nb@1-3\n" },
  { "async",
    "[60{1:1 3{1:7}}] [60{1:2 5:1}]" BEGIN (0, 2, "get") BEGIN (1, 2, "get") END (2, 2) END (3, 2)
        BEGIN (4, 2, "get") BEGIN (5, 2, "get") END (6, 2),
    "async get@1-2 recursive\nasync get@0-3\nasync get@5-6\nasync get@4-6?\n" },
  { "named-track", "[60{1:2 2:'GPU'}]" BEGIN (0, 2, "a") BEGIN (1, 2, "b") END (2, 2) END (3, 2),
    "a@0-3(b@1-2)\n" },
  { "loop-of-parents", "[60{1:2 5:3}] [60{1:3 5:2}]" BEGIN (0, 2, "a") END (2, 2),
    "async a@0-2\n" },
  { "marks-of-two-tracks",
    THREAD "[60{1:2 5:1}]" EVENT (9, "9:3 11:1 23:'b'") EVENT (4, "9:3 11:2 23:'a'"),
    "mark a@0\nmark b@5\n" },
  { "counters",
    THREAD "[60{1:2 2:'rss' 8{3:3 4:1024}}] [60{1:3 10:'sum' 8{5:1}}] [60{1:4 2:'rss' 8{}}]"
           "[10:1 8:0 11{9:4 11:2 30:2}] [10:1 8:1 11{9:4 11:3 30:5}] [10:1 8:2 11{9:4 11:3 30:-1}]"
           "[10:1 13:1 8:3 11{9:4 11:3 30:1}] [10:1 8:4 11{9:3 23:'m' 45:4 46:d0.5}]",
    "bytes rss@0 2048\nplot sum@1 5\nplot sum@2 4\nplot sum@3 1\nmark m@4\nplot rss #2@4 0.5\n" },
  { "annotations",
    THREAD "[10:1 12{3{1:1 2:'n'} 29{1:1 2:'text'}}]"
           "[10:1 8:0 11{9:1 23:'a' 4{1:1 4:-3} 4{10:'s' 17:1} 4{10:'p' 7:255}"
           " 4{10:'d' 11{10:'x' 12{2:1} 12{5:d1.5}}} 4{10:'bad' 6:'\xff'}}] [10:1 8:1 11{9:2}]",
    "a@0-1{n: -3\ns: text\np: 0xff\nd: {x: [true, 1.5]}\nbad: \xef\xbf\xbd}\n" },
  { "legacy",
    "[10:1 41:1 44{1:7 2:8 6:100}] [10:1 11{1:1 23:'x' 6{2:88 3:5}}]"
    "[10:1 11{1:1 23:'job' 6{2:98 6:3}}] [10:1 11{16:104 6{2:101 6:3}}] [10:1 11{1:0 6{2:79}}]",
    "x@0-5000\nasync job@1000-3000\n", "an event is no slice, instant, counter or flow" },
  { "perf-samples",
    "[10:1 13:1 59{12{1{2:100}}} " FRAMES "] [10:1 8:20 66{2:7 3:8 4:1 6:999}]"
    "[10:1 8:10 66{2:7 3:8 4:2}] [10:1 8:30 66{2:7 3:8}]",
    "main;app+0xff 10000000 @0\nmain;work() 10000000 @10\n", "a sample has no stack" },
  { "stack-samples",
    "[10:1 13:1 59{100{1:'py' 2{2:'alloc' 3:4 5:8}}} " FRAMES " 12{48{1:1 2:7 3:8}}]"
    "[10:1 8:1 135{2:1 6:1 11:3}] [10:1 8:2 135{1{3:8} 5{1{1:'f'} 1{1:'g'}} 11:1}]",
    "main;work() 24 @0\nf;g 8 @1\n" },
  { "streaming-profile", "[10:1 13:1 44{1:7 2:8 6:50} " FRAMES "] [10:1 54{1:1 1:1 2:10 2:5}]",
    "main;work() 1 @0\nmain;work() 1 @5000\n" },
  { "stack-of-an-event", THREAD EVENT (5, "9:3 23:'m' 55{1{1:'f'}} 57:d2.5"),
    "mark m@0\nf 2.5 @0\n" },
  { "other-packets", THREAD "[1{1:0}] [1{1:1}] [33{}] [999{}]" EVENT (5, "9:3 23:'m'"),
    "mark m@0\n", "skipped 3 other packets (2 ftrace, 1 other)" },
  { "lost-packets",
    THREAD "[10:1 13:2 8:1 11{9:3 23:'a'}] [10:1 13:2 42:1 8:2 11{9:3 23:'b'}]"
           "[10:1 13:3 8:3 11{9:3 23:'c'}]",
    "mark a@0\nmark c@2\n", "Perfetto lost packets in 1 place" },
  { "undefined-name", THREAD EVENT (5, "9:3 10:4"), "mark [unnamed]@0\n",
    "an interned id is used before it is defined" },
  { "unknown-clock", THREAD "[10:1 8:1 58:64 11{9:3}]" EVENT (5, "9:3 23:'m'"), "mark m@0\n",
    "an event has no time on a known clock" },
  { "zstd", THREAD "[133:'x']" EVENT (5, "9:3 23:'m'"), "mark m@0\n", "compressed with zstd" },
};

static void
test_case (gconstpointer data)
{
  const Case *given = data;
  g_autoptr (GString) plain = encoded (given->trace);
  g_autoptr (GString) packed = g_string_new (NULL);
  g_autoptr (CprofImported) got = import_string (plain);
  g_autoptr (CprofImported) unpacked = NULL;

  g_assert_no_error (got->error);
  g_assert_cmpstr (got->text, ==, given->text);
  if (given->warning != NULL)
    cprof_assert_contains (got->warnings, given->warning);
  else
    g_assert_cmpstr (got->warnings, ==, "");

  append_compressed (packed, plain);
  unpacked = import_string (packed);
  g_assert_cmpstr (unpacked->text, ==, given->text);

  /* CPROF_TEST_SEEDS names a folder to write these to, as seeds for the fuzzer. */
  if (g_getenv ("CPROF_TEST_SEEDS") != NULL)
    {
      g_autofree char *path = g_build_filename (g_getenv ("CPROF_TEST_SEEDS"), given->name, NULL);

      g_assert_true (g_file_set_contents (path, plain->str, (gssize) plain->len, NULL));
    }
}

static void
test_names (void)
{
  g_autoptr (GString) bytes =
      encoded (THREAD "[60{1:2 3{1:7 6:'app'}}] [10:1 8:1 12{4{1:1 2:'a.c' 4:3} 1{1:1 2:'x'}}"
                      " 11{9:1 23:'a' 3:1 22:'y' 34:1}]"
                      "[10:1 8:2 59{12{1{1:50 4:2}}} " FRAMES " 66{2:7 3:8 4:1}]");
  g_autoptr (CprofImported) got = import_string (bytes);
  g_autofree char *threads = cprof_imported_dup_threads (got);

  g_assert_cmpstr (threads, ==, "7/8 main\n");
  g_assert_cmpstr (cprof_catalog_process (got->catalog, 0)->name, ==, "app");
  g_assert_cmpstr (cprof_imported_site (got, "a")->subsystem, ==, "x,y");
  g_assert_cmpstr (cprof_imported_site (got, "a")->file, ==, "a.c");
  g_assert_cmpuint (cprof_imported_site (got, "a")->line, ==, 3);
  g_assert_cmpstr (cprof_imported_site (got, "main")->module, ==, "/bin/app");
  g_assert_cmpfloat (cprof_imported_event (got, "page-faults")->weight, ==, 50);
}

/* As traced_perf writes two events at a frequency: on the raw clock, with empty strings as iid 0,
 * running counts, and names only in the process tree. */
static void
test_traced_perf (void)
{
  g_autoptr (GString) bytes =
      encoded ("[10:1 6{1{1:6 2:5000} 1{1:5 2:1000}}]"
               "[10:2 8:5000 58:6 13:1 42:1 59{58:5 12{1{2:100 4:10}}}]"
               "[10:2 13:2 12{16{1:0 2:''} 17{1:0 2:''} 5{1:0 2:''}}]"
               "[10:2 13:2 8:1010 " FRAMES " 66{1:0 2:7 3:8 5:2 6:9000 4:1}]"
               "[10:2 13:2 8:1030 12{} 66{1:1 2:7 3:7 5:2 6:400 4:1}]"
               "[10:3 8:5000 58:6 13:1 42:1 59{58:5 12{1{2:100 4:11}}}]"
               "[10:3 13:2 8:1020 " FRAMES " 66{1:0 2:7 3:8 5:2 6:7000 4:1}]"
               "[10:4 8:5100 2{1{1:7 2:1 3:'/bin/app' 3:'--fast'} 1{1:9 3:'other'}"
               " 2{1:8 2:'worker' 3:7} 2{1:7 2:'app' 3:7}}]");
  g_autoptr (CprofImported) got = import_string (bytes);
  g_autofree char *threads = cprof_imported_dup_threads (got);

  g_assert_cmpstr (got->warnings, ==, "");
  g_assert_cmpstr (threads, ==, "7/8 worker\n7/7 app\n");
  g_assert_cmpstr (cprof_catalog_process (got->catalog, 0)->name, ==, "/bin/app");
  g_assert_cmpfloat (cprof_imported_event (got, "cycles-samples")->weight, ==, 2);
  g_assert_cmpfloat (cprof_imported_event (got, "instructions-samples")->weight, ==, 1);
}

typedef struct
{
  CprofSink sink;
  GArray *ends;
} FlowSink;

static void
take_flow_end (CprofSink *sink, const CprofEvent *event)
{
  if (event->kind == CPROF_EVENT_FLOW_OUT || event->kind == CPROF_EVENT_FLOW_IN)
    cprof_flow_ends_add (&((FlowSink *) sink)->ends, event);
}

static void
check_flows (const char *path)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GArray) flows = NULL;
  FlowSink sink = { { .event = take_flow_end } };

  g_assert_true (cprof_read (path, catalog, &sink.sink, NULL, NULL));
  flows = cprof_flow_ends_pair (sink.ends, catalog);
  for (guint i = 0; i < flows->len; i++)
    {
      const CprofFlow *flow = &g_array_index (flows, CprofFlow, i);

      g_string_append_printf (
          text, "%d@%d>%d@%d ", (int) cprof_catalog_thread (catalog, flow->out.thread)->tid,
          (int) flow->out.time_ns, (int) cprof_catalog_thread (catalog, flow->in.thread)->tid,
          (int) flow->in.time_ns);
    }
  g_assert_cmpstr (text->str, ==, "8@0>9@1 9@1>8@2 9@3>8@4 ");
  g_array_unref (sink.ends);
}

/* A chain of three, and then its id again. */
static void
test_flows (void)
{
  g_autoptr (GString) bytes =
      encoded (THREAD "[60{1:2 4{1:7 2:9}}] [8:1 11{9:3 11:2 47:f5}] [8:3 11{9:3 11:2 36:5}]"
                      "[8:0 11{9:1 11:1 47:f5}] [8:2 11{9:2 11:1 48:f5}] [8:4 11{9:3 11:1 42:5}]");
  const char *path = cprof_test_write ("flows", bytes->str, (gssize) bytes->len);
  const char *again = cprof_test_scratch ("again");

  check_flows (path);
  g_assert_true (
      cprof_export_file (path, cprof_export_format_find ("perfetto"), NULL, again, NULL, NULL));
  check_flows (again);
}

static void
test_cut_anywhere (void)
{
  g_autoptr (GString) bytes = encoded (THREAD BEGIN (1, 1, "a") END (2, 1));
  size_t whole = bytes->len;

  encode (bytes, BEGIN (3, 1, "b"));
  for (size_t length = 1; length < bytes->len; length++)
    {
      g_autoptr (CprofImported) got = cprof_imported_from_bytes (bytes->str, (gssize) length);

      g_assert_true (got->error != NULL || g_str_has_prefix (got->text, "a@0-"));
      if (length <= whole)
        continue;
      g_assert_cmpstr (got->text, ==, "a@0-1\n");
      cprof_assert_contains (got->warnings, "the file is cut off inside a packet");
      g_assert_cmpint (cprof_catalog_info (got->catalog)->state, ==, CPROF_STATE_CUT);
    }
}

/* The facts of the run come last, and without them the flame chart must not pass for sections. */
static void
test_own_export_cut (void)
{
  g_autoptr (GString) bytes = encoded ("[10:1 13:1 8:5 " FRAMES " 66{2:7 3:8 4:1}]");
  const char *path = cprof_test_write ("first", bytes->str, (gssize) bytes->len);
  const char *again = cprof_test_scratch ("again");
  g_autoptr (CprofImported) got = NULL;
  g_autofree char *exported = NULL;
  gsize length;

  g_assert_true (
      cprof_export_file (path, cprof_export_format_find ("perfetto"), NULL, again, NULL, NULL));
  g_assert_true (g_file_get_contents (again, &exported, &length, NULL));
  got = cprof_imported_from_bytes (exported, (gssize) length - 1);
  g_assert_cmpstr (got->text, ==, "main;work() 1 @0\n");
  cprof_assert_contains (got->warnings, "cut off");
}

static void
test_damage (void)
{
  g_autoptr (GString) bytes =
      encoded (THREAD BEGIN (1, 1, "a") "[11:'\x0f'] [50:'junk']" END (2, 1));
  g_autoptr (GString) inner = g_string_new (NULL);
  g_autoptr (CprofImported) got = NULL;

  append_compressed (inner, bytes);
  append_compressed (bytes, inner);
  g_string_append (bytes, "rubbish");
  got = import_string (bytes);
  g_assert_cmpstr (got->text, ==, "a@0-1\n");
  cprof_assert_contains (got->warnings, "a packet is damaged; skipped 1 packet");
  cprof_assert_contains (got->warnings, "compressed packets are damaged");
  cprof_assert_contains (got->warnings, "compressed packets are compressed again");
  cprof_assert_contains (got->warnings, "no packet starts here");
}

static void
test_refusals (void)
{
  g_autoptr (GString) kernel = encoded ("[10:1 1{1:0}]");
  g_autoptr (GString) zeros = g_string_new (NULL);
  g_autoptr (GString) bomb = encoded (THREAD);
  g_autoptr (CprofImported) empty = import_string (kernel);
  g_autoptr (CprofImported) large = NULL;
  g_autoptr (CprofImported) text = cprof_imported_from_bytes ("\n\nP;P;P;P 2\n\nP;P;P;P 3\n", -1);

  g_assert_error (empty->error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY);
  cprof_assert_contains (empty->error->message, "only 1 other packet (1 ftrace)");
  g_assert_cmpstr (cprof_catalog_info (text->catalog)->format, ==, "folded");

  memset (g_string_set_size (zeros, 65 << 20)->str, 0, 65 << 20);
  append_compressed (bomb, zeros);
  large = import_string (bomb);
  g_assert_error (large->error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_TOO_LARGE);
  cprof_assert_contains (large->error->message, "in: byte 24: compressed packets unpack to more");
}

/* Several windows of input, in order and shuffled, give the same sections. */
static void
test_order_changes_nothing (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GPtrArray) packets = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GString) sorted = encoded (THREAD);
  g_autoptr (GString) shuffled = encoded (THREAD);
  g_autoptr (CprofImported) first = NULL;
  g_autoptr (CprofImported) second = NULL;
  int n_begun = 0;

  for (int time = 0, depth = 0; time < 40000; time++)
    {
      gboolean begins = depth == 0 || (depth < 9 && g_rand_boolean (random));

      depth += begins ? 1 : -1;
      n_begun += begins && depth == 1;
      g_ptr_array_add (packets, g_strdup_printf ("[10:1 8:%d 11{9:%d 23:'level %d'}]", time,
                                                 begins ? 1 : 2, depth));
      encode (sorted, packets->pdata[time]);
    }
  while (packets->len > 0)
    {
      g_autofree char *packet =
          g_ptr_array_steal_index_fast (packets, g_rand_int_range (random, 0, (int) packets->len));

      encode (shuffled, packet);
    }
  first = import_string (sorted);
  second = import_string (shuffled);
  g_assert_true (g_str_equal (first->text, second->text));
  g_assert_cmpint (cprof_imported_section (first, "level 1")->n_calls
                       + cprof_imported_section (first, "level 1")->n_unfinished,
                   ==, n_begun);
}

void
cprof_add_perfetto_tests (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/import/perfetto/", cases[i].name, NULL);

      g_test_add_data_func (path, &cases[i], test_case);
    }
  g_test_add_func ("/import/perfetto/names", test_names);
  g_test_add_func ("/import/perfetto/traced-perf", test_traced_perf);
  g_test_add_func ("/import/perfetto/flows", test_flows);
  g_test_add_func ("/import/perfetto/cut-anywhere", test_cut_anywhere);
  g_test_add_func ("/import/perfetto/own-export-cut", test_own_export_cut);
  g_test_add_func ("/import/perfetto/damage", test_damage);
  g_test_add_func ("/import/perfetto/refusals", test_refusals);
  g_test_add_func ("/import/perfetto/order-changes-nothing", test_order_changes_nothing);
}
