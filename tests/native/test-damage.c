/* Cut, damaged and senseless files. Every dump also checks the promises of sink.h. */
#include "analysis/summary.h"
#include "load/reader.h"
#include "store/store.h"
#include "tests.h"

#define N_RANDOM_FILES 400

/* Whether the byte at @offset belongs to a header or a payload. */
static gboolean
is_used (const GByteArray *bytes, size_t offset)
{
  size_t inside = offset % CPROF_CHUNK_ALIGN;
  const CprofChunkHeader *chunk = (CprofChunkHeader *) (bytes->data + offset - inside);

  return inside < (offset == inside ? sizeof (CprofFileHeader) : sizeof *chunk + chunk->used);
}

static guint
count_lines_and_edges (const char *events)
{
  guint n = 0;

  for (; *events != '\0'; events++)
    n += *events == '\n' || *events == '+';
  return n;
}

static void
test_cut_anywhere (void)
{
  g_autoptr (GByteArray) bytes = cprof_test_slurp (FORMAT_1);
  g_autoptr (Dump) whole = cprof_dump (FORMAT_1);
  g_autofree char *last_events = NULL;

  for (size_t size = 1; size < bytes->len; size++)
    {
      g_autoptr (Dump) dump = NULL;

      if (!is_used (bytes, size - 1) && size % CPROF_CHUNK_ALIGN != 0 && size != bytes->len - 1)
        continue;
      dump = cprof_dump (cprof_test_write ("cut.cprof", bytes->data, size));
      cprof_assert_contains (dump->warnings, "cut short");
      g_assert_null (strstr (dump->warnings, "damaged"));
      g_assert_cmpint (cprof_catalog_info (dump->catalog)->state, ==, CPROF_STATE_CUT);
      g_free (last_events);
      last_events = g_strdup (dump->events);
    }
  g_assert_cmpstr (last_events, ==, whole->events);
}

static void
test_cut_keeps_what_came_before (void)
{
  g_autoptr (Craft) craft = cprof_craft_new ();
  g_autoptr (Dump) dump = NULL;
  size_t end;

  cprof_craft_basics (craft);
  end = EVENTS (craft, .thread = 1) + sizeof (CprofChunkHeader);
  cprof_craft_edges (craft, "a+1 b+2 -3");
  end += craft->payload->len;
  cprof_craft_edges (craft, "c+4 -5 -6");
  dump = cprof_dump (cprof_test_write ("cut.cprof", cprof_craft_finish (craft)->data, end + 1));
  g_assert_cmpstr (dump->events, ==, "100/100: a+1 b+2 -3 ?3\n");
}

/* The header's counters and an unsealed chunk change in place, and so have no checksum. */
static gboolean
is_checked (const GByteArray *bytes, size_t offset)
{
  size_t inside = offset % CPROF_CHUNK_ALIGN;
  const CprofChunkHeader *chunk = (CprofChunkHeader *) (bytes->data + offset - inside);

  if (offset == inside)
    return offset < offsetof (CprofFileHeader, state);
  return chunk->sealed || inside < offsetof (CprofChunkHeader, used);
}

static void
test_any_byte_damaged (void)
{
  g_autoptr (GByteArray) bytes = cprof_test_slurp (FORMAT_1);
  g_autoptr (Dump) whole = cprof_dump (FORMAT_1);

  for (size_t offset = 0; offset < bytes->len; offset++)
    {
      g_autoptr (Dump) dump = NULL;
      guint8 flipped = g_test_rand_int_range (1, 256);
      gboolean has_checksum = is_checked (bytes, offset);

      if (!is_used (bytes, offset) || offset / 4 == offsetof (CprofFileHeader, version) / 4)
        continue;
      bytes->data[offset] ^= flipped;
      dump = cprof_dump (cprof_test_write ("damaged.cprof", bytes->data, bytes->len));
      /* A chunk whose seal is wiped looks like one that was still being written. */
      has_checksum &= is_checked (bytes, offset);
      bytes->data[offset] ^= flipped;

      if (has_checksum && strstr (dump->warnings, "damaged") == NULL)
        g_assert_cmpstr (dump->events, ==, whole->events);
      g_assert_cmpuint (count_lines_and_edges (dump->events), >=, 10);
    }
}

