/* Frames Perfetto packets, interns names and stacks, and compresses blocks of packets. */
#include "io/export/perfetto/packets.h"

#include "events/site-cache.h"

#include "analysis/summary.h"
#include "io/export/long-texts.h"
#include "io/export/measure.h"

#include <zlib.h>

/* Perfetto asks for compressed blocks of under 512 kB. */
#define BLOCK_BYTES (256 * 1024)
#define MAX_BARE_EVENT_BYTES 64
#define FREE_DEEP_FRAMES 1000000

G_STATIC_ASSERT (sizeof (CprofSiteIids) == sizeof (gpointer));

void
cprof_packets_init (CprofPackets *self, CprofExportJob *job)
{
  *self = (CprofPackets){
    .job = job,
    .catalog = job->catalog,
    /* Less than a block waits between packets, so a bare event always has room. */
    .bytes = g_string_sized_new (BLOCK_BYTES + MAX_BARE_EVENT_BYTES),
  };
}

void
cprof_packets_clear (CprofPackets *self)
{
  g_string_free (self->bytes, TRUE);
}

/* Returns FALSE if the block is better written as it is. */
static gboolean
write_compressed (CprofPackets *self)
{
  uLongf length = compressBound (self->bytes->len);
  g_autoptr (GString) wrapper = g_string_sized_new (length + 32);
  size_t packet = cprof_proto_open (wrapper, TRACE_PACKET);
  size_t field = cprof_proto_open (wrapper, PACKET_COMPRESSED);

  if (compress2 ((Bytef *) wrapper->str + field, &length, (const Bytef *) self->bytes->str,
                 self->bytes->len, Z_BEST_SPEED)
          != Z_OK
      || length >= 2 * BLOCK_BYTES - 1024)
    return FALSE;
  g_string_set_size (wrapper, field + length);
  cprof_proto_close (wrapper, field);
  cprof_proto_close (wrapper, packet);
  cprof_output_write (self->job->output, wrapper->str, wrapper->len);
  return TRUE;
}

void
cprof_packets_flush (CprofPackets *self)
{
  if (self->bytes->len > 0 && !(self->job->options->compress && write_compressed (self)))
    cprof_output_write (self->job->output, self->bytes->str, self->bytes->len);
  g_string_truncate (self->bytes, 0);
}

static size_t
open_packet (CprofPackets *self, const CprofSequence *sequence, unsigned flags)
{
  size_t start = cprof_proto_open (self->bytes, TRACE_PACKET);

  cprof_proto_uint (self->bytes, PACKET_SEQUENCE_ID, sequence->id);
  cprof_proto_uint (self->bytes, PACKET_SEQUENCE_FLAGS, flags);
  return start;
}

size_t
cprof_packets_open (CprofPackets *self, const CprofSequence *sequence, int64_t time_ns)
{
  size_t start = open_packet (self, sequence, SEQUENCE_NEEDS_STATE);

  if (time_ns != CPROF_UNKNOWN)
    cprof_proto_uint (self->bytes, PACKET_TIMESTAMP, (uint64_t) time_ns);
  return start;
}

void
cprof_packets_close (CprofPackets *self, size_t start)
{
  cprof_proto_close (self->bytes, start);
  if (self->bytes->len >= BLOCK_BYTES)
    cprof_packets_flush (self);
}

