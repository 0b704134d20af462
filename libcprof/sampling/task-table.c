/* Follows forks, execs, exits and mappings. */
#include "sampling/task-table.h"

#include "base/proc-maps.h"
#include "format/live.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define MEMFD_PREFIX "/memfd:"

static CprofBytes
name_or_none (const char *name)
{
  return cprof_bytes (name[0] != '\0' ? name : NULL);
}

static void
define (CprofTaskTable *tasks, CprofSeenThread *task)
{
  CprofSeenProcess *process = task->process;
  CprofRecord record = { .kind = CPROF_RECORD_PROCESS,
                         .flags = CPROF_TASK_OBSERVED,
                         .id = process->id,
                         .pid = process->pid,
                         .tid = task->tid,
                         .since_ns = process->since_ns,
                         .name = name_or_none (task->name) };

  if (process->id == 0 || task->tid == process->pid)
    process->id = cprof_writer_add (tasks->writer, &record);

  record.kind = CPROF_RECORD_THREAD;
  record.id = task->id;
  record.process = process->id;
  record.since_ns = task->since_ns;
  task->id = cprof_writer_add (tasks->writer, &record);
  if (process->main_thread == 0)
    process->main_thread = task->id;
}

static void
free_process (void *data)
{
  CprofSeenProcess *process = data;

  cprof_process_facts_clear (&process->facts);
  cprof_space_clear (&process->space);
  cprof_map_clear (&process->frames, NULL);
  free (process);
}

static void
free_thread (void *data)
{
  CprofSeenThread *task = data;

  cprof_map_clear (&task->loans, free);
  free (task);
}

/* Returns the thread's CPU time. */
static uint64_t
write_life (CprofTaskTable *tasks, CprofSeenThread *task)
{
  uint64_t end_ns = cprof_life_end_ns (&task->life, tasks->has_waits);
  uint64_t cpu_ns = cprof_life_cpu_ns (&task->life, tasks->has_waits);
  CprofProcessFacts *facts = &task->process->facts;

  if (facts->start_ns == 0 || task->life.start_ns < facts->start_ns)
    facts->start_ns = task->life.start_ns;
  facts->end_ns = MAX (facts->end_ns, end_ns);
  if (end_ns != task->written_end_ns && task->life.start_ns != 0)
    cprof_writer_add (tasks->writer,
                      &(CprofRecord){ .kind = CPROF_RECORD_LIFE,
                                      .thread = task->id,
                                      .since_ns = task->life.start_ns,
                                      .length_ns = end_ns - task->life.start_ns,
                                      .value = cpu_ns,
                                      .preempted_ns = cprof_life_preempted_ns (&task->life) });
  task->written_end_ns = end_ns;
  return cpu_ns;
}

uint64_t
cprof_task_table_write_lives (CprofTaskTable *tasks)
{
  uint64_t cpu_ns = tasks->ended_cpu_ns;
  CprofSeenProcess *process;

  CPROF_MAP_FOREACH (&tasks->processes, process)
    {
      process->facts.living_cpu_ns = 0;
      for (CprofSeenThread *task = process->threads; task != NULL; task = task->next)
        process->facts.living_cpu_ns += write_life (tasks, task);
      cpu_ns += process->facts.living_cpu_ns;
      cprof_process_facts_write (&process->facts, tasks->writer, process->id);
    }
  return cpu_ns;
}

void
cprof_task_table_read_clocks (CprofTaskTable *tasks)
{
  CprofSeenThread *task;

  CPROF_MAP_FOREACH (&tasks->threads, task)
    if (!tasks->has_waits || cprof_life_wants_clock (&task->life))
      cprof_life_read_clock (&task->life, task->process->pid, task->tid);
}

void
cprof_task_table_clear (CprofTaskTable *tasks)
{
  cprof_map_clear (&tasks->threads, free_thread);
  cprof_map_clear (&tasks->processes, free_process);
  cprof_map_clear (&tasks->used_ids, NULL);
}

