/* Takes the chunks that a scan found through the decoders: names, then samples, then sections. */
#include "io/native/reader.h"

#include "format/live.h"
#include "io/native/context.h"

#include <errno.h>
#include <unistd.h>

/* Every writer lists at least this many open sections at the start of a chunk. */
#define ALWAYS_LISTED_DEPTH 32
#define SYMBOL_PATIENCE_US (3 * G_USEC_PER_SEC)

struct CprofNativeReader
{
  CprofReadContext context;
  const CprofFilter *hint;
  bool has_begun;
  bool skips_samples;
  uint64_t header_overhead_ns; /* as far as the catalog has it */
  uint64_t n_bytes;            /* of this scan's payloads */
  uint64_t n_bytes_done;
};

/* What the later event chunks tell about one. */
typedef struct
{
  int64_t later_base_ns; /* the earliest at which any of them starts */
  bool is_needless;
} Outlook;

CprofHeaderStatus
cprof_native_sniff (int fd, CprofFileHeader *header)
{
  CprofFileHeader bytes;
  CprofChunkHeader chunk;
  ssize_t size = TEMP_FAILURE_RETRY (pread (fd, &bytes, sizeof bytes, 0));
  CprofHeaderStatus status = cprof_file_header_read (header, &bytes, MAX (size, 0));

  /* An archive with a trace in it has a chunk there only by a rare chance. */
  if (status == CPROF_HEADER_FOREIGN && cprof_live_read_chunk (fd, CPROF_CHUNK_ALIGN, &chunk))
    return CPROF_HEADER_DAMAGED;
  return status;
}

CprofNativeReader *
cprof_native_reader_new (int fd, const CprofFilter *hint, CprofCatalog *catalog, CprofSink *sink)
{
  CprofNativeReader *self = g_new0 (CprofNativeReader, 1);

  self->hint = hint;
  self->context = (CprofReadContext){
    .catalog = catalog,
    .sink = sink,
    .chunks = cprof_chunks_new (fd),
    .definitions = cprof_definitions_new (catalog),
    .tasks = cprof_tasks_new (catalog),
    .pairing = cprof_pairing_new (catalog, sink),
    .thread_times = CPROF_ID_TABLE (CprofThreadTimes),
    .streams = CPROF_ID_TABLE (CprofEdgeStream *),
    .all_streams = g_ptr_array_new_with_free_func (cprof_read_free_edge_stream),
    .ongoing = g_array_new (FALSE, FALSE, sizeof (CprofRecord)),
    .held_samples = g_array_new (FALSE, FALSE, sizeof (CprofRecord)),
    .next_sequences = CPROF_ID_TABLE (uint64_t),
    .sample_counts = CPROF_ID_TABLE (CprofSampleCounts),
    .stray_ends = cprof_stray_ends_new (),
    .unnamed_in = g_hash_table_new (NULL, NULL),
    .stored_keys = g_hash_table_new (g_str_hash, g_str_equal),
  };
  return self;
}

void
cprof_native_reader_free (CprofNativeReader *self)
{
  CprofReadContext *context = &self->context;

  cprof_read_clear_thread_times (context);
  cprof_editions_clear (&context->editions);
  cprof_id_table_clear (&context->next_sequences);
  cprof_id_table_clear (&context->streams);
  cprof_id_table_clear (&context->sample_counts);
  g_ptr_array_unref (context->all_streams);
  g_array_unref (context->held_samples);
  g_array_unref (context->ongoing);
  cprof_stray_ends_free (context->stray_ends);
  g_hash_table_unref (context->unnamed_in);
  g_hash_table_unref (context->stored_keys);
  cprof_pairing_free (context->pairing);
  cprof_tasks_free (context->tasks);
  cprof_definitions_free (context->definitions);
  cprof_chunks_free (context->chunks);
  g_free (self);
}

void
cprof_native_reader_skip_samples (CprofNativeReader *self)
{
  self->skips_samples = true;
}

static int64_t
find_earliest_base (const GPtrArray *chunks, int64_t earliest_ns)
{
  for (guint i = 0; i < chunks->len; i++)
    earliest_ns = MIN (earliest_ns, ((CprofFoundChunk *) chunks->pdata[i])->header.base_ns);
  return earliest_ns;
}

static void
take_file_header (CprofReadContext *context)
{
  const CprofChunks *chunks = context->chunks;
  CprofRunInfo *info = cprof_catalog_info (context->catalog);

  info->format = "cprof";
  info->origin_monotonic_ns = chunks->header.origin_monotonic_ns;
  info->origin_wall_ns = chunks->header.origin_wall_ns;
  if (chunks->header.boot_id[0] != '\0')
    info->boot_id = cprof_catalog_intern (context->catalog, chunks->header.boot_id, -1);

  context->zero_ns = chunks->header.zero_ns;
  if (chunks->header_status != CPROF_HEADER_OK)
    context->zero_ns =
        find_earliest_base (chunks->samples, find_earliest_base (chunks->events, INT64_MAX));
}

