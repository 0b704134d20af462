/* A process or thread may be defined by the program itself, by a sampler, and again after an exec.
 * This finds which definitions mean the same one, though the kernel reuses ids. */
#include "io/native/tasks.h"

#include "io/native/context.h"
#include "io/native/id-table.h"

#define MAX_FORMER_NAMES 8
/* Limits the search among tasks with one pid or tid. Real traces have few, as ids are reused
 * slowly. */
#define MAX_NAMESAKES 256

/* The latest definitions of one catalog entry, by the program and by a sampler. Either may be NULL.
 */
typedef struct
{
  CprofTask *own;
  CprofTask *observed;
} Witnesses;

typedef struct
{
  CprofIdTable by_id;       /* of CprofTask pointers */
  GHashTable *by_kernel_id; /* to a GPtrArray of CprofTask */
  CprofIdTable witnesses;   /* by catalog number */
} Family;

struct CprofTasks
{
  CprofCatalog *catalog;
  Family processes;
  Family threads;
  GPtrArray *all;
  GPtrArray *dirty;
};

static void
free_task (gpointer data)
{
  CprofTask *task = data;

  g_clear_pointer (&task->former_names, g_ptr_array_unref);
  g_clear_pointer (&task->command, g_ptr_array_unref);
  g_free (task);
}

static Family
new_family (void)
{
  return (Family){
    .by_id = CPROF_ID_TABLE (CprofTask *),
    .by_kernel_id = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL,
                                           (GDestroyNotify) g_ptr_array_unref),
    .witnesses = CPROF_ID_TABLE (Witnesses),
  };
}

static void
clear_family (Family *family)
{
  cprof_id_table_clear (&family->by_id);
  cprof_id_table_clear (&family->witnesses);
  g_hash_table_unref (family->by_kernel_id);
}

CprofTasks *
cprof_tasks_new (CprofCatalog *catalog)
{
  CprofTasks *self = g_new0 (CprofTasks, 1);

  self->catalog = catalog;
  self->processes = new_family ();
  self->threads = new_family ();
  self->all = g_ptr_array_new_with_free_func (free_task);
  self->dirty = g_ptr_array_new ();
  return self;
}

void
cprof_tasks_free (CprofTasks *self)
{
  clear_family (&self->processes);
  clear_family (&self->threads);
  g_ptr_array_unref (self->dirty);
  g_ptr_array_unref (self->all);
  g_free (self);
}

static Family *
family_of (CprofTasks *self, const CprofTask *task)
{
  return task->is_thread ? &self->threads : &self->processes;
}

static CprofTask *
find (const Family *family, uint32_t id)
{
  CprofTask **slot = cprof_id_table_get (&family->by_id, id);

  return slot != NULL ? *slot : NULL;
}

static CprofTask *
add (CprofTasks *self, CprofTask fields)
{
  CprofTask *task = g_memdup2 (&fields, sizeof fields);
  Family *family = family_of (self, task);
  GPtrArray *namesakes = g_hash_table_lookup (family->by_kernel_id, &task->kernel_id);

  task->number = CPROF_NONE;
  *(CprofTask **) cprof_id_table_put (&family->by_id, task->id) = task;
  g_ptr_array_add (self->all, task);

  if (namesakes == NULL)
    g_hash_table_insert (family->by_kernel_id, &task->kernel_id, namesakes = g_ptr_array_new ());
  if (task->kernel_id != CPROF_UNKNOWN && namesakes->len < MAX_NAMESAKES)
    g_ptr_array_add (namesakes, task);
  return task;
}

static const char *
intern (CprofTasks *self, CprofBytes bytes)
{
  return cprof_catalog_intern (self->catalog, bytes.length > 0 ? bytes.data : NULL, bytes.length);
}

static void
mark_dirty (CprofTasks *self, CprofTask *task)
{
  if (!task->is_dirty)
    g_ptr_array_add (self->dirty, task);
  task->is_dirty = true;
}

