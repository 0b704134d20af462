/* Every kind of event survives each sink that is not written for it. The events are made from the
 * table of kinds, so a new kind is tested with no change here. */
#include "events/event-record.h"
#include "io/native/writer.h"
#include "load/load.h"
#include "load/merge.h"
#include "load/reader.h"
#include "tests.h"

/* Enough to fill several blocks of the store's log. */
#define N_ROUNDS 400
#define ROUND_NS 1000
#define LENGTH_NS 500

/* A sink that spells out events, by names where they have numbers. */
typedef struct
{
  CprofSink sink;
  CprofCatalog *catalog;
  GPtrArray *lines;
} Listing;

static void
append_site (GString *line, CprofCatalog *catalog, const char *label, uint32_t site)
{
  g_string_append_printf (line, " %s=%s", label,
                          site != CPROF_NONE ? cprof_catalog_site (catalog, site)->name : "none");
}

static void
append_stack (GString *line, CprofCatalog *catalog, const char *label, uint32_t stack)
{
  for (; stack != CPROF_NONE; stack = cprof_catalog_stack (catalog, stack)->parent)
    append_site (line, catalog, label, cprof_catalog_stack (catalog, stack)->site);
}

static void
append_thread (GString *line, CprofCatalog *catalog, const char *label, uint32_t thread)
{
  if (thread != CPROF_NONE)
    g_string_append_printf (line, " %s=%" G_GINT64_FORMAT, label,
                            cprof_catalog_thread (catalog, thread)->tid);
}

static void
list_event (CprofSink *sink, const CprofEvent *event)
{
  CprofCatalog *catalog = ((Listing *) sink)->catalog;
  uint32_t has = cprof_event_traits (event->kind);
  GString *line = g_string_new (NULL);

  g_string_printf (line, "kind=%d time=%" G_GINT64_FORMAT " length=%" G_GINT64_FORMAT, event->kind,
                   event->time_ns, event->length_ns);
  append_thread (line, catalog, "thread", event->thread);
  if (has & CPROF_HAS_SITE)
    append_site (line, catalog, "site", event->site);
  if (has & CPROF_HAS_STACK)
    append_stack (line, catalog, "frame", event->stack);
  if (has & CPROF_HAS_FLAGS)
    g_string_append_printf (line, " flags=%u", event->flags);
  if (has & CPROF_HAS_EVENT)
    g_string_append_printf (line, " event=%s", cprof_catalog_event (catalog, event->event)->name);
  if (has & CPROF_HAS_VALUE)
    g_string_append_printf (line, " value=%a", event->value);
  if (has & CPROF_HAS_BYTES)
    g_string_append_printf (line, " bytes=%" G_GUINT64_FORMAT, event->bytes);
  if (has & CPROF_HAS_ID)
    g_string_append_printf (line, " id=%" G_GUINT64_FORMAT, event->id);
  if (has & CPROF_HAS_OBJECT)
    append_site (line, catalog, "object", event->object);
  if (has & CPROF_HAS_OTHER)
    {
      append_thread (line, catalog, "other", event->other_thread);
      append_stack (line, catalog, "other-frame", event->other_stack);
    }
  if (has & CPROF_HAS_NOTE)
    g_string_append_printf (line, " note=%s#%x", event->note.text ?: "(none)", event->note.rgb);
  g_ptr_array_add (((Listing *) sink)->lines, g_string_free (line, FALSE));
}

static Listing
new_listing (CprofCatalog *catalog)
{
  return (Listing){ { NULL, list_event }, catalog, g_ptr_array_new_with_free_func (g_free) };
}

