/* Reads the descriptors of tracks, and decides what each track becomes and on which thread. */
#include "io/import/perfetto/perfetto.h"
#include "util/pair-map.h"

/* How far up a track's thread or process is looked for. Parents may form a loop. */
#define MAX_ANCESTORS 100

CprofPftraceTrack *
cprof_pftrace_track (CprofPftrace *self, uint64_t uuid)
{
  CprofPftraceTrack *track = cprof_map_find (&self->tracks, uuid)->pointer;

  if (G_LIKELY (track != NULL))
    return track;
  track = g_new (CprofPftraceTrack, 1);
  *track = (CprofPftraceTrack){ uuid, .pid = CPROF_UNKNOWN, .tid = CPROF_UNKNOWN, .multiplier = 1 };
  cprof_pftrace_keep (&self->tracks, uuid, track);
  g_ptr_array_add (self->track_list, track);
  return track;
}

/* Returns the pid. */
static int64_t
read_process (CprofPftrace *self, CprofSlice message)
{
  int64_t pid = (int64_t) cprof_pftrace_field (self, message, PROCESS_PID).value;
  CprofSlice name = cprof_pftrace_field (self, message, PROCESS_NAME).bytes;

  if (name.length > 0)
    cprof_pftrace_keep (&self->process_names, pid, cprof_pftrace_text (self, name));
  return pid;
}

static void
read_thread (CprofPftrace *self, CprofSlice message, CprofPftraceTrack *track)
{
  CprofProtobufField field;

  self->sequence->thread = track;
  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == THREAD_REFERENCE_US)
      self->sequence->reference_us = field.value;
    else if (!self->is_surveying)
      continue;
    else if (field.number == THREAD_PID)
      track->pid = (int64_t) field.value;
    else if (field.number == THREAD_TID)
      track->tid = (int64_t) field.value;
    else if (field.number == THREAD_LIFE)
      cprof_pftrace_read_life (self, field.bytes, track);
    else if (field.number == THREAD_NAME)
      track->thread_name = cprof_pftrace_text (self, field.bytes) ?: track->thread_name;
  if (cprof_map_find (&self->thread_tracks, track->tid)->pointer == NULL)
    cprof_pftrace_keep (&self->thread_tracks, track->tid, track);
}

static void
read_counter (CprofPftrace *self, CprofSlice message, CprofPftraceTrack *track)
{
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == COUNTER_BUILT_IN_TYPE)
      track->is_built_in = field.value != 0;
    else if (field.number == COUNTER_UNIT)
      track->is_bytes = field.value == UNIT_BYTES;
    else if (field.number == COUNTER_MULTIPLIER && field.value != 0)
      track->multiplier = (double) (int64_t) field.value;
    else if (field.number == COUNTER_IS_INCREMENTAL)
      track->is_incremental = field.value != 0;
}

void
cprof_pftrace_describe_track (CprofPftrace *self, CprofSlice message)
{
  CprofPftraceTrack *track =
      cprof_pftrace_track (self, cprof_pftrace_field (self, message, TRACK_UUID).value);
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == TRACK_THREAD)
      read_thread (self, field.bytes, track);
    else if (!self->is_surveying)
      continue;
    else if (field.number == TRACK_NAME || field.number == TRACK_STATIC_NAME
             || field.number == TRACK_ATRACE_NAME)
      track->name = cprof_pftrace_text (self, field.bytes) ?: track->name;
    else if (field.number == TRACK_PARENT_UUID && field.value != 0)
      track->parent = cprof_pftrace_track (self, field.value);
    else if (field.number == TRACK_PROCESS)
      track->pid = read_process (self, field.bytes);
    else if (field.number == TRACK_HOLDS_SECTIONS)
      track->holds_sections = TRUE;
    else if (field.number == TRACK_COUNTER)
      read_counter (self, field.bytes, track);
}

void
cprof_pftrace_describe_process (CprofPftrace *self, CprofSlice message)
{
  read_process (self, message);
}