void
cprof_tasks_define (CprofTasks *self, const CprofRecord *record)
{
  bool is_thread = record->kind == CPROF_RECORD_THREAD;
  CprofTask *task = find (is_thread ? &self->threads : &self->processes, record->id);
  const char *name = intern (self, record->name);

  if (task == NULL)
    task = add (self, (CprofTask){
                          .id = record->id,
                          .process_id = is_thread ? record->process : 0,
                          .kernel_id = is_thread ? record->tid : record->pid,
                          .is_thread = is_thread,
                          .is_observed = (record->flags & CPROF_TASK_OBSERVED) != 0,
                      });

  if (task->is_observed && task->name != NULL && task->name != name)
    {
      if (task->former_names == NULL)
        task->former_names = g_ptr_array_new ();
      if (task->former_names->len < MAX_FORMER_NAMES)
        g_ptr_array_add (task->former_names, (gpointer) task->name);
    }
  task->name = name;
  task->since_ns = record->since_ns;
  if (!is_thread)
    {
      task->birth = record->birth;
      task->cwd = intern (self, record->cwd);
      task->section_cost_ns = record->real > 0 && record->real < 1e9 ? record->real : 0;
    }
  mark_dirty (self, task);
}

static GPtrArray *
split_command (CprofBytes text)
{
  GPtrArray *words = g_ptr_array_new_with_free_func (g_free);

  for (size_t at = 0; at < text.length; at += strnlen (text.data + at, text.length - at) + 1)
    g_ptr_array_add (words, g_strndup (text.data + at, strnlen (text.data + at, text.length - at)));
  g_ptr_array_add (words, NULL);
  return words;
}

void
cprof_tasks_define_life (CprofTasks *self, const CprofRecord *record, int64_t zero_ns)
{
  bool is_thread = record->kind == CPROF_RECORD_LIFE;
  CprofTask *task =
      is_thread ? find (&self->threads, record->thread) : find (&self->processes, record->process);
  int64_t start_ns = (int64_t) (record->since_ns - (uint64_t) zero_ns);

  if (task == NULL || start_ns > CPROF_MAX_TIME_NS
      || record->length_ns >= (uint64_t) CPROF_MAX_TIME_NS)
    return;
  task->has_life = true;
  task->start_ns = MAX (start_ns, 0);
  task->end_ns = CLAMP (start_ns + (int64_t) record->length_ns, 0, CPROF_MAX_TIME_NS);
  task->cpu_ns = MIN (record->value,
                      (uint64_t) (is_thread ? task->end_ns - task->start_ns : CPROF_MAX_TIME_NS));
  task->preempted_ns =
      is_thread && record->preempted_ns >= 0 ? record->preempted_ns : CPROF_UNKNOWN;
  mark_dirty (self, task);
  if (is_thread)
    return;

  task->parent_pid = record->pid;
  task->peak_resident_bytes =
      (int64_t) record->weight > 0 ? (int64_t) record->weight : CPROF_UNKNOWN;
  if (record->text.length > 0)
    {
      g_clear_pointer (&task->command, g_ptr_array_unref);
      task->command = split_command (record->text);
    }
}

static int64_t
pid_of (CprofTasks *self, const CprofTask *thread)
{
  const CprofTask *process = find (&self->processes, thread->process_id);

  return process != NULL ? process->kernel_id : CPROF_UNKNOWN;
}

/* Whether two tasks with the same pid or tid could be one. */
static bool
may_be_same (CprofTasks *self, const CprofTask *a, const CprofTask *b)
{
  if (a->is_thread)
    return pid_of (self, a) == pid_of (self, b);
  return a->birth == 0 || b->birth == 0 || a->birth == b->birth;
}

/* Returns the sampler's definition of the task that defined itself as @own, or NULL. It may be the
 * later of the two, if sampling began late or first saw the thread in a sample. */
static CprofTask *
find_observed (CprofTasks *self, const CprofTask *own, const GPtrArray *namesakes)
{
  CprofTask *before = NULL, *after = NULL;

  for (guint i = 0; i < namesakes->len; i++)
    {
      CprofTask *other = namesakes->pdata[i];

      if (other == own || !may_be_same (self, own, other))
        continue;
      if (other->since_ns > own->since_ns)
        after = after == NULL || other->since_ns < after->since_ns ? other : after;
      else if (other->is_observed)
        before = before == NULL || other->since_ns > before->since_ns ? other : before;
    }
  if (before != NULL)
    return before;
  return after != NULL && after->is_observed ? after : NULL;
}

