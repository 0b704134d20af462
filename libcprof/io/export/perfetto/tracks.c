/* Describes Perfetto's tracks, and packs overlapping slices into rows.
 *
 * Perfetto sorts the tracks under a thread by title, and version 47 puts the thread's own track
 * after them. So sections go on one more track under it, whose title is how the others' begin. */
#include "io/export/perfetto/tracks.h"

#include "io/export/long-texts.h"

/* The track of a process or a thread. */
typedef struct
{
  uint64_t uuid; /* 0 until described */
  const char *name;
  uint64_t sections_uuid; /* of a thread; 0 until described */
} Owner;

/* A track under a thread, whose title names the thread. */
typedef struct
{
  uint64_t uuid;
  uint32_t thread;
  const char *thread_name; /* when it was described */
  char *name;              /* NULL for the sections */
  gboolean is_row;         /* shown as one with the others of its name */
} Titled;

/* The tracks of one name under one parent. */
typedef struct
{
  uint64_t parent;
  const char *name;
  CprofPerfettoContent content;
  uint64_t uuid;   /* of the only one, or */
  GSequence *rows; /* of Row, by end */
} Child;

typedef struct
{
  int64_t end_ns;
  uint64_t uuid;
} Row;

struct CprofPerfettoTracks
{
  CprofPackets *packets;
  const CprofSequence *sequence;
  CprofIds *ids;
  GArray *processes; /* of Owner */
  GArray *threads;
  GHashTable *thread_of; /* from a uuid to a thread, plus 1 */
  GArray *titled;
  GHashTable *children;
  uint64_t n_tracks;
};

static guint
hash_child (gconstpointer data)
{
  const Child *child = data;

  return (guint) child->parent * 0x9e3779b1u ^ g_direct_hash (child->name);
}

static gboolean
equal_children (gconstpointer first, gconstpointer second)
{
  const Child *a = first, *b = second;

  return a->parent == b->parent && a->name == b->name && a->content == b->content;
}

static void
free_child (gpointer data)
{
  Child *child = data;

  g_clear_pointer (&child->rows, g_sequence_free);
  g_free (child);
}

CprofPerfettoTracks *
cprof_perfetto_tracks_new (CprofPackets *packets, const CprofSequence *sequence, CprofIds *ids)
{
  CprofPerfettoTracks *self = g_new (CprofPerfettoTracks, 1);

  *self = (CprofPerfettoTracks){
    .packets = packets,
    .sequence = sequence,
    .ids = ids,
    .processes = g_array_new (FALSE, TRUE, sizeof (Owner)),
    .threads = g_array_new (FALSE, TRUE, sizeof (Owner)),
    .thread_of = g_hash_table_new (NULL, NULL),
    .titled = g_array_new (FALSE, FALSE, sizeof (Titled)),
    .children = g_hash_table_new_full (hash_child, equal_children, free_child, NULL),
  };
  return self;
}

void
cprof_perfetto_tracks_free (CprofPerfettoTracks *self)
{
  g_array_unref (self->processes);
  g_array_unref (self->threads);
  g_hash_table_unref (self->thread_of);
  for (guint i = 0; i < self->titled->len; i++)
    g_free (g_array_index (self->titled, Titled, i).name);
  g_array_unref (self->titled);
  g_hash_table_unref (self->children);
  g_free (self);
}

/* Writes a descriptor with a name and a parent. @detail is its field @kind or, if that is 0, more
 * of its own fields. */
static void
describe (CprofPerfettoTracks *self, uint64_t uuid, uint64_t parent, const char *name,
          unsigned kind, const GString *detail)
{
  GString *out = self->packets->bytes;
  size_t packet = cprof_packets_open (self->packets, self->sequence, CPROF_UNKNOWN);
  size_t track = cprof_proto_open (out, PACKET_TRACK_DESCRIPTOR);

  cprof_proto_uint (out, TRACK_UUID, uuid);
  cprof_proto_string (out, TRACK_NAME, name);
  if (parent != 0)
    cprof_proto_uint (out, TRACK_PARENT_UUID, parent);
  if (kind == 0)
    g_string_append_len (out, detail->str, (gssize) detail->len);
  else
    {
      size_t field = cprof_proto_open (out, kind);

      g_string_append_len (out, detail->str, (gssize) detail->len);
      cprof_proto_close (out, field);
    }
  cprof_proto_close (out, track);
  cprof_packets_close (self->packets, packet);
}