static void
take_fact (CprofReadContext *context, const CprofRecord *record)
{
  CprofCatalog *catalog = context->catalog;
  const char *key = cprof_catalog_intern (catalog, record->name.data, record->name.length);
  const char *text = cprof_catalog_intern (catalog, record->text.data, record->text.length);

  if (key == NULL)
    return;
  if (record->kind == CPROF_RECORD_PROPERTY && g_str_equal (key, "title"))
    cprof_catalog_info (catalog)->title = text;
  else if (record->kind == CPROF_RECORD_PROPERTY)
    cprof_catalog_add_property (catalog, key, text != NULL ? text : "");
  else if (text != NULL)
    {
      cprof_catalog_warn (catalog, key, "%s", text);
      g_hash_table_add (context->stored_keys, (gpointer) key);
    }
  else
    {
      cprof_catalog_warn (catalog, key, NULL);
      g_hash_table_remove (context->stored_keys, key);
    }
}

static void
take_source (CprofCatalog *catalog, const CprofRecord *record)
{
  const char *file = cprof_catalog_intern (catalog, record->file.data, record->file.length);

  if (file != NULL && record->text.data != NULL)
    cprof_stored_sources_add (cprof_catalog_sources (catalog), file, record->text.data,
                              record->text.length, (record->flags & CPROF_SOURCE_MAY_DIFFER) != 0);
}

static void
add_overhead (CprofRunInfo *info, uint64_t more_ns)
{
  int64_t before_ns = MAX (info->overhead_ns, 0);

  info->overhead_ns = before_ns + MIN (more_ns, (uint64_t) (CPROF_MAX_TIME_NS - before_ns));
}

static void
take_name (CprofReadContext *context, const CprofRecord *record)
{
  uint64_t *n_dropped;

  switch (record->kind)
    {
    case CPROF_RECORD_PROCESS:
    case CPROF_RECORD_THREAD:
      cprof_tasks_define (context->tasks, record);
      break;
    case CPROF_RECORD_LIFE:
    case CPROF_RECORD_PROCESS_LIFE:
      cprof_tasks_define_life (context->tasks, record, context->zero_ns);
      break;
    case CPROF_RECORD_OVERHEAD:
      add_overhead (cprof_catalog_info (context->catalog), record->value);
      break;
    case CPROF_RECORD_PROPERTY:
    case CPROF_RECORD_WARNING:
      take_fact (context, record);
      break;
    case CPROF_RECORD_SOURCE:
      take_source (context->catalog, record);
      break;
    case CPROF_RECORD_DROPPED:
      n_dropped = &context->n_dropped[record->type < CPROF_N_DROP_CAUSES ? record->type : 0];
      *n_dropped = MAX (*n_dropped, record->value);
      break;
    case CPROF_RECORD_STATE:
      context->state |= record->flags;
      break;
    default:
      cprof_definitions_define (context->definitions, record);
    }
}

static void
read_name_chunk (CprofReadContext *context, CprofFoundChunk *chunk)
{
  const uint8_t *bytes = cprof_chunks_read (context->chunks, chunk);
  CprofRecord record = { 0 };
  GArray *stacks = NULL;
  CprofDecoder decoder;
  CprofDecoded decoded;

  if (bytes == NULL)
    {
      cprof_editions_remove (&context->editions, chunk->header.serial);
      return;
    }
  if (chunk->header.sequence == CPROF_NAMES_EDITION)
    stacks = cprof_editions_add (&context->editions, chunk->header.serial);
  decoder = cprof_chunk_decoder (chunk, bytes, 0);
  while ((decoded = cprof_decode_slowly (&decoder, &record)) == CPROF_DECODED_RECORD)
    if (record.kind != CPROF_RECORD_STACK_RUN)
      take_name (context, &record);
    else if (stacks != NULL && !cprof_edition_add_run (stacks, context->definitions, &record))
      break;
  if (decoded != CPROF_DECODED_ALL)
    cprof_chunks_spoil (context->chunks, chunk);
}

/* Past the first few, a keep-latest file defines a thread in each of its own chunks. */
static void
read_thread_names (gpointer data, gpointer user_data)
{
  CprofReadContext *context = user_data;
  CprofFoundChunk *chunk = data;
  const uint8_t *bytes = chunk->header.sealed & CPROF_SEAL_ONLY_EDGES
                             ? NULL
                             : cprof_chunks_read (context->chunks, chunk);
  CprofDecoded decoded = CPROF_DECODED_END;
  CprofRecord record = { 0 };
  CprofDecoder decoder;
  uint32_t site;

  if (bytes == NULL)
    return;
  decoder = cprof_chunk_decoder (chunk, bytes, 0);
  while (decoded != CPROF_DECODED_ALL && decoded != CPROF_DECODED_BAD)
    if ((decoded = cprof_decode (&decoder, &site, &record)) == CPROF_DECODED_RECORD
        && record.kind == CPROF_RECORD_THREAD)
      cprof_tasks_define (context->tasks, &record);
}