/* Whether two tasks with the same pid or tid are one before and after an exec. */
static bool
is_same_across_exec (const CprofTask *a, const CprofTask *b)
{
  if (!a->is_thread)
    return a->birth != 0 && a->birth == b->birth;
  return a->process != b->process && a->process->number == b->process->number
         && a->kernel_id == a->process->kernel_id;
}

/* Returns the catalog number of another definition of the same task, or CPROF_NONE. */
static uint32_t
find_number (CprofTasks *self, const CprofTask *task, const GPtrArray *namesakes)
{
  const CprofTask *observed = task->is_observed ? task : find_observed (self, task, namesakes);

  for (guint i = 0; i < namesakes->len; i++)
    {
      const CprofTask *other = namesakes->pdata[i];

      if (other->number == CPROF_NONE
          || (task->is_thread && other->process->number != task->process->number))
        continue;
      if (other == observed || is_same_across_exec (task, other))
        return other->number;
      /* Sampling was stopped and started again. */
      if (task->is_observed && other->is_observed && task->since_ns == other->since_ns)
        return other->number;
      if (observed != NULL && !other->is_observed
          && find_observed (self, other, namesakes) == observed)
        return other->number;
    }
  return CPROF_NONE;
}

/* Prefers the program's own name, which is not cut short, unless the sampler saw it renamed since.
 */
static const char *
choose_name (const Witnesses *witnesses)
{
  const CprofTask *own = witnesses->own, *observed = witnesses->observed;

  if (observed == NULL || observed->name == NULL)
    return own != NULL ? own->name : NULL;
  if (own == NULL || own->name == NULL
      || (observed->former_names != NULL
          && g_ptr_array_find (observed->former_names, own->name, NULL)))
    return observed->name;
  return own->name;
}

/* A thread has several lives if sampling was stopped and started again. */
static void
join_life (CprofTasks *self, CprofTask *task)
{
  CprofThread thread = *cprof_catalog_thread (self->catalog, task->number);
  int64_t start_ns = task->start_ns, end_ns = task->end_ns, other_cpu_ns = 0;

  if (thread.cpu_ns != CPROF_UNKNOWN)
    {
      start_ns = MIN (start_ns, thread.start_ns);
      end_ns = MAX (end_ns, thread.end_ns);
      other_cpu_ns = MAX (thread.cpu_ns - task->entered_cpu_ns, 0);
    }
  cprof_catalog_set_thread_life (self->catalog, task->number, start_ns, end_ns,
                                 task->cpu_ns
                                     + MIN (other_cpu_ns, end_ns - start_ns - task->cpu_ns),
                                 start_ns == task->start_ns ? task->preempted_ns : CPROF_UNKNOWN);
  task->entered_cpu_ns = task->cpu_ns;
}

static void
join_process_life (CprofTasks *self, CprofTask *task)
{
  CprofProcessLife life = cprof_catalog_process (self->catalog, task->number)->life;
  bool is_first = life.cpu_ns == CPROF_UNKNOWN;

  life.parent_pid = task->parent_pid;
  life.start_ns = is_first ? task->start_ns : MIN (life.start_ns, task->start_ns);
  life.end_ns = MAX (life.end_ns, task->end_ns);
  life.cpu_ns = MIN (is_first ? 0 : MAX (life.cpu_ns - task->entered_cpu_ns, 0),
                     CPROF_MAX_TIME_NS - task->cpu_ns)
                + task->cpu_ns;
  life.peak_resident_bytes = task->peak_resident_bytes;
  life.command = task->command != NULL ? (const char *const *) task->command->pdata : NULL;
  cprof_catalog_set_process_life (self->catalog, task->number, &life);
  task->entered_cpu_ns = task->cpu_ns;
  g_clear_pointer (&task->command, g_ptr_array_unref);
}

