/* Translates catalog numbers at their first use, shifts times, and keeps clashing pids apart. */
#include "events/remap.h"

#define BATCH_SIZE 512

struct CprofRemap
{
  CprofSink sink;
  CprofCatalog *from;
  CprofJoint *joint;
  int64_t offset_ns;
  char *name;
  /* Each holds the joint number plus 1, or 0. */
  GArray *sites;
  GArray *stacks;
  GArray *processes;
  GArray *threads;
  GArray *events;
  GHashTable *own_pids; /* from a pid of this trace to its joint process, plus 1 */
  GArray *path;         /* scratch */
};

void
cprof_joint_init (CprofJoint *joint, CprofCatalog *catalog, CprofSink *sink)
{
  *joint = (CprofJoint){
    .catalog = catalog,
    .sink = sink,
    .pids = g_hash_table_new (g_int64_hash, g_int64_equal),
    .is_timed = g_hash_table_new (NULL, NULL),
  };
}

void
cprof_joint_clear (CprofJoint *joint)
{
  g_clear_pointer (&joint->pids, g_hash_table_unref);
  g_clear_pointer (&joint->is_timed, g_hash_table_unref);
}

static inline uint32_t *
slot_of (GArray *map, uint32_t number)
{
  if (G_UNLIKELY (number >= map->len))
    g_array_set_size (map, number + 1);
  return &g_array_index (map, uint32_t, number);
}

static inline uint32_t
map_site (CprofRemap *self, uint32_t site)
{
  uint32_t *slot = slot_of (self->sites, site);

  if (G_UNLIKELY (*slot == 0))
    *slot =
        1 + cprof_catalog_intern_site (self->joint->catalog, cprof_catalog_site (self->from, site));
  return *slot - 1;
}

static uint32_t map_stack (CprofRemap *self, uint32_t stack);

/* Copies the innermost frame or site of @stack onto @caller, a stack of the joint catalog. */
static uint32_t
extend_stack (CprofRemap *self, uint32_t caller, uint32_t stack)
{
  CprofCatalog *joint = self->joint->catalog;
  const CprofFrame *frame = cprof_catalog_frame (self->from, stack);

  if (frame == NULL)
    return cprof_catalog_intern_stack (
        joint, caller, map_site (self, cprof_catalog_stack (self->from, stack)->site));
  return cprof_catalog_add_frame (
      joint, &(CprofFrame){ frame->address, cprof_catalog_intern (joint, frame->build_id, -1),
                            caller, map_stack (self, frame->interned) });
}

/* It recurses only once, since an interned stack has no frames. */
static uint32_t
map_stack (CprofRemap *self, uint32_t stack)
{
  guint n_outer = self->path->len;
  uint32_t mapped = 0;

  while (stack != CPROF_NONE && (mapped = *slot_of (self->stacks, stack)) == 0)
    {
      const CprofFrame *frame = cprof_catalog_frame (self->from, stack);

      g_array_append_val (self->path, stack);
      stack = frame != NULL ? frame->caller : cprof_catalog_stack (self->from, stack)->parent;
    }

  while (self->path->len > n_outer)
    {
      stack = g_array_index (self->path, uint32_t, self->path->len - 1);
      g_array_set_size (self->path, self->path->len - 1);
      mapped = 1 + extend_stack (self, mapped != 0 ? mapped - 1 : CPROF_NONE, stack);
      *slot_of (self->stacks, stack) = mapped;
    }
  return mapped - 1;
}

static int64_t
shift_id (int64_t id, uint64_t shift)
{
  return id != CPROF_UNKNOWN ? (int64_t) (id + shift) : id;
}

static uint32_t
map_process (CprofRemap *self, uint32_t process)
{
  CprofJoint *joint = self->joint;
  CprofProcess *source = cprof_catalog_process (self->from, process);
  uint32_t *slot = slot_of (self->processes, process);
  uint32_t namesake = GPOINTER_TO_UINT (g_hash_table_lookup (self->own_pids, &source->pid));
  int64_t pid = source->pid;

  if (*slot != 0)
    return *slot - 1;

  /* A pid that the kernel reused within one trace stays as that trace has it. */
  if (namesake != 0)
    pid = cprof_catalog_process (joint->catalog, namesake - 1)->pid;
  else
    while (pid != CPROF_UNKNOWN && g_hash_table_contains (joint->pids, &pid))
      pid = shift_id (pid, CPROF_PID_STEP);

  joint->n_renumbered += pid != source->pid;
  *slot = 1 + cprof_catalog_add_process (joint->catalog, pid);
  g_hash_table_add (joint->pids, &cprof_catalog_process (joint->catalog, *slot - 1)->pid);
  g_hash_table_insert (self->own_pids, &source->pid, GUINT_TO_POINTER (*slot));
  return *slot - 1;
}