/* Returns the owner at @index, and whether it must be described for its name to be @name. */
static gboolean
update_owner (CprofPerfettoTracks *self, GArray *owners, uint32_t index, const char *name,
              uint64_t *uuid)
{
  Owner *owner;
  gboolean is_stale;

  if (index >= owners->len)
    g_array_set_size (owners, index + 1);
  owner = &g_array_index (owners, Owner, index);
  is_stale = owner->uuid == 0 || owner->name != name;
  if (owner->uuid == 0)
    owner->uuid = ++self->n_tracks;
  owner->name = name;
  *uuid = owner->uuid;
  return is_stale;
}

uint64_t
cprof_perfetto_process_track (CprofPerfettoTracks *self, uint32_t process)
{
  const CprofProcess *entry = cprof_catalog_process (self->packets->catalog, process);
  uint64_t uuid;

  if (update_owner (self, self->processes, process, entry->name, &uuid))
    {
      g_autoptr (GString) detail = g_string_new (NULL);
      g_autofree char *name = cprof_ids_dup_process_name (self->ids, process);

      cprof_proto_uint (detail, PROCESS_PID, (uint64_t) cprof_ids_pid (self->ids, process));
      cprof_proto_string (detail, PROCESS_NAME, name);
      describe (self, uuid, 0, NULL, TRACK_PROCESS, detail);
    }
  return uuid;
}

static void
add_life (GString *out, const CprofThread *thread)
{
  size_t life = cprof_proto_open (out, THREAD_LIFE);

  cprof_proto_uint (out, LIFE_START_NS, (uint64_t) thread->start_ns);
  cprof_proto_uint (out, LIFE_END_NS, (uint64_t) thread->end_ns);
  cprof_proto_uint (out, LIFE_CPU_NS, (uint64_t) thread->cpu_ns);
  if (thread->preempted_ns != CPROF_UNKNOWN)
    cprof_proto_uint (out, LIFE_PREEMPTED_NS, (uint64_t) thread->preempted_ns);
  cprof_proto_close (out, life);
}

static uint64_t
update_thread (CprofPerfettoTracks *self, uint32_t thread, gboolean with_life)
{
  const CprofThread *entry = cprof_catalog_thread (self->packets->catalog, thread);
  uint64_t uuid;

  cprof_perfetto_process_track (self, entry->process);
  if (update_owner (self, self->threads, thread, entry->name, &uuid) || with_life)
    {
      g_autoptr (GString) detail = g_string_new (NULL);
      g_autofree char *name = cprof_ids_dup_thread_name (self->ids, thread);

      cprof_proto_uint (detail, THREAD_PID, (uint64_t) cprof_ids_pid (self->ids, entry->process));
      cprof_proto_uint (detail, THREAD_TID, (uint64_t) cprof_ids_tid (self->ids, thread));
      cprof_proto_string (detail, THREAD_NAME, name);
      if (with_life)
        add_life (detail, entry);
      describe (self, uuid, 0, NULL, TRACK_THREAD, detail);
      g_hash_table_insert (self->thread_of, GSIZE_TO_POINTER (uuid), GUINT_TO_POINTER (thread + 1));
    }
  return uuid;
}

uint64_t
cprof_perfetto_thread_track (CprofPerfettoTracks *self, uint32_t thread)
{
  return update_thread (self, thread, FALSE);
}

static const char *
thread_name (const CprofPerfettoTracks *self, uint32_t thread)
{
  return cprof_catalog_thread (self->packets->catalog, thread)->name;
}

static void
describe_titled (CprofPerfettoTracks *self, Titled *track)
{
  g_autofree char *name = cprof_ids_dup_thread_name (self->ids, track->thread);
  g_autofree char *title = g_strdup_printf (
      "%s %" G_GINT64_FORMAT "%s%s", name ?: "Thread", cprof_ids_tid (self->ids, track->thread),
      track->name != NULL ? OWN_TITLE_SEPARATOR : "", track->name ?: "");
  g_autoptr (GString) detail = g_string_new (NULL);

  /* Perfetto renames only a track that it may not merge. */
  if (!track->is_row)
    cprof_proto_uint (detail, TRACK_MERGING, MERGING_NEVER);
  if (track->name == NULL)
    cprof_proto_uint (detail, TRACK_HOLDS_SECTIONS, TRUE);
  track->thread_name = thread_name (self, track->thread);
  describe (self, track->uuid, cprof_perfetto_thread_track (self, track->thread), title, 0, detail);
}

static uint64_t
new_titled (CprofPerfettoTracks *self, uint32_t thread, const char *name, gboolean is_row)
{
  Titled track = { ++self->n_tracks, thread, NULL, g_strdup (name), is_row };

  describe_titled (self, &track);
  g_array_append_val (self->titled, track);
  return track.uuid;
}

