/* Walks a file's chunks, and comes back to those that may change. */
#include "io/native/chunks.h"

#include "events/catalog.h"
#include "format/live.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* In keep-latest mode a chunk may be reused before the reader gets to it, so up to this much is
 * copied as soon as it is found. */
#define MAX_COPIED_BYTES (256u << 20)
#define STEPS_PER_UPDATE 1024

typedef struct
{
  uint64_t start;
  uint64_t end;
} Range;

typedef struct
{
  CprofChunks found;
  int fd;
  bool is_growing;
  bool defers; /* what is found now waits for the next scan */
  uint64_t tail;
  uint64_t damage_end;
  GArray *holes;   /* of Range: what writers have claimed and may yet fill */
  GPtrArray *open; /* of CprofFoundChunk: those that may still grow */
  GQueue ring;     /* of CprofFoundChunk: read to the end, and waiting to be reused; oldest first */
  uint64_t last_serial;
  bool misses_serials;
  size_t n_copied;
  uint8_t *buffer;
  size_t buffer_size;
} Scanner;

static void
free_chunk (gpointer data)
{
  CprofFoundChunk *chunk = data;

  g_free (chunk->copy);
  g_free (chunk);
}

CprofChunks *
cprof_chunks_new (int fd)
{
  Scanner *self = g_new0 (Scanner, 1);

  self->fd = fd;
  self->tail = CPROF_CHUNK_ALIGN;
  self->holes = g_array_new (FALSE, FALSE, sizeof (Range));
  self->open = g_ptr_array_new ();
  self->found.names = g_ptr_array_new ();
  self->found.samples = g_ptr_array_new ();
  self->found.events = g_ptr_array_new ();
  return &self->found;
}

void
cprof_chunks_free (CprofChunks *chunks)
{
  Scanner *self = (Scanner *) chunks;

  g_ptr_array_set_free_func (self->open, free_chunk);
  g_ptr_array_unref (self->open);
  g_queue_clear_full (&self->ring, free_chunk);
  g_array_unref (self->holes);
  g_ptr_array_unref (chunks->names);
  g_ptr_array_unref (chunks->samples);
  g_ptr_array_unref (chunks->events);
  g_free (self->buffer);
  g_free (self);
}

static size_t
read_at (int fd, void *dest, size_t size, uint64_t offset)
{
  return MAX (TEMP_FAILURE_RETRY (pread (fd, dest, size, offset)), 0);
}

static void
read_file_header (Scanner *self)
{
  CprofChunks *found = &self->found;
  CprofFileHeader bytes;
  struct stat status;

  found->header_status =
      cprof_file_header_read (&found->header, &bytes, read_at (self->fd, &bytes, sizeof bytes, 0));
  if (found->header_status != CPROF_HEADER_OK)
    cprof_file_header_init (&found->header);
  found->file_size = fstat (self->fd, &status) == 0 ? status.st_size : 0;
}

static bool
is_in_ring (const Scanner *self, const CprofFoundChunk *chunk)
{
  return self->found.header.ring_chunk_size != 0
         && (chunk->header.kind != CPROF_CHUNK_NAMES
             || chunk->header.sequence != CPROF_NAMES_LASTING);
}

static gboolean
copy_payload (Scanner *self, CprofFoundChunk *chunk, uint8_t *dest)
{
  CprofChunkHeader present = chunk->header;

  present.used = chunk->end;
  switch (cprof_live_copy_payload (self->fd, chunk->offset, &present, chunk->start, dest))
    {
    case CPROF_COPY_REUSED:
      chunk->is_spoilt = true;
      return FALSE;
    case CPROF_COPY_OK:
      if (chunk->start > 0 || chunk->end < chunk->header.used
          || cprof_chunk_is_intact (&chunk->header, dest))
        return TRUE;
      break;
    default:
      break;
    }
  cprof_chunks_spoil (&self->found, chunk);
  return FALSE;
}

static void
copy_early (Scanner *self, CprofFoundChunk *chunk)
{
  if (!self->is_growing || !is_in_ring (self, chunk) || chunk->is_spoilt || chunk->copy != NULL
      || (self->n_copied += chunk->end - chunk->start) > MAX_COPIED_BYTES)
    return;
  chunk->copy = g_malloc (chunk->end - chunk->start + 1);
  copy_payload (self, chunk, chunk->copy);
}