static uint32_t
map_thread (CprofRemap *self, uint32_t thread)
{
  CprofCatalog *joint = self->joint->catalog;
  uint32_t *slot = slot_of (self->threads, thread);

  if (G_UNLIKELY (*slot == 0))
    {
      const CprofThread *source = cprof_catalog_thread (self->from, thread);
      uint32_t process = map_process (self, source->process);
      uint64_t shift = (uint64_t) cprof_catalog_process (joint, process)->pid
                       - cprof_catalog_process (self->from, source->process)->pid;

      *slot = 1 + cprof_catalog_add_thread (joint, process, shift_id (source->tid, shift));
    }
  return *slot - 1;
}

/* An event's samples all have times or none has, so one of the other sort gets a name of its own.
 */
static uint32_t
map_event (CprofRemap *self, uint32_t event, gboolean is_timed)
{
  uint32_t *slot = slot_of (self->events, event);
  const CprofSampledEvent *source;
  g_autoptr (GString) name = NULL;
  gpointer was_timed;
  uint32_t number;

  if (G_LIKELY (*slot != 0))
    return *slot - 1;

  /* Reports show the first event first, so the order must not follow that of the samples. */
  for (uint32_t i = 0; i < event; i++)
    {
      source = cprof_catalog_event (self->from, i);
      cprof_catalog_intern_event (self->joint->catalog, source->name, source->unit);
    }

  source = cprof_catalog_event (self->from, event);
  for (name = g_string_new (source->name);;
       g_string_append (name, is_timed ? " (with times)" : " (without times)"))
    {
      number = cprof_catalog_intern_event (self->joint->catalog, name->str, source->unit);
      if (!g_hash_table_lookup_extended (self->joint->is_timed, GUINT_TO_POINTER (number), NULL,
                                         &was_timed)
          || GPOINTER_TO_INT (was_timed) == is_timed)
        break;
    }
  g_hash_table_insert (self->joint->is_timed, GUINT_TO_POINTER (number),
                       GINT_TO_POINTER (is_timed));
  *slot = number + 1;
  return number;
}

static inline int64_t
map_time (const CprofRemap *self, int64_t time_ns)
{
  return MIN (time_ns, INT64_MAX - self->offset_ns) + self->offset_ns;
}

static void
remap_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  CprofRemap *self = (CprofRemap *) sink;
  CprofEdge batch[BATCH_SIZE];

  thread = map_thread (self, thread);
  for (size_t n; n_edges > 0; edges += n, n_edges -= n)
    {
      n = MIN (n_edges, BATCH_SIZE);
      for (size_t i = 0; i < n; i++)
        batch[i] = (CprofEdge){
          map_time (self, edges[i].time_ns),
          edges[i].kind == CPROF_EDGE_BEGIN ? map_site (self, edges[i].site) : 0,
          edges[i].kind,
        };
      cprof_sink_push_edges (self->joint->sink, thread, batch, n);
    }
}

static void
remap_event (CprofSink *sink, const CprofEvent *event)
{
  CprofRemap *self = (CprofRemap *) sink;
  uint32_t has = cprof_event_traits (event->kind);
  gboolean is_timed = event->time_ns != CPROF_UNKNOWN;
  CprofEvent mapped = *event;

  if (is_timed)
    {
      mapped.time_ns = map_time (self, event->time_ns);
      mapped.length_ns = map_time (self, cprof_event_end_ns (event)) - mapped.time_ns;
    }
  mapped.thread = map_thread (self, event->thread);
  if ((has & CPROF_HAS_SITE) && event->site != CPROF_NONE)
    mapped.site = map_site (self, event->site);
  if ((has & CPROF_HAS_STACK) && event->stack != CPROF_NONE)
    mapped.stack = map_stack (self, event->stack);
  if (has & CPROF_HAS_EVENT)
    mapped.event = map_event (self, event->event, is_timed);
  if ((has & CPROF_HAS_OBJECT) && event->object != CPROF_NONE)
    mapped.object = map_site (self, event->object);
  if ((has & CPROF_HAS_OTHER) && event->other_thread != CPROF_NONE)
    mapped.other_thread = map_thread (self, event->other_thread);
  if ((has & CPROF_HAS_OTHER) && event->other_stack != CPROF_NONE)
    mapped.other_stack = map_stack (self, event->other_stack);
  cprof_sink_push (self->joint->sink, &mapped);
}