void
cprof_task_table_exit (CprofTaskTable *tasks, CprofSeenThread *task)
{
  CprofSeenProcess *process = task->process;
  uint64_t cpu_ns = write_life (tasks, task);

  *(task->previous != NULL ? &task->previous->next : &process->threads) = task->next;
  if (task->next != NULL)
    task->next->previous = task->previous;
  cprof_map_remove (&tasks->threads, task->tid);
  tasks->ended_cpu_ns += cpu_ns;
  process->facts.ended_cpu_ns += cpu_ns;
  free_thread (task);

  if (process->threads == NULL)
    {
      process->facts.living_cpu_ns = 0;
      cprof_process_facts_write (&process->facts, tasks->writer, process->id);
      cprof_map_remove (&tasks->processes, process->pid);
      free_process (process);
    }
}

/* /proc is ahead of the records, so a thread that is known only from there may be the new
 * program's. If it is not, the poller finds it gone. */
static bool
outlives_exec (const CprofSeenThread *task)
{
  return task->tid == task->process->pid || (task->was_discovered && task->life.sampled_ns == 0);
}

/* Ends all of them, but for those that @survives, which may be NULL. */
static void
end_threads (CprofTaskTable *tasks, CprofSeenProcess *process,
             bool (*survives) (const CprofSeenThread *task))
{
  for (CprofSeenThread *task = process != NULL ? process->threads : NULL, *next; task != NULL;
       task = next)
    {
      next = task->next;
      if (survives == NULL || !survives (task))
        cprof_task_table_exit (tasks, task);
    }
}

bool
cprof_task_table_has_seen (const CprofTaskTable *tasks, pid_t id)
{
  return cprof_map_find (&tasks->used_ids, id / 64)->number >> (id & 63) & 1;
}

/* A program may have defined itself before the sampler heard of it, so an id that is new to the
 * trace counts from the start. */
static uint64_t
first_use_ns (CprofTaskTable *tasks, pid_t id, uint64_t time_ns)
{
  return cprof_task_table_has_seen (tasks, id) ? time_ns : 0;
}

static CprofSeenThread *
add_task (CprofTaskTable *tasks, pid_t pid, pid_t tid, uint64_t time_ns, const char *name)
{
  CprofSeenThread *task = cprof_map_find (&tasks->threads, tid)->pointer;
  CprofSeenProcess *process;

  if (task != NULL)
    cprof_task_table_exit (tasks, task);

  process = cprof_map_find (&tasks->processes, pid)->pointer;
  if (process == NULL)
    {
      process = calloc (1, sizeof *process);
      if (process == NULL || !cprof_map_set_pointer (&tasks->processes, pid, process))
        {
          free (process);
          return NULL;
        }
      process->pid = pid;
      process->since_ns = first_use_ns (tasks, pid, time_ns);
    }

  task = malloc (sizeof *task);
  if (task == NULL || !cprof_map_set_pointer (&tasks->threads, tid, task))
    {
      free (task);
      return NULL;
    }
  *task = (CprofSeenThread){ process,
                             NULL,
                             process->threads,
                             tid,
                             .since_ns = first_use_ns (tasks, tid, time_ns),
                             .life = { .start_ns = time_ns, .last_ns = time_ns } };
  snprintf (task->name, sizeof task->name, "%s", name);
  if (task->next != NULL)
    task->next->previous = task;
  process->threads = task;
  cprof_map_set_number (&tasks->used_ids, tid / 64,
                        cprof_map_find (&tasks->used_ids, tid / 64)->number
                            | UINT64_C (1) << (tid & 63));
  define (tasks, task);
  return task;
}

CprofSeenThread *
cprof_task_table_get (CprofTaskTable *tasks, pid_t pid, pid_t tid, uint64_t time_ns)
{
  CprofSeenThread *task = cprof_map_find (&tasks->threads, tid)->pointer;

  return task != NULL && task->process->pid == pid ? task : add_task (tasks, pid, tid, time_ns, "");
}