static void
add_chunk (Scanner *self, uint64_t offset, const CprofChunkHeader *header)
{
  CprofFoundChunk *chunk;

  if (header->kind < CPROF_CHUNK_NAMES || header->kind > CPROF_CHUNK_SAMPLES)
    return;
  chunk = g_new (CprofFoundChunk, 1);
  *chunk = (CprofFoundChunk){
    .header = *header,
    .offset = offset,
    .is_fresh = true,
    .is_deferred = self->defers && header->kind != CPROF_CHUNK_NAMES,
  };
  g_ptr_array_add (self->open, chunk);
  if (self->is_growing && header->sealed)
    {
      chunk->end = header->used;
      copy_early (self, chunk);
    }
}

static void
add_hole (Scanner *self, uint64_t start, uint64_t end)
{
  Range *last =
      self->holes->len > 0 ? &g_array_index (self->holes, Range, self->holes->len - 1) : NULL;

  if (last != NULL && last->end == start)
    last->end = end;
  else
    g_array_append_vals (self->holes, &(Range){ start, end }, 1);
}

/* Whether @header is of a chunk whose writer was killed while setting it up. That is no damage. */
static bool
is_unpublished (const Scanner *self, const CprofChunkHeader *header)
{
  if (header->magic != 0 || header->size == 0 || header->size % CPROF_CHUNK_ALIGN != 0)
    return false;
  return header->size == self->found.header.ring_chunk_size
         || (self->found.header.writer_protocol != 0 && header->sealed == 0
             && header->used == header->open_size);
}

/* Handles a page with no chunk header in a file at rest: it is unused, cut or damaged. Returns the
 * next offset to try. */
static uint64_t
step_over (Scanner *self, uint64_t offset)
{
  static const uint8_t zeros[CPROF_CHUNK_ALIGN];
  union
  {
    CprofChunkHeader header;
    uint8_t bytes[CPROF_CHUNK_ALIGN];
  } page = { 0 };
  size_t size = read_at (self->fd, &page, sizeof page, offset);
  uint64_t next = offset + CPROF_CHUNK_ALIGN;

  if (size > 0 && memcmp (&page, zeros, size) == 0)
    {
      off_t data = lseek (self->fd, next, SEEK_DATA);

      if (data < 0)
        return errno == ENXIO ? MAX (next, self->found.file_size) : next;
      return MAX (next, (uint64_t) data - data % CPROF_CHUNK_ALIGN);
    }

  if (size > 0 && size < sizeof page.header)
    self->found.is_cut = true;
  else if (is_unpublished (self, &page.header))
    return offset + page.header.size;
  else
    {
      if (offset != self->damage_end)
        cprof_damage_add (&self->found.damage, offset);
      self->damage_end = next;
    }
  return next;
}

/* Looks for chunks from @offset, which it moves on, up to @end. */
static gboolean
walk (Scanner *self, uint64_t *offset, uint64_t end, const CprofProgress *progress, GError **error)
{
  uint64_t file_size = self->found.file_size;

  for (unsigned step = 1; *offset < end; step++)
    {
      CprofChunkHeader header;

      if (step % STEPS_PER_UPDATE == 0 && !cprof_progress_update (progress, 0, error))
        return FALSE;
      if (self->is_growing && *offset + CPROF_CHUNK_ALIGN > file_size)
        break;

      if (cprof_live_read_chunk (self->fd, *offset, &header))
        {
          if (*offset + header.size > file_size)
            {
              if (self->is_growing)
                break;
              self->found.is_cut = true;
            }
          add_chunk (self, *offset, &header);
          *offset += header.size;
        }
      else if (self->is_growing)
        {
          add_hole (self, *offset, *offset + CPROF_CHUNK_ALIGN);
          *offset += CPROF_CHUNK_ALIGN;
        }
      else
        *offset = step_over (self, *offset);
    }
  return TRUE;
}

static gboolean
walk_holes_and_tail (Scanner *self, const CprofProgress *progress, GError **error)
{
  g_autoptr (GArray) holes = g_steal_pointer (&self->holes);
  uint64_t end = self->found.file_size;

  self->holes = g_array_new (FALSE, FALSE, sizeof (Range));
  for (guint i = 0; i < holes->len; i++)
    {
      Range hole = g_array_index (holes, Range, i);

      if (!walk (self, &hole.start, hole.end, progress, error))
        return FALSE;
      if (hole.start < hole.end)
        add_hole (self, hole.start, hole.end);
      /* A chunk may reach past the end that the file had when the hole was found. */
      self->tail = MAX (self->tail, hole.start);
    }

  if (self->is_growing && self->found.header.claimed != 0)
    end = MIN (end, self->found.header.claimed);
  return walk (self, &self->tail, end, progress, error);
}