void
cprof_pftrace_describe_thread (CprofPftrace *self, CprofSlice message)
{
  uint64_t ids = cprof_pair_key (cprof_pftrace_field (self, message, THREAD_PID).value,
                                 cprof_pftrace_field (self, message, THREAD_TID).value);

  read_thread (self, message, cprof_pftrace_track (self, cprof_pftrace_made_up_uuid (ids, 0)));
}

/* A process is named by the first word of its command. */
static void
list_task (CprofPftrace *self, CprofSlice message, unsigned name_field, CprofMap *names)
{
  uint64_t id = cprof_pftrace_field (self, message, TREE_TASK_ID).value;
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == name_field && field.bytes.length > 0)
      {
        cprof_pftrace_keep (names, id, cprof_pftrace_text (self, field.bytes));
        return;
      }
}

void
cprof_pftrace_add_process_tree (CprofPftrace *self, CprofSlice message)
{
  CprofProtobufField field;

  if (!self->is_surveying)
    return;
  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == TREE_PROCESS)
      list_task (self, field.bytes, TREE_PROCESS_WORD, &self->listed_processes);
    else if (field.number == TREE_THREAD)
      list_task (self, field.bytes, TREE_THREAD_NAME, &self->listed_threads);
}

static const char *
thread_name (const CprofPftraceTrack *track)
{
  return track->thread_name ?: track->name;
}

static uint32_t
find_thread (CprofPftrace *self, int64_t pid, CprofImportId tid, const char *name)
{
  uint32_t n_known = cprof_catalog_n_threads (self->catalog);
  uint32_t thread = cprof_importer_thread (self->importer, (CprofImportId){ pid }, tid);
  const char *process_name;

  if (thread < n_known)
    return thread;
  process_name = cprof_map_find (&self->process_names, pid)->pointer
                     ?: cprof_map_find (&self->listed_processes, pid)->pointer;
  name = name ?: cprof_map_find (&self->listed_threads, tid.number)->pointer;
  if (process_name != NULL)
    cprof_catalog_name_process (
        self->catalog, cprof_catalog_thread (self->catalog, thread)->process, process_name);
  if (name != NULL)
    cprof_catalog_name_thread (self->catalog, thread, name);
  return thread;
}

uint32_t
cprof_pftrace_thread (CprofPftrace *self, int64_t pid, int64_t tid)
{
  const CprofPftraceTrack *track = cprof_map_find (&self->thread_tracks, tid)->pointer;

  if (track != NULL && pid == CPROF_UNKNOWN && tid != CPROF_UNKNOWN)
    pid = track->pid;
  return find_thread (self, pid, (CprofImportId){ tid },
                      track != NULL && track->pid == pid ? thread_name (track) : NULL);
}

/* Returns the nearest track that is a thread's or a process's, or NULL. */
static const CprofPftraceTrack *
find_owner (const CprofPftraceTrack *track)
{
  for (int i = 0; track != NULL && i < MAX_ANCESTORS; i++, track = track->parent)
    if (track->pid != CPROF_UNKNOWN || track->tid != CPROF_UNKNOWN)
      return track;
  return NULL;
}

static CprofPftraceRole
find_role (const CprofPftrace *self, const CprofPftraceTrack *track)
{
  if (track->has_values && !track->edges.is_used)
    return track->is_built_in || (self->is_own && track->echoes_snapshots) ? CPROF_PFTRACE_IGNORED
                                                                           : CPROF_PFTRACE_PLOT;
  if (track->tid != CPROF_UNKNOWN || track->holds_sections)
    return CPROF_PFTRACE_SECTIONS;
  if (self->is_own)
    return cprof_pftrace_own_role (track);
  /* A named track outside any process is a timeline of its own, such as a device's. */
  return track->name != NULL && find_owner (track) == NULL ? CPROF_PFTRACE_SECTIONS
                                                           : CPROF_PFTRACE_ASYNCS;
}