void
cprof_packets_add_bare_event (CprofPackets *self, const CprofSequence *sequence, int64_t delta_ns,
                              unsigned type, const CprofSiteIids *site)
{
  uint8_t *packet = (uint8_t *) self->bytes->str + self->bytes->len;
  uint8_t *event, *p;

  /* Both messages are short enough for a length of one byte. */
  packet[0] = TRACE_PACKET << 3 | CPROF_WIRE_BYTES;
  p = cprof_proto_put_uint (packet + 2, PACKET_TIMESTAMP, (uint64_t) delta_ns);
  p = cprof_proto_put_uint (p, PACKET_SEQUENCE_ID, sequence->id);
  event = cprof_proto_put_uint (p, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
  event[0] = PACKET_TRACK_EVENT << 3 | CPROF_WIRE_BYTES;
  p = cprof_proto_put_uint (event + 2, EVENT_TYPE, type);
  if (site != NULL)
    {
      if (site->category != 0)
        p = cprof_proto_put_uint (p, EVENT_CATEGORY_IID, site->category);
      p = cprof_proto_put_uint (p, EVENT_NAME_IID, site->name);
      if (site->has_location)
        p = cprof_proto_put_uint (p, EVENT_LOCATION_IID, site->name);
    }
  event[1] = (uint8_t) (p - event - 2);
  packet[1] = (uint8_t) (p - packet - 2);

  self->bytes->len += (size_t) (p - packet);
  if (G_UNLIKELY (self->bytes->len >= BLOCK_BYTES))
    cprof_packets_flush (self);
}

size_t
cprof_sequence_open (CprofSequence *sequence, CprofPackets *packets)
{
  *sequence = (CprofSequence){
    .id = ++packets->n_sequences,
    .sites = g_hash_table_new (NULL, NULL),
    .texts = g_hash_table_new (NULL, NULL),
  };
  return open_packet (packets, sequence, SEQUENCE_STATE_CLEARED);
}

static void
add_clock (GString *out, unsigned id)
{
  size_t clock = cprof_proto_open (out, SNAPSHOT_CLOCK);

  cprof_proto_uint (out, CLOCK_ID, id);
  cprof_proto_uint (out, CLOCK_TIMESTAMP, 0);
  if (id == CLOCK_ID_OF_SEQUENCE)
    cprof_proto_uint (out, CLOCK_IS_INCREMENTAL, TRUE);
  cprof_proto_close (out, clock);
}

void
cprof_sequence_init_for_track (CprofSequence *sequence, CprofPackets *packets, uint64_t uuid)
{
  GString *out = packets->bytes;
  size_t packet = cprof_sequence_open (sequence, packets);
  size_t defaults = cprof_proto_open (out, PACKET_DEFAULTS);
  size_t of_events = cprof_proto_open (out, DEFAULTS_TRACK_EVENT);
  size_t snapshot;

  cprof_proto_uint (out, EVENT_TRACK_UUID, uuid);
  cprof_proto_close (out, of_events);
  cprof_proto_uint (out, DEFAULTS_CLOCK_ID, CLOCK_ID_OF_SEQUENCE);
  cprof_proto_close (out, defaults);

  snapshot = cprof_proto_open (out, PACKET_CLOCK_SNAPSHOT);
  add_clock (out, CLOCK_ID_BOOT);
  add_clock (out, CLOCK_ID_OF_SEQUENCE);
  cprof_proto_close (out, snapshot);
  cprof_packets_close (packets, packet);
}

void
cprof_sequence_clear (CprofSequence *sequence)
{
  g_clear_pointer (&sequence->sites, g_hash_table_unref);
  g_clear_pointer (&sequence->texts, g_hash_table_unref);
  g_clear_pointer (&sequence->stacks, g_hash_table_unref);
  g_clear_pointer (&sequence->mappings, g_hash_table_unref);
}

/* Starts an entry of the table @field, inside interned data. */
static size_t
open_entry (GString *out, unsigned field, uint32_t iid)
{
  size_t entry = cprof_proto_open (out, field);

  cprof_proto_uint (out, ENTRY_IID, iid);
  return entry;
}

static void
define_text (GString *out, unsigned field, uint32_t iid, const char *text)
{
  size_t entry = open_entry (out, field, iid);

  cprof_proto_string (out, ENTRY_TEXT, text);
  cprof_proto_close (out, entry);
}

static uint32_t
add_iid (GHashTable *table, gconstpointer key)
{
  uint32_t iid = g_hash_table_size (table) + 1;

  g_hash_table_insert (table, (gpointer) key, GUINT_TO_POINTER (iid));
  return iid;
}

/* Returns the iid of @text, a string of the catalog, in the table @field; 0 for NULL. */
static uint32_t
intern_text (CprofSequence *sequence, CprofPackets *packets, unsigned field, const char *text)
{
  /* One string may be both a function's name and a file's. */
  gconstpointer key =
      GSIZE_TO_POINTER (GPOINTER_TO_SIZE (text) * 2 + (field == INTERNED_SOURCE_PATH));
  uint32_t iid = GPOINTER_TO_UINT (g_hash_table_lookup (sequence->texts, key));

  if (iid == 0 && text != NULL)
    {
      iid = add_iid (sequence->texts, key);
      define_text (packets->bytes, field, iid, cprof_long_text_fit (packets->job, text));
    }
  return iid;
}

static CprofSiteIids
define_site (CprofSequence *sequence, CprofPackets *packets, const CprofSite *site)
{
  GString *out = packets->bytes;
  size_t packet = cprof_packets_open (packets, sequence, CPROF_UNKNOWN);
  size_t interned = cprof_proto_open (out, PACKET_INTERNED_DATA);
  CprofSiteIids iids = {
    .name = g_hash_table_size (sequence->sites) + 1,
    .category = intern_text (sequence, packets, INTERNED_CATEGORY, site->subsystem),
    .has_location = site->file != NULL,
  };

  define_text (out, INTERNED_EVENT_NAME, iids.name,
               cprof_long_text_fit (packets->job, cprof_site_export_name (packets->catalog, site)));
  if (iids.has_location)
    {
      size_t location = open_entry (out, INTERNED_LOCATION, iids.name);

      cprof_proto_string (out, LOCATION_FILE, cprof_long_text_fit (packets->job, site->file));
      if (site->line != 0)
        cprof_proto_uint (out, LOCATION_LINE, site->line);
      cprof_proto_close (out, location);
    }
  cprof_proto_close (out, interned);
  cprof_packets_close (packets, packet);
  return iids;
}

CprofSiteIids
cprof_sequence_intern_site (CprofSequence *sequence, CprofPackets *packets, uint32_t site)
{
  union
  {
    gpointer packed;
    CprofSiteIids iids;
  } entry = { g_hash_table_lookup (sequence->sites, GUINT_TO_POINTER (site)) };

  if (G_UNLIKELY (entry.packed == NULL))
    {
      entry.iids = define_site (sequence, packets, cprof_catalog_site (packets->catalog, site));
      g_hash_table_insert (sequence->sites, GUINT_TO_POINTER (site), entry.packed);
    }
  return entry.iids;
}

/* Perfetto puts a slash before each part of a path, so a name that is no absolute path stays whole.
 */
static uint32_t
intern_mapping (CprofSequence *sequence, GString *out, const char *module)
{
  uint32_t iid = GPOINTER_TO_UINT (g_hash_table_lookup (sequence->mappings, module));
  uint32_t first_part = sequence->n_path_parts + 1;
  g_auto (GStrv) parts = NULL;
  gboolean is_split;
  size_t mapping;

  if (iid != 0)
    return iid;
  is_split = module[0] == '/' && strchr (module + 1, '/') != NULL;
  parts = g_strsplit (module + is_split, "/", is_split ? -1 : 1);
  for (char **part = parts; *part != NULL; part++)
    define_text (out, INTERNED_MAPPING_PATH, ++sequence->n_path_parts, *part);

  iid = add_iid (sequence->mappings, module);
  mapping = open_entry (out, INTERNED_MAPPING, iid);
  for (uint32_t part = first_part; part <= sequence->n_path_parts; part++)
    cprof_proto_uint (out, MAPPING_PATH_IID, part);
  cprof_proto_close (out, mapping);
  return iid;
}

/* CPROF_NONE stands for the frames that were cut. */
static uint32_t
intern_frame (CprofSequence *sequence, CprofPackets *packets, uint32_t number)
{
  static const CprofSite cut = { .name = "[truncated]", .flags = CPROF_SITE_TRUNCATED };
  uint32_t iid =
      GPOINTER_TO_UINT (g_hash_table_lookup (sequence->sites, GUINT_TO_POINTER (number)));
  const CprofSite *site =
      number != CPROF_NONE ? cprof_catalog_site (packets->catalog, number) : &cut;
  GString *out = packets->bytes;
  size_t packet, interned, frame;
  uint32_t name, file, mapping;

  if (iid != 0)
    return iid;
  iid = add_iid (sequence->sites, GUINT_TO_POINTER (number));
  packet = cprof_packets_open (packets, sequence, CPROF_UNKNOWN);
  interned = cprof_proto_open (out, PACKET_INTERNED_DATA);
  name = intern_text (sequence, packets, INTERNED_FUNCTION_NAME, site->name);
  file = intern_text (sequence, packets, INTERNED_SOURCE_PATH, site->file);
  mapping = intern_mapping (sequence, out, cprof_site_module_name (site));

  frame = open_entry (out, INTERNED_FRAME, iid);
  cprof_proto_uint (out, FRAME_FUNCTION_NAME_IID, name);
  cprof_proto_uint (out, FRAME_MAPPING_IID, mapping);
  /* A line has many addresses. Perfetto merges frames of one name and address, so each gets a
   * number in its place. */
  cprof_proto_uint (out, FRAME_ADDRESS, iid);
  if (site->flags & OWN_FRAME_FLAGS)
    cprof_proto_uint (out, FRAME_SITE_FLAGS, site->flags & OWN_FRAME_FLAGS);
  if (file != 0)
    cprof_proto_uint (out, FRAME_SOURCE_PATH_IID, file);
  if (file != 0 && site->line != 0)
    cprof_proto_uint (out, FRAME_LINE, site->line);
  cprof_proto_close (out, frame);
  cprof_proto_close (out, interned);
  cprof_packets_close (packets, packet);
  return iid;
}

/* Each stack is spelt out from its root, so samples at every depth would take its square. */
static gboolean
must_cut (CprofSequence *sequence, CprofPackets *packets, uint32_t depth)
{
  uint64_t n_allowed =
      FREE_DEEP_FRAMES
      + (uint64_t) CPROF_EXPORT_MAX_REPEATS * cprof_catalog_n_stacks (packets->catalog);

  if (depth <= CPROF_EXPORT_MAX_DEPTH)
    return FALSE;
  if (sequence->n_deep_frames > n_allowed)
    {
      packets->n_cut_stacks++;
      return TRUE;
    }
  sequence->n_deep_frames += depth - CPROF_EXPORT_MAX_DEPTH;
  return FALSE;
}

static void
define_stack (CprofSequence *sequence, CprofPackets *packets, uint32_t stack, uint32_t iid)
{
  uint32_t depth = cprof_catalog_stack (packets->catalog, stack)->depth + 1;
  gboolean is_cut = must_cut (sequence, packets, depth);
  uint32_t n_frames = is_cut ? CPROF_PERFETTO_CUT_FRAMES + 1 : depth;
  g_autofree uint32_t *frames = g_new (uint32_t, n_frames);
  GString *out = packets->bytes;
  size_t packet, interned, callstack;

  for (uint32_t i = n_frames; i-- > 0;)
    {
      const CprofStack *entry = cprof_catalog_stack (packets->catalog, stack);

      frames[i] = intern_frame (sequence, packets, is_cut && i == 0 ? CPROF_NONE : entry->site);
      stack = entry->parent;
    }

  packet = cprof_packets_open (packets, sequence, CPROF_UNKNOWN);
  interned = cprof_proto_open (out, PACKET_INTERNED_DATA);
  callstack = open_entry (out, INTERNED_CALLSTACK, iid);
  /* Never packed: Perfetto would lose the stack. */
  for (uint32_t i = 0; i < n_frames; i++)
    cprof_proto_uint (out, CALLSTACK_FRAME_IID, frames[i]);
  cprof_proto_close (out, callstack);
  cprof_proto_close (out, interned);
  cprof_packets_close (packets, packet);
}

uint32_t
cprof_sequence_intern_stack (CprofSequence *sequence, CprofPackets *packets, uint32_t stack)
{
  uint32_t iid;

  stack = cprof_catalog_interned_stack (packets->catalog, stack);
  if (sequence->stacks == NULL)
    {
      sequence->stacks = g_hash_table_new (NULL, NULL);
      sequence->mappings = g_hash_table_new (NULL, NULL);
    }
  iid = GPOINTER_TO_UINT (g_hash_table_lookup (sequence->stacks, GUINT_TO_POINTER (stack)));
  if (iid == 0)
    {
      iid = add_iid (sequence->stacks, GUINT_TO_POINTER (stack));
      define_stack (sequence, packets, stack, iid);
    }
  return iid;
}