/* Reads @chunk's header again. Returns false if its place has been reused, and then adds the chunk
 * or the hole that is there now. */
static bool
refresh (Scanner *self, CprofFoundChunk *chunk)
{
  CprofChunkHeader header;

  if (!cprof_live_read_chunk (self->fd, chunk->offset, &header))
    add_hole (self, chunk->offset, chunk->offset + chunk->header.size);
  else if (header.serial != chunk->header.serial)
    add_chunk (self, chunk->offset, &header);
  else
    {
      if (header.used >= chunk->header.used && header.kind == chunk->header.kind)
        chunk->header = header;
      return true;
    }
  return false;
}

static void
refresh_open (Scanner *self, bool only_names)
{
  for (guint i = 0, n = self->open->len; i < n; i++)
    {
      CprofFoundChunk *chunk = self->open->pdata[i];

      if (only_names && chunk->header.kind != CPROF_CHUNK_NAMES)
        continue;
      chunk->is_deferred = false;
      /* A sealed chunk is final, unless it is in the keep-latest ring and so may be reused. */
      if (chunk->is_replaced || (chunk->header.sealed && !is_in_ring (self, chunk))
          || refresh (self, chunk))
        continue;
      chunk->is_replaced = true;
      chunk->is_spoilt |= chunk->copy == NULL;
    }
}

static bool
is_new_serial (const Scanner *self, const CprofFoundChunk *chunk, uint64_t max_serial)
{
  return chunk->header.serial > self->last_serial && chunk->header.serial <= max_serial;
}

/* Finds the new chunks, with serials up to @max_serial, that took old ones' places in the ring.
 * Writers reuse the oldest first, so the search usually ends early. */
static void
find_reused (Scanner *self, uint64_t max_serial)
{
  uint64_t n_wanted = max_serial - self->last_serial;
  bool checks_all = self->misses_serials || !self->is_growing;

  for (guint i = 0; i < self->open->len; i++)
    n_wanted -= is_new_serial (self, self->open->pdata[i], max_serial);

  for (GList *link = self->ring.head, *next; link != NULL && (n_wanted > 0 || checks_all);
       link = next)
    {
      guint n_open = self->open->len;

      next = link->next;
      if (refresh (self, link->data))
        continue;
      if (self->open->len > n_open)
        n_wanted -= is_new_serial (self, self->open->pdata[n_open], max_serial);
      free_chunk (link->data);
      g_queue_delete_link (&self->ring, link);
    }
  self->misses_serials = n_wanted > 0;
  self->last_serial = max_serial;
}

/* Marks what the last scan returned as read, and frees the chunks that can have no more. */
static void
retire (Scanner *self)
{
  guint n_kept = 0;

  for (guint i = 0; i < self->open->len; i++)
    {
      CprofFoundChunk *chunk = self->open->pdata[i];

      if (!chunk->is_deferred)
        {
          g_clear_pointer (&chunk->copy, g_free);
          chunk->start = chunk->end;
          chunk->is_fresh = false;
        }
      if (chunk->is_deferred || (!chunk->header.sealed && !chunk->is_spoilt))
        self->open->pdata[n_kept++] = chunk;
      else if (is_in_ring (self, chunk) && !chunk->is_replaced)
        g_queue_push_tail (&self->ring, chunk);
      else
        free_chunk (chunk);
    }
  g_ptr_array_set_size (self->open, n_kept);
  g_ptr_array_set_size (self->found.names, 0);
  g_ptr_array_set_size (self->found.samples, 0);
  g_ptr_array_set_size (self->found.events, 0);
}

static int
compare_serials (gconstpointer a, gconstpointer b)
{
  uint64_t first = (*(CprofFoundChunk *const *) a)->header.serial;
  uint64_t second = (*(CprofFoundChunk *const *) b)->header.serial;

  return CPROF_COMPARE (first, second);
}