static GArray *
new_map (void)
{
  return g_array_new (FALSE, TRUE, sizeof (uint32_t));
}

CprofRemap *
cprof_remap_new (CprofCatalog *from, CprofJoint *joint, int64_t offset_ns, const char *name)
{
  CprofRemap *self = g_new (CprofRemap, 1);

  *self = (CprofRemap){
    .sink = { remap_edges, remap_event },
    .from = from,
    .joint = joint,
    .offset_ns = offset_ns,
    .name = g_strdup (name),
    .sites = new_map (),
    .stacks = new_map (),
    .processes = new_map (),
    .threads = new_map (),
    .events = new_map (),
    .own_pids = g_hash_table_new (g_int64_hash, g_int64_equal),
    .path = new_map (),
  };
  if (cprof_catalog_keeps_frames (joint->catalog))
    cprof_catalog_keep_frames (from);
  return self;
}

CprofSink *
cprof_remap_input (CprofRemap *self)
{
  return &self->sink;
}

static void
map_process_life (CprofRemap *self, CprofProcessLife life, uint32_t mapped)
{
  uint32_t parent = GPOINTER_TO_UINT (g_hash_table_lookup (self->own_pids, &life.parent_pid));

  if (life.cpu_ns == CPROF_UNKNOWN)
    return;
  if (parent != 0)
    life.parent_pid = cprof_catalog_process (self->joint->catalog, parent - 1)->pid;
  life.start_ns = map_time (self, life.start_ns);
  life.end_ns = map_time (self, life.end_ns);
  cprof_catalog_set_process_life (self->joint->catalog, mapped, &life);
}

static void
add_count (int64_t *total, int64_t count)
{
  if (count >= 0 && __builtin_add_overflow (MAX (*total, 0), count, total))
    *total = INT64_MAX;
}

void
cprof_remap_finish (CprofRemap *self)
{
  CprofCatalog *joint = self->joint->catalog;

  for (uint32_t i = 0; i < self->processes->len; i++)
    {
      const CprofProcess *source = cprof_catalog_process (self->from, i);
      uint32_t mapped = *slot_of (self->processes, i);

      if (mapped == 0)
        continue;
      cprof_catalog_name_process (joint, mapped - 1,
                                  source->name != NULL ? source->name : self->name);
      cprof_catalog_process (joint, mapped - 1)->section_cost_ns = source->section_cost_ns;
      map_process_life (self, source->life, mapped - 1);
    }

  for (uint32_t i = 0; i < self->threads->len; i++)
    {
      const CprofThread *source = cprof_catalog_thread (self->from, i);
      uint32_t mapped = *slot_of (self->threads, i);

      if (mapped == 0)
        continue;
      cprof_catalog_name_thread (joint, mapped - 1, source->name);
      if (source->cpu_ns != CPROF_UNKNOWN)
        cprof_catalog_set_thread_life (joint, mapped - 1, map_time (self, source->start_ns),
                                       map_time (self, source->end_ns), source->cpu_ns,
                                       source->preempted_ns);
    }
  add_count (&cprof_catalog_info (joint)->overhead_ns,
             cprof_catalog_info (self->from)->overhead_ns);

  for (uint32_t i = 0; i < cprof_catalog_n_events (self->from); i++)
    {
      const CprofSampledEvent *source = cprof_catalog_event (self->from, i);
      uint32_t mapped = *slot_of (self->events, i);
      CprofSampledEvent *event = cprof_catalog_event (
          joint, mapped != 0 ? mapped - 1
                             : cprof_catalog_intern_event (joint, source->name, source->unit));

      add_count (&event->n_lost, source->n_lost);
      add_count (&event->unsampled_ns, source->unsampled_ns);
    }
}

void
cprof_remap_free (CprofRemap *self)
{
  GArray *arrays[] = {
    self->sites, self->stacks, self->processes, self->threads, self->events, self->path,
  };

  for (size_t i = 0; i < G_N_ELEMENTS (arrays); i++)
    g_array_unref (arrays[i]);
  g_hash_table_unref (self->own_pids);
  g_free (self->name);
  g_free (self);
}