static void
test_damaged_chunk (void)
{
  static const size_t places[] = { 0, 12, sizeof (CprofChunkHeader) + 3 };

  for (size_t i = 0; i < G_N_ELEMENTS (places); i++)
    {
      g_autoptr (Craft) craft = cprof_craft_new ();
      g_autoptr (Dump) dump = NULL;
      size_t offset;

      cprof_craft_basics (craft);
      EVENTS (craft, .thread = 1);
      cprof_craft_edges (craft, "a+1 b+2 -3");
      offset = EVENTS (craft, .thread = 1, .sequence = 1, .base_ns = 3);
      cprof_craft_edges (craft, "a@1 c+4 -5");
      EVENTS (craft, .thread = 1, .sequence = 2, .base_ns = 5);
      cprof_craft_edges (craft, "a@1 d+6 -7 -8");
      cprof_craft_finish (craft)->data[offset + places[i]] ^= 0x40;
      dump = cprof_test_expect (craft, "100/100: a+1 b+2 -3 d+6 -7 -8\n");
      cprof_assert_contains (dump->warnings,
                             "damaged in 1 place, first in the chunk at byte 12288");
    }
}

static void
test_unpublished_chunk (void)
{
  g_autoptr (Craft) craft = cprof_craft_new ();
  g_autoptr (Dump) dump = NULL;
  size_t offset;

  craft->leaves_unsealed = TRUE;
  cprof_craft_basics (craft);
  offset = EVENTS (craft, .thread = 2);
  EVENTS (craft, .thread = 1);
  cprof_craft_edges (craft, "a+1 -2");
  memset (cprof_craft_finish (craft)->data + offset, 0, offsetof (CprofChunkHeader, kind));
  dump = cprof_test_expect (craft, "100/100: a+1 -2\n");
  g_assert_cmpstr (dump->warnings, ==, "");
}

static void
test_lost_names (void)
{
  g_autoptr (Craft) craft = cprof_craft_new ();
  g_autoptr (Dump) dump = NULL;

  EVENTS (craft, .thread = 9, .process = 9, .pid = 5, .tid = 6);
  cprof_craft_edges (craft, "a+1 b+2 -3 -4");
  dump = cprof_test_expect (craft, "5/6: [lost name 1]+1 [lost name 2]+2 -3 -4\n");
  cprof_assert_contains (dump->warnings, "lost 2 of the names");
}

/* Mostly small, so that ids meet, and now and then extreme. */
static uint64_t
random_number (void)
{
  static const uint64_t extremes[] = {
    UINT32_MAX, INT64_MAX, (uint64_t) INT64_MAX + 1, UINT64_MAX, UINT64_C (1) << 62, 70000,
  };

  if (g_test_rand_int_range (0, 30) == 0)
    return extremes[g_test_rand_int_range (0, G_N_ELEMENTS (extremes))];
  return g_test_rand_int_range (0, 5);
}

static void
add_random_record (Craft *craft, uint32_t kind)
{
  static const char *const texts[] = { NULL, "", "x", "\xff\xfe", "nanoseconds", "off-cpu" };
  CprofRecord record;
  uint64_t bits = random_number () * g_test_rand_int ();

  for (size_t at = 0; at < offsetof (CprofRecord, time_ns); at += sizeof (uint32_t))
    *(uint32_t *) ((char *) &record + at) = random_number ();
  for (size_t at = offsetof (CprofRecord, time_ns); at < offsetof (CprofRecord, name);
       at += sizeof (uint64_t))
    memcpy ((char *) &record + at, &(uint64_t){ random_number () }, sizeof (uint64_t));
  for (size_t at = offsetof (CprofRecord, name); at < sizeof record; at += sizeof (CprofBytes))
    *(CprofBytes *) ((char *) &record + at) =
        TEXT (texts[g_test_rand_int_range (0, G_N_ELEMENTS (texts))]);
  memcpy (&record.real, &bits, sizeof bits);
  record.kind = kind;
  record.time_ns = (uint64_t) record.time_ns + craft->state.time_ns - 1;
  cprof_craft_add (craft, &record);
}