CprofSeenThread *
cprof_task_table_fork (CprofTaskTable *tasks, const CprofPerfTask *record)
{
  const CprofSeenThread *parent_task =
      cprof_map_find (&tasks->threads, record->parent_tid)->pointer;
  bool is_process = record->pid != record->parent_pid;
  const CprofSeenProcess *parent;
  char name[CPROF_COMM_SIZE] = "";
  CprofSeenThread *task = cprof_map_find (&tasks->threads, record->tid)->pointer;

  if (task != NULL && task->was_discovered && task->process->pid == (pid_t) record->pid)
    {
      task->was_discovered = false;
      return task;
    }
  if (parent_task != NULL)
    memcpy (name, parent_task->name, sizeof name);
  if (is_process)
    end_threads (tasks, cprof_map_find (&tasks->processes, record->pid)->pointer, NULL);

  task = add_task (tasks, record->pid, record->tid, record->time_ns, name);
  parent = cprof_map_find (&tasks->processes, record->parent_pid)->pointer;
  if (task == NULL || !is_process)
    return task;

  task->process->facts.parent_pid = record->parent_pid;
  if (parent != NULL)
    {
      cprof_space_copy (&task->process->space, &parent->space);
      cprof_process_facts_set_command (&task->process->facts, parent->facts.command,
                                       parent->facts.command_length);
    }
  return task;
}

CprofSeenThread *
cprof_task_table_exec (CprofTaskTable *tasks, pid_t pid, uint64_t time_ns)
{
  CprofSeenThread *task = cprof_task_table_get (tasks, pid, pid, time_ns);

  if (task != NULL)
    {
      CprofSeenProcess *process = task->process;

      end_threads (tasks, process, outlives_exec);
      cprof_space_clear (&process->space);
      cprof_map_clear (&process->frames, NULL);
      process->is_loading = true;
      process->next_scan_ns = process->program_inode = 0;
      cprof_process_facts_exec (&process->facts);
      if (tasks->reads_commands)
        cprof_process_facts_read_command (&process->facts, pid);
      tasks->last_exec_ns = time_ns;
      tasks->n_execs++;
    }
  return task;
}

void
cprof_task_table_rename (CprofTaskTable *tasks, CprofSeenThread *task, const char *name)
{
  if (strncmp (task->name, name, sizeof task->name - 1) == 0)
    return;
  snprintf (task->name, sizeof task->name, "%.15s", name);
  define (tasks, task);
}

static bool
is_anonymous (const CprofImageName *name)
{
  static const char *const prefixes[] = { "//", "/anon_hugepage", "/dev/zero", MEMFD_PREFIX,
                                          "/SYSV" };

  if (name->build_id_size > 0 || strcmp (name->path, "[vdso]") == 0)
    return false;
  for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
    if (strncmp (name->path, prefixes[i], strlen (prefixes[i])) == 0)
      return true;
  return name->path[0] != '/';
}

void
cprof_task_table_map (CprofTaskTable *tasks, CprofSeenProcess *process, uint64_t start,
                      uint64_t size, uint64_t offset, CprofImageName name)
{
  static const char deleted[] = " (deleted)";
  size_t length = strlen (name.path);
  CprofImage *image = NULL;
  char path[PATH_MAX];

  if (length > strlen (deleted) && strcmp (name.path + length - strlen (deleted), deleted) == 0)
    {
      snprintf (path, sizeof path, "%.*s", (int) (length - strlen (deleted)), name.path);
      name.path = path;
    }
  name.start = start;
  name.size = size;
  name.offset = offset;
  /* A memfd holds a library or a JIT compiler's code, and only reading it tells which. */
  if (!is_anonymous (&name) || strncmp (name.path, MEMFD_PREFIX, strlen (MEMFD_PREFIX)) == 0)
    image = cprof_image_set_get (tasks->images, &name, process->pid);
  if (image == NULL || (image->is_missing && is_anonymous (&name)))
    cprof_space_map_anonymous (&process->space, process->pid, start, size);
  else
    cprof_space_map (&process->space, start, size, offset, image);
}

typedef struct
{
  CprofTaskTable *tasks;
  CprofSeenProcess *process;
} Scan;