static void
list_news (Scanner *self, uint64_t max_serial)
{
  GPtrArray *lists[] = {
    [CPROF_CHUNK_NAMES] = self->found.names,
    [CPROF_CHUNK_EVENTS] = self->found.events,
    [CPROF_CHUNK_SAMPLES] = self->found.samples,
  };

  g_ptr_array_sort (self->open, compare_serials);
  for (guint i = 0; i < self->open->len; i++)
    {
      CprofFoundChunk *chunk = self->open->pdata[i];
      uint64_t payload = chunk->offset + sizeof chunk->header;
      uint64_t room = self->found.file_size - MIN (payload, self->found.file_size);

      if (chunk->header.kind != CPROF_CHUNK_NAMES && chunk->header.serial > max_serial)
        chunk->is_deferred = true;
      if (chunk->is_deferred)
        continue;

      chunk->end = MAX (MIN (chunk->header.used, room), chunk->start);
      if (chunk->end == chunk->start && !chunk->is_fresh && !chunk->is_spoilt
          && !chunk->header.sealed)
        continue;
      g_ptr_array_add (lists[chunk->header.kind], chunk);
      copy_early (self, chunk);
    }
}

gboolean
cprof_chunks_scan (CprofChunks *chunks, CprofScan scan, const CprofProgress *progress,
                   GError **error)
{
  Scanner *self = (Scanner *) chunks;
  bool is_growing = scan != CPROF_SCAN_AT_REST, has_shared_writers;
  uint64_t n_serials;

  retire (self);
  read_file_header (self);
  self->is_growing = is_growing;
  has_shared_writers = is_growing && chunks->header.writer_protocol != 0;

  /* A writer ends a chunk before it begins the next. So for every chunk begun by now, this scan
   * will see the earlier ones whole. */
  n_serials = chunks->header.n_serials;
  self->defers = false;
  self->n_copied = 0;
  refresh_open (self, false);
  if (!walk_holes_and_tail (self, progress, error))
    return FALSE;
  if (chunks->header.ring_chunk_size != 0)
    find_reused (self, n_serials);

  /* Names are written before the events that use them, so a second look finds all that those events
   * need. Other chunks that it finds wait for the next scan. */
  if (has_shared_writers)
    {
      self->defers = true;
      read_file_header (self);
      if (!walk_holes_and_tail (self, progress, error))
        return FALSE;
      if (chunks->header.ring_chunk_size != 0)
        find_reused (self, chunks->header.n_serials);
      refresh_open (self, true);
    }

  if (!is_growing && (chunks->file_size < MAX (chunks->header.size, CPROF_CHUNK_ALIGN)))
    chunks->is_cut = true;
  /* A short ring may have been wholly reused during the scan, and no other scan follows, so take
   * every chunk that was found. */
  if (scan == CPROF_SCAN_GLIMPSE && chunks->header.ring_chunk_size != 0)
    n_serials = UINT64_MAX;
  list_news (self, has_shared_writers ? n_serials : UINT64_MAX);
  return TRUE;
}

const uint8_t *
cprof_chunks_read (CprofChunks *chunks, CprofFoundChunk *chunk)
{
  Scanner *self = (Scanner *) chunks;
  size_t size = chunk->end - chunk->start;

  if (chunk->is_spoilt)
    return NULL;
  if (chunk->copy != NULL)
    return chunk->copy;

  if (size >= self->buffer_size)
    {
      g_free (self->buffer);
      self->buffer = g_try_malloc (size + 1);
      self->buffer_size = self->buffer != NULL ? size + 1 : 0;
    }
  if (self->buffer == NULL)
    {
      cprof_chunks_spoil (chunks, chunk);
      return NULL;
    }
  return copy_payload (self, chunk, self->buffer) ? self->buffer : NULL;
}

CprofDecoder
cprof_chunk_decoder (const CprofFoundChunk *chunk, const uint8_t *bytes, int64_t zero_ns)
{
  CprofDecoder decoder = { bytes, bytes + (chunk->end - chunk->start), chunk->state };

  if (chunk->is_fresh)
    {
      decoder = cprof_decoder (&chunk->header, bytes, chunk->end);
      decoder.state.time_ns = (uint64_t) decoder.state.time_ns - zero_ns;
    }
  return decoder;
}

void
cprof_chunks_spoil (CprofChunks *chunks, CprofFoundChunk *chunk)
{
  /* Where the file is cut, a broken last record is no further damage. */
  if (chunk->end == chunk->header.used)
    cprof_damage_add (&chunks->damage, chunk->offset);
  chunk->is_spoilt = true;
}