static void
describe (CprofTasks *self, CprofTask *task)
{
  Witnesses *witnesses = cprof_id_table_put (&family_of (self, task)->witnesses, task->number);
  CprofTask **witness = task->is_observed ? &witnesses->observed : &witnesses->own;

  if (*witness == NULL || task->since_ns >= (*witness)->since_ns)
    *witness = task;

  if (task->is_thread)
    cprof_catalog_name_thread (self->catalog, task->number, choose_name (witnesses));
  else
    cprof_catalog_name_process (self->catalog, task->number, choose_name (witnesses));
  if (task->section_cost_ns > 0)
    cprof_catalog_process (self->catalog, task->number)->section_cost_ns = task->section_cost_ns;
}

static void
enter (CprofTasks *self, CprofTask *task)
{
  GHashTable *by_kernel_id = family_of (self, task)->by_kernel_id;

  if (task->number == CPROF_NONE)
    task->number = find_number (self, task, g_hash_table_lookup (by_kernel_id, &task->kernel_id));
  if (task->number == CPROF_NONE)
    task->number = task->is_thread ? cprof_catalog_add_thread (self->catalog, task->process->number,
                                                               task->kernel_id)
                                   : cprof_catalog_add_process (self->catalog, task->kernel_id);
  describe (self, task);
  if (task->has_life && task->is_thread)
    join_life (self, task);
  else if (task->has_life)
    join_process_life (self, task);
}

static int
compare_tasks (gconstpointer a, gconstpointer b)
{
  const CprofTask *first = *(CprofTask *const *) a, *second = *(CprofTask *const *) b;

  if (first->is_thread != second->is_thread)
    return first->is_thread - second->is_thread;
  return CPROF_COMPARE (first->id, second->id);
}

void
cprof_tasks_settle (CprofTasks *self)
{
  g_ptr_array_sort (self->dirty, compare_tasks);
  for (guint i = 0; i < self->dirty->len; i++)
    {
      CprofTask *task = self->dirty->pdata[i];

      task->is_dirty = false;
      if (task->is_thread && task->process == NULL)
        task->process = find (&self->processes, task->process_id);
      /* A thread whose process is not defined yet is entered at its first use. */
      if (!task->is_thread || task->process != NULL)
        enter (self, task);
    }
  g_ptr_array_set_size (self->dirty, 0);
}

CprofTask *
cprof_tasks_thread (CprofTasks *self, uint32_t id, const CprofChunkHeader *chunk)
{
  CprofTask *thread = find (&self->threads, id);

  if (G_LIKELY (thread != NULL && thread->number != CPROF_NONE))
    return thread;

  if (thread == NULL)
    thread = add (self, (CprofTask){
                            .id = id,
                            .process_id = chunk != NULL ? chunk->process : 0,
                            .kernel_id = chunk != NULL ? chunk->tid : CPROF_UNKNOWN,
                            .since_ns = chunk != NULL ? chunk->base_ns : 0,
                            .is_thread = true,
                        });
  thread->process = find (&self->processes, thread->process_id);
  if (thread->process == NULL)
    {
      thread->process = add (self, (CprofTask){
                                       .id = thread->process_id,
                                       .kernel_id = chunk != NULL ? chunk->pid : CPROF_UNKNOWN,
                                       .since_ns = thread->since_ns,
                                   });
      enter (self, thread->process);
    }
  enter (self, thread);
  return thread;
}

bool
cprof_tasks_has_process (const CprofTasks *self, uint32_t id)
{
  return find (&self->processes, id) != NULL;
}

uint32_t
cprof_tasks_count_unobserved (CprofTasks *self)
{
  uint32_t n_unobserved = 0;

  for (uint32_t i = 0; i < cprof_catalog_n_threads (self->catalog); i++)
    {
      const Witnesses *witnesses = cprof_id_table_get (&self->threads.witnesses, i);

      n_unobserved += witnesses != NULL && witnesses->own != NULL && witnesses->observed == NULL;
    }
  return n_unobserved;
}

void
cprof_tasks_set_apart (CprofTasks *self, CprofTask *thread)
{
  thread->number =
      cprof_catalog_add_thread (self->catalog, thread->process->number, thread->kernel_id);
  describe (self, thread);
}