/* What /proc shows is newer than the records being read, so it must not replace what they said. */
static void
fill_gap (const CprofMapsEntry *entry, void *data)
{
  const Scan *scan = data;
  const CprofMapping *first = cprof_space_find (&scan->process->space, entry->start);
  const CprofMapping *last = cprof_space_find (&scan->process->space, entry->end - 1);

  if ((first == NULL || first->image == NULL) && (last == NULL || last->image == NULL))
    cprof_task_table_map (scan->tasks, scan->process, entry->start, entry->end - entry->start,
                          entry->offset, (CprofImageName){ entry->path, .inode = entry->inode });
}

void
cprof_task_table_scan (CprofTaskTable *tasks, CprofSeenProcess *process)
{
  char path[64], buffer[CPROF_MAPS_BUFFER_SIZE];

  /* The first thread may have ended, and then has no mappings. */
  snprintf (path, sizeof path, "/proc/%d/task/%d/maps", process->pid, process->threads->tid);
  if (!cprof_maps_read (path, buffer, fill_gap, &(Scan){ tasks, process }))
    {
      snprintf (path, sizeof path, "/proc/%d/maps", process->pid);
      cprof_maps_read (path, buffer, fill_gap, &(Scan){ tasks, process });
    }
}

/* Returns -1 if there is no such thread, and 0 if it has ended but is still listed. */
static int64_t
read_resident_bytes (pid_t pid, pid_t tid)
{
  char path[64], text[128], *second;

  snprintf (path, sizeof path, "/proc/%d/task/%d/statm", pid, tid);
  if (cprof_live_read_text (path, text, sizeof text) == 0 || (second = strchr (text, ' ')) == NULL)
    return -1;
  return strtoll (second, NULL, 10) * sysconf (_SC_PAGESIZE);
}

static void
plot_resident_size (CprofTaskTable *tasks, CprofSeenProcess *process, uint64_t now_ns)
{
  int64_t bytes = read_resident_bytes (process->pid, process->pid);

  if (bytes < 0)
    {
      process->is_gone = kill (process->pid, 0) != 0 && errno == ESRCH;
      return;
    }

  /* A process lives on after its first thread has ended. */
  for (const CprofSeenThread *task = process->threads; bytes <= 0 && task != NULL;
       task = task->next)
    bytes = read_resident_bytes (process->pid, task->tid);
  if (bytes <= 0 || (uint64_t) bytes == process->resident_bytes)
    return;
  process->resident_bytes = bytes;

  if (tasks->resident_site == 0)
    tasks->resident_site =
        cprof_writer_add (tasks->writer, &(CprofRecord){ .kind = CPROF_RECORD_SITE,
                                                         .name = cprof_bytes ("resident size") });
  cprof_writer_add (tasks->writer, &(CprofRecord){ .kind = CPROF_RECORD_POINT,
                                                   .type = CPROF_POINT_TYPE_PLOT_BYTES,
                                                   .time_ns = now_ns,
                                                   .site = tasks->resident_site,
                                                   .thread = process->main_thread,
                                                   .real = bytes });
}

void
cprof_task_table_read_facts (CprofTaskTable *tasks, uint64_t since_ns)
{
  CprofSeenProcess *process;

  CPROF_MAP_FOREACH (&tasks->processes, process)
    if (process->threads != NULL && process->threads->life.start_ns >= since_ns)
      {
        /* The kernel reports an exec before the new program has its arguments. */
        if (tasks->reads_commands && process->facts.command == NULL)
          cprof_process_facts_read_command (&process->facts, process->pid);
        cprof_process_facts_read_status (&process->facts, process->pid, process->threads->tid);
      }
}

void
cprof_task_table_poll (CprofTaskTable *tasks, uint64_t now_ns)
{
  CprofSeenProcess *process;

  /* Removing an entry may move another into its slot. */
  for (size_t i = 0; i < tasks->processes.n_slots; i++)
    while ((process = tasks->processes.slots[i].pointer) != NULL && process->is_gone
           && process->threads != NULL)
      end_threads (tasks, process, NULL);

  CPROF_MAP_FOREACH (&tasks->processes, process)
    plot_resident_size (tasks, process, now_ns);
  cprof_task_table_read_facts (tasks, 0);
}