static int
compare_lines (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* Frees the lines. */
static char *
finish_listing (Listing *listing, gboolean sorts)
{
  g_autoptr (GPtrArray) lines = listing->lines;

  g_assert_cmpuint (lines->len, >, 0);
  if (sorts)
    g_ptr_array_sort (lines, compare_lines);
  g_ptr_array_add (lines, NULL);
  return g_strjoinv ("\n", (char **) lines->pdata);
}

static void
assert_same (Listing listing, Listing expected, gboolean sorts)
{
  g_autofree char *text = finish_listing (&listing, sorts);
  g_autofree char *expected_text = finish_listing (&expected, sorts);

  cprof_assert_same_text (text, expected_text);
}

/* A process with two threads, and the file that the writer made of its events. */
typedef struct
{
  CprofCatalog *catalog;
  GArray *events;
  const char *path;
} Model;

static void
clear_model (Model *model)
{
  cprof_catalog_unref (model->catalog);
  g_array_unref (model->events);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Model, clear_model)

static uint32_t
make_site (CprofCatalog *catalog, int number, uint32_t flags)
{
  g_autofree char *name =
      g_strdup_printf ("n%" G_GINT64_FORMAT "_%d", cprof_catalog_process (catalog, 0)->pid, number);

  return cprof_catalog_intern_site (catalog, &(CprofSite){ .name = name, .flags = flags });
}

static uint32_t
make_stack (CprofCatalog *catalog, int number)
{
  uint32_t root =
      cprof_catalog_intern_stack (catalog, CPROF_NONE, make_site (catalog, 0, CPROF_SITE_FRAME));

  return cprof_catalog_intern_stack (catalog, root, make_site (catalog, number, CPROF_SITE_FRAME));
}

/* It fills every field, so those that the kind lacks must not leak into those that it has. */
static CprofEvent
make_event (CprofCatalog *catalog, CprofEventKind kind, int round)
{
  CprofEvent event = {
    .kind = kind,
    .thread = round % 2,
    .time_ns = kind != CPROF_EVENT_NOTE ? (int64_t) round * ROUND_NS + kind : CPROF_UNKNOWN,
    .length_ns = cprof_event_traits (kind) & CPROF_HAS_LENGTH ? LENGTH_NS : 0,
    .site = make_site (catalog, round % 7, 0),
    .stack = make_stack (catalog, round % 11),
    .flags = round / 2 % 2,
    .event = cprof_catalog_intern_event (catalog, round % 3 == 0 ? "a" : "b", CPROF_UNIT_COUNT),
    .value = round * 1.25,
    .bytes = UINT64_MAX / (round + 1),
    .id = UINT64_MAX - round,
    .object = make_site (catalog, 7 + round % 3, 0),
    .other_thread = 1 - round % 2,
    .other_stack = make_stack (catalog, 11 + round % 3),
    .note = { round % 3 == 2 ? NULL : "d\xc3\xa9j\xc3\xa0",
              round % 4 == 1 ? CPROF_NO_COLOR : (uint32_t) round },
  };

  if (cprof_event_record_kind (kind) == CPROF_RECORD_TYPED && round % 5 == 0)
    event.site = event.stack = event.object = event.other_thread = event.other_stack = CPROF_NONE;
  return event;
}

static Model
new_model (const char *name, int64_t pid, int64_t origin_ns)
{
  Model model = { cprof_catalog_new (), g_array_new (FALSE, FALSE, sizeof (CprofEvent)),
                  cprof_test_scratch (name) };
  g_autoptr (CprofOutput) output = cprof_output_open (model.path, NULL);
  g_autoptr (CprofNativeWriter) writer = cprof_native_writer_new (model.catalog, output);
  CprofSink *sink = cprof_native_writer_input (writer);
  CprofRunInfo *info = cprof_catalog_info (model.catalog);

  info->origin_monotonic_ns = info->origin_wall_ns = origin_ns;
  info->boot_id = "boot";
  cprof_catalog_add_process (model.catalog, pid);
  for (uint32_t thread = 0; thread < 2; thread++)
    {
      cprof_catalog_add_thread (model.catalog, 0, pid + thread);
      /* For the thread's one note. */
      cprof_sink_push_edges (
          sink, thread, &(CprofEdge){ 0, make_site (model.catalog, 0, 0), CPROF_EDGE_BEGIN }, 1);
    }
  for (int round = 0; round < N_ROUNDS; round++)
    for (int kind = 0; kind < CPROF_N_EVENT_KINDS; kind++)
      if (kind != CPROF_EVENT_NOTE || round < 2)
        {
          CprofEvent event = make_event (model.catalog, kind, round);

          g_array_append_val (model.events, event);
          cprof_sink_push (sink, &event);
        }
  for (uint32_t thread = 0; thread < 2; thread++)
    cprof_sink_push_edges (sink, thread, &(CprofEdge){ (int64_t) N_ROUNDS * ROUND_NS }, 1);
  cprof_native_writer_finish (writer);
  g_assert_true (cprof_output_commit (output, NULL));
  return model;
}

static gboolean
is_first_thread (CprofCatalog *catalog, uint32_t thread, gpointer data)
{
  return cprof_catalog_thread (catalog, thread)->tid % 2 == 0;
}

/* Adds what @filter should keep of @model, @shift_ns later. */
static void
add_expected (Listing *listing, const Model *model, const CprofFilter *filter, int64_t shift_ns)
{
  listing->catalog = model->catalog;
  for (guint i = 0; i < model->events->len; i++)
    {
      CprofEvent event = g_array_index (model->events, CprofEvent, i);
      uint32_t traits = cprof_event_traits (event.kind);

      if (filter->keeps_thread != NULL && event.thread != 0 && !(traits & CPROF_FOR_ALL_THREADS))
        continue;
      if (event.kind != CPROF_EVENT_NOTE)
        {
          int64_t start_ns = MAX (event.time_ns, filter->from_ns);
          int64_t length_ns = MIN (event.time_ns + event.length_ns, filter->to_ns) - start_ns;

          if (length_ns < 0)
            continue;
          if (length_ns != event.length_ns && (traits & CPROF_HAS_ENDING))
            event.flags |= CPROF_ENDING_CUT;
          event.time_ns = start_ns + shift_ns;
          event.length_ns = length_ns;
        }
      cprof_sink_push (&listing->sink, &event);
    }
}

static Listing
list_expected (const Model *model, const CprofFilter *filter)
{
  Listing listing = new_listing (NULL);

  add_expected (&listing, model, filter, 0);
  return listing;
}

static Listing
list_file (const char *path, const CprofFilter *filter)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  Listing listing = new_listing (catalog);

  g_assert_true (cprof_read_filtered (path, filter, catalog, &listing.sink, NULL, NULL));
  return listing;
}