static uint64_t
count_bytes (const GPtrArray *chunks)
{
  uint64_t n_bytes = 0;

  for (guint i = 0; i < chunks->len; i++)
    n_bytes +=
        ((CprofFoundChunk *) chunks->pdata[i])->end - ((CprofFoundChunk *) chunks->pdata[i])->start;
  return n_bytes;
}

static gboolean
step (CprofNativeReader *self, const CprofFoundChunk *chunk, const CprofProgress *progress,
      GError **error)
{
  self->n_bytes_done += chunk->end - chunk->start;
  return cprof_progress_update (progress, (double) self->n_bytes_done / MAX (self->n_bytes, 1),
                                error);
}

static gboolean
read_chunks (CprofNativeReader *self, GPtrArray *chunks,
             void (*read_chunk) (CprofReadContext *, CprofFoundChunk *),
             const CprofProgress *progress, GError **error)
{
  for (guint i = 0; i < chunks->len; i++)
    {
      read_chunk (&self->context, chunks->pdata[i]);
      if (!step (self, chunks->pdata[i], progress, error))
        return FALSE;
    }
  return TRUE;
}

static int64_t
base_of (const CprofNativeReader *self, const CprofFoundChunk *chunk)
{
  return (int64_t) ((uint64_t) chunk->header.base_ns - self->context.zero_ns);
}

/* Notes and spans reach beyond their chunk, so only one with nothing but edges may be left out. */
static bool
is_needless (CprofNativeReader *self, const CprofFoundChunk *chunk, const CprofFoundChunk *next)
{
  const CprofFilter *hint = self->hint;
  const CprofTask *thread;

  if (hint == NULL || next == NULL || self->context.is_followed
      || !(chunk->header.sealed & CPROF_SEAL_ONLY_EDGES)
      || next->header.sequence != chunk->header.sequence + 1
      || next->header.depth > ALWAYS_LISTED_DEPTH)
    return false;
  if (base_of (self, next) < hint->from_ns || base_of (self, chunk) > hint->to_ns)
    return true;
  if (hint->keeps_thread == NULL)
    return false;
  thread = cprof_tasks_thread (self->context.tasks, chunk->header.thread, &chunk->header);
  return !hint->keeps_thread (self->context.catalog, thread->number, hint->data);
}

static Outlook *
look_ahead (CprofNativeReader *self, const GPtrArray *chunks)
{
  g_autoptr (GHashTable) next_of_thread = g_hash_table_new (NULL, NULL);
  Outlook *outlooks = g_new (Outlook, chunks->len);
  int64_t later_base_ns = INT64_MAX;

  for (guint i = chunks->len; i-- > 0;)
    {
      CprofFoundChunk *chunk = chunks->pdata[i];
      gpointer thread = GUINT_TO_POINTER (chunk->header.thread);

      outlooks[i].later_base_ns = later_base_ns;
      outlooks[i].is_needless =
          is_needless (self, chunk, g_hash_table_lookup (next_of_thread, thread));
      if (outlooks[i].is_needless)
        self->n_bytes -= chunk->end - chunk->start;
      later_base_ns = MIN (later_base_ns, base_of (self, chunk));
      g_hash_table_insert (next_of_thread, thread, chunk);
    }
  return outlooks;
}

/* A later scan will find nothing before @settled_ns. */
static gboolean
read_event_chunks (CprofNativeReader *self, const Outlook *outlooks, int64_t settled_ns,
                   const CprofProgress *progress, GError **error)
{
  CprofReadContext *context = &self->context;
  GPtrArray *chunks = context->chunks->events;

  for (guint i = 0; i < chunks->len; i++)
    {
      if (outlooks[i].is_needless)
        {
          cprof_read_skip_event_chunk (context, chunks->pdata[i]);
          continue;
        }
      cprof_read_event_chunk (context, chunks->pdata[i]);
      cprof_pairing_advance (context->pairing, MIN (outlooks[i].later_base_ns, settled_ns));
      if (!step (self, chunks->pdata[i], progress, error))
        return FALSE;
    }
  return TRUE;
}

/* Returns the time from which samples wait for their symbols. Only a file that is being recorded on
 * this machine has symbols still to come. */
static int64_t
find_patient_from (const CprofFileHeader *header, CprofScan scan)
{
  if (scan != CPROF_SCAN_GROWING || header->writer_protocol == 0 || header->origin_monotonic_ns < 0)
    return INT64_MAX;
  return (g_get_monotonic_time () - SYMBOL_PATIENCE_US) * 1000 - header->origin_monotonic_ns;
}