static void
add_random_chunk (Craft *craft)
{
  uint32_t kind = g_test_rand_int_range (CPROF_CHUNK_NAMES, CPROF_CHUNK_SAMPLES + 1);

  cprof_craft_begin (craft, (CprofChunkHeader){
                                .kind = kind,
                                .thread = random_number (),
                                .process = random_number (),
                                .sequence = random_number (),
                                .base_ns = random_number (),
                                .end_ns = random_number (),
                                .depth = random_number (),
                                .sealed = random_number (),
                            });
  if (kind == CPROF_CHUNK_EVENTS && g_test_rand_bit ())
    cprof_craft_edges (craft, "b@2 a@1");
  for (int n = g_test_rand_int_range (0, 60); n > 0; n--)
    if (kind == CPROF_CHUNK_NAMES)
      add_random_record (
          craft, n % 5 == 0 ? CPROF_RECORD_STACK
                            : g_test_rand_int_range (CPROF_RECORD_SITE, CPROF_N_RECORD_KINDS));
    else
      add_random_record (
          craft, g_test_rand_int_range (kind == CPROF_CHUNK_EVENTS ? 0 : 2, CPROF_RECORD_NOTE + 1));
  for (int n = g_test_rand_int_range (-40, 40); n > 0; n--)
    g_byte_array_append (craft->payload, &(guint8){ g_test_rand_int () }, 1);
}

/* Checksums stop a fuzzer at the door, so these files have good ones round senseless records. */
static void
test_senseless_records (void)
{
  for (int i = 0; i < N_RANDOM_FILES; i++)
    {
      g_autoptr (Craft) craft = cprof_craft_new ();
      g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
      g_autoptr (CprofStore) store = cprof_store_new (catalog);
      g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, CPROF_SUMMARY_PATHS);
      const char *path;
      CprofTee tee;

      craft->header.zero_ns = random_number ();
      craft->header.ring_chunk_size = g_test_rand_bit () * CPROF_CHUNK_ALIGN;
      if (g_test_rand_bit ())
        cprof_craft_basics (craft);
      for (int n = 0; n < 10; n++)
        add_random_chunk (craft);
      path = cprof_craft_write (craft, "random.cprof");

      cprof_dump_free (cprof_dump (path));
      cprof_tee_init (&tee, cprof_store_input (store), cprof_summarizer_input (summarizer));
      cprof_read_filtered (path, i % 2 == 0 ? &(CprofFilter){ 2, 3 } : NULL, catalog, &tee.sink,
                           NULL, NULL);
      cprof_trace_unref (cprof_store_snapshot (store));
      cprof_summary_unref (cprof_summarizer_snapshot (summarizer));
    }
}

void
cprof_test_add_damage (void)
{
  g_test_add_func ("/native/cut/opens-at-any-byte-with-a-warning", test_cut_anywhere);
  g_test_add_func ("/native/cut/keeps-what-came-before", test_cut_keeps_what_came_before);
  g_test_add_func ("/native/damage/of-any-byte-is-told-or-harmless", test_any_byte_damaged);
  g_test_add_func ("/native/damage/costs-only-its-chunk", test_damaged_chunk);
  g_test_add_func ("/native/damage/a-chunk-that-was-being-begun-is-none", test_unpublished_chunk);
  g_test_add_func ("/native/damage/lost-names-stay-apart", test_lost_names);
  g_test_add_func ("/native/damage/senseless-records-break-no-promise", test_senseless_records);
}