uint64_t
cprof_perfetto_sections_track (CprofPerfettoTracks *self, uint32_t thread)
{
  Owner *owner;

  cprof_perfetto_thread_track (self, thread);
  owner = &g_array_index (self->threads, Owner, thread);
  if (owner->sections_uuid == 0)
    owner->sections_uuid = new_titled (self, thread, NULL, FALSE);
  return owner->sections_uuid;
}

void
cprof_perfetto_tracks_finish (CprofPerfettoTracks *self, gboolean with_lives)
{
  CprofCatalog *catalog = self->packets->catalog;

  for (uint32_t i = 0; with_lives && i < cprof_catalog_n_threads (catalog); i++)
    if (cprof_catalog_thread (catalog, i)->cpu_ns != CPROF_UNKNOWN)
      update_thread (self, i, TRUE);
  for (guint i = 0; i < self->processes->len; i++)
    if (g_array_index (self->processes, Owner, i).uuid != 0)
      cprof_perfetto_process_track (self, i);
  for (guint i = 0; i < self->threads->len; i++)
    if (g_array_index (self->threads, Owner, i).uuid != 0)
      cprof_perfetto_thread_track (self, i);
  for (guint i = 0; i < self->titled->len; i++)
    {
      Titled *track = &g_array_index (self->titled, Titled, i);

      if (track->thread_name != thread_name (self, track->thread))
        describe_titled (self, track);
    }
}

static uint64_t
new_track (CprofPerfettoTracks *self, uint64_t parent, const char *name,
           CprofPerfettoContent content, gboolean is_row)
{
  guint thread =
      GPOINTER_TO_UINT (g_hash_table_lookup (self->thread_of, GSIZE_TO_POINTER (parent)));
  g_autoptr (GString) counter = g_string_new (NULL);

  if (thread != 0)
    return new_titled (self, thread - 1, name, is_row);
  if (content == CPROF_PERFETTO_BYTES)
    cprof_proto_uint (counter, COUNTER_UNIT, UNIT_BYTES);
  describe (self, ++self->n_tracks, parent, name,
            content == CPROF_PERFETTO_SLICES ? 0 : TRACK_COUNTER, counter);
  return self->n_tracks;
}

uint64_t
cprof_perfetto_new_track (CprofPerfettoTracks *self, uint64_t parent, const char *name,
                          CprofPerfettoContent content)
{
  return new_track (self, parent, name, content, FALSE);
}

static Child *
find_child (CprofPerfettoTracks *self, uint64_t parent, const char *name,
            CprofPerfettoContent content)
{
  Child key = { .parent = parent, .name = name, .content = content };
  Child *child = g_hash_table_lookup (self->children, &key);

  if (child == NULL)
    {
      child = g_memdup2 (&key, sizeof key);
      g_hash_table_add (self->children, child);
    }
  return child;
}

uint64_t
cprof_perfetto_track (CprofPerfettoTracks *self, uint64_t parent, const char *name,
                      CprofPerfettoContent content)
{
  Child *child = find_child (self, parent, name, content);

  if (child->uuid == 0)
    child->uuid = cprof_perfetto_new_track (
        self, parent, cprof_long_text_fit (self->packets->job, name), content);
  return child->uuid;
}

static int
compare_rows (gconstpointer first, gconstpointer second, gpointer data)
{
  const Row *a = first, *b = second;

  if (a->end_ns != b->end_ns)
    return a->end_ns < b->end_ns ? -1 : 1;
  return (a->uuid > b->uuid) - (a->uuid < b->uuid);
}

uint64_t
cprof_perfetto_free_row (CprofPerfettoTracks *self, uint64_t parent, const char *name,
                         int64_t start_ns, int64_t end_ns)
{
  Child *child = find_child (self, parent, name, CPROF_PERFETTO_SLICES);
  GSequenceIter *place;
  Row *row;

  if (child->rows == NULL)
    child->rows = g_sequence_new (g_free);

  /* Slices come in no set order, so the tightest fit leaves the most room for early ones. */
  place = g_sequence_search (child->rows, &(Row){ start_ns, UINT64_MAX }, compare_rows, NULL);
  if (g_sequence_iter_is_begin (place))
    {
      row = g_new (Row, 1);
      *row = (Row){ end_ns, new_track (self, parent, name, CPROF_PERFETTO_SLICES, TRUE) };
      g_sequence_insert_sorted (child->rows, row, compare_rows, NULL);
      return row->uuid;
    }
  place = g_sequence_iter_prev (place);
  row = g_sequence_get (place);
  row->end_ns = end_ns;
  g_sequence_sort_changed (place, compare_rows, NULL);
  return row->uuid;
}