static uint32_t
find_track_thread (CprofPftrace *self, const CprofPftraceTrack *track)
{
  const CprofPftraceTrack *owner = find_owner (track);

  if (owner == NULL)
    return find_thread (self, CPROF_UNKNOWN,
                        (CprofImportId){ CPROF_UNKNOWN, track->role == CPROF_PFTRACE_SECTIONS
                                                            ? track->name
                                                            : NULL },
                        NULL);
  if (owner->tid == CPROF_UNKNOWN)
    return cprof_pftrace_thread (self, owner->pid, owner->pid);
  return find_thread (self, owner->pid, (CprofImportId){ owner->tid }, thread_name (owner));
}

/* Two tracks' slices do not nest, so a second track with the same ids gets a thread of its own. */
static void
keep_sections_apart (CprofPftrace *self, CprofPftraceTrack *track, CprofPairMap *takers)
{
  const CprofThread *taken = cprof_catalog_thread (self->catalog, track->thread);
  uint32_t n_taken = takers->n_used;

  if (cprof_pair_map_add (takers, track->thread, 0, n_taken) == n_taken)
    return;
  track->thread = cprof_catalog_add_thread (self->catalog, taken->process, taken->tid);
  if (thread_name (track) != NULL)
    cprof_catalog_name_thread (self->catalog, track->thread, thread_name (track));
}

/* A plot is known by its process and its name, so a second counter with both gets a number. */
static void
name_plot (CprofPftrace *self, CprofPftraceTrack *track, CprofMap *counts)
{
  CprofSite site = { .name = track->name ?: "[unnamed]" };
  uint64_t key;
  uint64_t count;

  track->plot_site = cprof_catalog_intern_site (self->catalog, &site);
  key = cprof_pair_key (cprof_catalog_thread (self->catalog, track->thread)->process,
                        track->plot_site);
  count = cprof_map_find (counts, key)->number + 1;
  cprof_pftrace_keep (counts, key, GSIZE_TO_POINTER (count));
  if (count == 1 || self->is_own)
    return;
  g_string_printf (self->text, "%s #%" G_GUINT64_FORMAT, site.name, count);
  site.name = self->text->str;
  track->plot_site = cprof_catalog_intern_site (self->catalog, &site);
}

void
cprof_pftrace_place_tracks (CprofPftrace *self)
{
  g_auto (CprofPairMap) takers = { 0 };
  g_auto (CprofPairMap) plot_counts = { 0 };
  g_auto (CprofPairMap) markers = { 0 }; /* by thread: a track with marks */

  for (guint i = 0; i < self->track_list->len; i++)
    {
      CprofPftraceTrack *track = self->track_list->pdata[i];

      track->total = 0;
      if (track->life != NULL && self->is_own)
        cprof_catalog_set_thread_life (self->catalog, find_track_thread (self, track),
                                       track->life->start_ns, track->life->end_ns,
                                       track->life->cpu_ns, track->life->preempted_ns);
      if (track->edges.is_used || track->marks.is_used || track->has_values || track->has_flows)
        track->role = find_role (self, track);
      if (track->role == CPROF_PFTRACE_IGNORED)
        continue;

      track->thread = find_track_thread (self, track);
      if (track->role == CPROF_PFTRACE_SECTIONS && track->edges.is_used)
        keep_sections_apart (self, track, &takers);
      if (track->has_values)
        name_plot (self, track, &plot_counts);
      /* Without perf only some waits are seen. The closing facts say so, except in the first
       * release's export, which has all waits or none. */
      if (track->role == CPROF_PFTRACE_WAITS && self->about != NULL)
        cprof_catalog_info (self->catalog)->has_waits = TRUE;

      /* A thread's marks must be in order across its tracks. */
      if (track->marks.is_used && track->role < CPROF_PFTRACE_FRAMES)
        {
          CprofPftraceTrack *first =
              self->track_list->pdata[cprof_pair_map_add (&markers, track->thread, 0, i)];

          if (first != track)
            first->marks.is_shuffled = track->marks.is_shuffled = TRUE;
        }
    }
}