static void
drop_samples (CprofChunks *chunks)
{
  g_ptr_array_set_size (chunks->samples, 0);
  for (guint i = chunks->names->len; i-- > 0;)
    if (((CprofFoundChunk *) chunks->names->pdata[i])->header.sequence == CPROF_NAMES_EDITION)
      g_ptr_array_remove_index (chunks->names, i);
}

/* Leaves out the chunks that have lost their names to keep-latest mode. */
static void
drop_leftovers (CprofReadContext *context)
{
  CprofChunks *chunks = context->chunks;
  guint n_kept = 0;

  if (chunks->header.n_reused == 0 || chunks->damage.n_places > 0 || chunks->is_cut)
    return;
  context->n_overwritten += cprof_editions_drop_stragglers (&context->editions, chunks->samples);
  for (guint i = 0; i < chunks->events->len; i++)
    {
      CprofFoundChunk *chunk = chunks->events->pdata[i];

      if (cprof_tasks_has_process (context->tasks, chunk->header.process))
        chunks->events->pdata[n_kept++] = chunk;
      else
        chunk->is_spoilt = true;
    }
  context->n_overwritten += chunks->events->len - n_kept;
  g_ptr_array_set_size (chunks->events, n_kept);
}

static void
take_header_overhead (CprofNativeReader *self)
{
  uint64_t overhead_ns = self->context.chunks->header.overhead_ns;

  if (overhead_ns <= self->header_overhead_ns)
    return;
  add_overhead (cprof_catalog_info (self->context.catalog), overhead_ns - self->header_overhead_ns);
  self->header_overhead_ns = overhead_ns;
}

gboolean
cprof_native_reader_read (CprofNativeReader *self, CprofScan scan, gboolean *has_news,
                          const CprofProgress *progress, GError **error)
{
  CprofReadContext *context = &self->context;
  CprofChunks *chunks = context->chunks;
  CprofRunInfo *info = cprof_catalog_info (context->catalog);
  int64_t settled_ns = scan == CPROF_SCAN_GROWING ? context->latest_ns + 1 : INT64_MAX;
  uint64_t n_dropped = info->n_dropped;
  g_autofree Outlook *outlooks = NULL;

  if (!cprof_chunks_scan (chunks, scan, progress, error))
    return FALSE;
  if (!self->has_begun)
    take_file_header (context);
  if (scan == CPROF_SCAN_GROWING)
    {
      context->is_followed = true;
      info->state = CPROF_STATE_LIVE;
    }

  if (self->skips_samples)
    drop_samples (chunks);
  self->n_bytes =
      count_bytes (chunks->names) + count_bytes (chunks->samples) + count_bytes (chunks->events);
  self->n_bytes_done = 0;
  *has_news = self->n_bytes > 0 || !self->has_begun || scan != CPROF_SCAN_GROWING;
  self->has_begun = true;

  if (!read_chunks (self, chunks->names, read_name_chunk, progress, error))
    return FALSE;
  drop_leftovers (context);
  cprof_read_find_window (context);
  if (chunks->header.ring_chunk_size != 0
      && chunks->header.last_id[CPROF_ID_THREAD_NAME] >= CPROF_N_LASTING_THREAD_NAMES)
    g_ptr_array_foreach (chunks->events, read_thread_names, context);
  cprof_tasks_settle (context->tasks);
  take_header_overhead (self);
  context->state |= chunks->header.state;
  info->has_waits =
      (context->state & (CPROF_FILE_HAS_WAITS | CPROF_FILE_LACKS_WAITS)) == CPROF_FILE_HAS_WAITS;
  /* Only a recording can be sure of this: a copy stores overlapping sections in its sample chunks.
   */
  info->lacks_sections =
      !context->is_followed && chunks->events->len == 0 && chunks->header.writer_protocol != 0;

  context->patient_from_ns = find_patient_from (&chunks->header, scan);
  *has_news |= cprof_read_release_samples (context);
  outlooks = look_ahead (self, chunks->events);
  if (!read_chunks (self, chunks->samples, cprof_read_sample_chunk, progress, error))
    return FALSE;
  cprof_read_push_ongoing (context);
  cprof_read_cut_lives (context);
  if (!read_event_chunks (self, outlooks, settled_ns, progress, error))
    return FALSE;
  *has_news |= cprof_pairing_advance (context->pairing, settled_ns);

  if (scan != CPROF_SCAN_GROWING)
    {
      cprof_read_finish_edge_streams (context);
      cprof_pairing_finish (context->pairing);
    }
  cprof_read_assess (context, scan);
  *has_news |= info->n_dropped != n_dropped;
  return TRUE;
}