static Listing
list_trace (const CprofTrace *trace, const CprofFilter *filter, CprofEventKinds ignored)
{
  Listing listing = new_listing (cprof_trace_catalog (trace));

  listing.sink.ignored = ignored;
  g_assert_true (cprof_trace_replay (trace, filter, &listing.sink, NULL, NULL));
  return listing;
}

/* The range begins and ends inside events that have a length. */
static const CprofFilter filters[] = {
  { 0, INT64_MAX },
  { 150250, 300250 },
  { 0, INT64_MAX, is_first_thread },
  { 150250, 300250, is_first_thread },
};

static void
test_write_read_and_filter (void)
{
  g_auto (Model) model = new_model ("kinds.cprof", 100, 0);

  for (size_t i = 0; i < G_N_ELEMENTS (filters); i++)
    assert_same (list_file (model.path, &filters[i]), list_expected (&model, &filters[i]), TRUE);
}

static void
test_store_replay_and_save (void)
{
  g_auto (Model) model = new_model ("kinds.cprof", 100, 0);
  g_autoptr (CprofTrace) trace = cprof_load (model.path, NULL, NULL);
  const char *copy = cprof_test_scratch ("copy.cprof");

  for (size_t i = 0; i < G_N_ELEMENTS (filters); i++)
    {
      assert_same (list_trace (trace, &filters[i], 0), list_expected (&model, &filters[i]), TRUE);
      g_assert_true (cprof_native_save (trace, &filters[i], copy, NULL, NULL));
      assert_same (list_file (copy, NULL), list_expected (&model, &filters[i]), TRUE);
    }
}

static void
test_merge (void)
{
  g_auto (Model) first = new_model ("first.cprof", 100, 1000);
  g_auto (Model) second = new_model ("second.cprof", 200, 1077);
  const char *merged = cprof_test_scratch ("merged.cprof");
  g_autoptr (CprofOutput) output = cprof_output_open (merged, NULL);
  g_autoptr (GPtrArray) messages = g_ptr_array_new_with_free_func (g_free);
  Listing expected = list_expected (&first, filters);

  add_expected (&expected, &second, filters, 77);
  g_assert_true (cprof_merge ((const char *[]){ first.path, second.path, NULL }, NULL, NULL, output,
                              messages, NULL, NULL));
  g_assert_true (cprof_output_commit (output, NULL));
  assert_same (list_file (merged, NULL), expected, TRUE);
}

/* An allocation and its free, say, are of different kinds and may be on different threads. */
static void
test_typed_keep_their_order (void)
{
  g_auto (Model) model = new_model ("kinds.cprof", 100, 0);
  g_autoptr (CprofTrace) trace = cprof_load (model.path, NULL, NULL);
  Listing expected = new_listing (NULL);

  for (int kind = 0; kind < CPROF_N_EVENT_KINDS; kind++)
    if (cprof_event_record_kind (kind) != CPROF_RECORD_TYPED)
      expected.sink.ignored |= CPROF_KIND (kind);
  add_expected (&expected, &model, filters, 0);
  assert_same (list_trace (trace, NULL, expected.sink.ignored), expected, FALSE);
}

/* A reader that skips such a record, as the first release does, must not lose its place in time. */
static void
test_later_kinds_are_skipped (void)
{
  g_autoptr (Craft) craft = cprof_craft_new ();

  cprof_craft_basics (craft);
  EVENTS (craft, .process = 1, .thread = 1);
  cprof_craft_edges (craft, "a+10");
  ADD (craft, TYPED, .type = CPROF_N_EVENT_KINDS, .time_ns = 15, .site = 1);
  g_assert_cmpint (craft->state.time_ns, ==, 10);
  ADD (craft, TYPED, .type = CPROF_EVENT_MARK, .time_ns = 16, .site = 1);
  ADD (craft, POINT, .type = CPROF_EVENT_SAMPLE, .time_ns = 17, .site = 1);
  cprof_craft_edges (craft, "-20");
  cprof_dump_free (cprof_test_expect (craft, "100/100: a+10 -20\n"));
}

void
cprof_test_add_kinds (void)
{
  g_test_add_func ("/native/kinds/write-read-and-filter", test_write_read_and_filter);
  g_test_add_func ("/native/kinds/store-replay-and-save", test_store_replay_and_save);
  g_test_add_func ("/native/kinds/merge", test_merge);
  g_test_add_func ("/native/kinds/typed-keep-their-order", test_typed_keep_their_order);
  g_test_add_func ("/native/kinds/later-kinds-are-skipped", test_later_kinds_are_skipped);
}
