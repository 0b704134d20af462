/* Gives each process and thread an id of its own. */
#include "io/export/ids.h"

#include "io/export/long-texts.h"

/* Above any id that Linux hands out. */
#define FIRST_MADE_UP_ID 10000000

struct CprofIds
{
  CprofCatalog *catalog;
  int64_t min_id;
  int64_t max_id;
  int64_t next_made_up;
  GArray *pids; /* of int64_t, by process; CPROF_UNKNOWN until asked for */
  GArray *tids;
  GHashTable *taken; /* of "SCOPE ID": a scope is a process, or CPROF_NONE for pids */
};

CprofIds *
cprof_ids_new (CprofCatalog *catalog, int64_t min_id, int64_t max_id)
{
  CprofIds *self = g_new (CprofIds, 1);

  *self = (CprofIds){
    .catalog = catalog,
    .min_id = min_id,
    .max_id = max_id,
    .next_made_up = FIRST_MADE_UP_ID,
    .pids = g_array_new (FALSE, FALSE, sizeof (int64_t)),
    .tids = g_array_new (FALSE, FALSE, sizeof (int64_t)),
    .taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
  };
  return self;
}

void
cprof_ids_free (CprofIds *self)
{
  g_array_unref (self->pids);
  g_array_unref (self->tids);
  g_hash_table_unref (self->taken);
  g_free (self);
}

static int64_t
claim (CprofIds *self, uint32_t scope, int64_t id)
{
  while (id == CPROF_UNKNOWN || id < self->min_id || id > self->max_id
         || !g_hash_table_add (self->taken, g_strdup_printf ("%u %" G_GINT64_FORMAT, scope, id)))
    id = self->next_made_up++;
  return id;
}

static int64_t *
slot (GArray *ids, uint32_t index)
{
  static const int64_t unknown = CPROF_UNKNOWN;

  while (ids->len <= index)
    g_array_append_val (ids, unknown);
  return &g_array_index (ids, int64_t, index);
}

int64_t
cprof_ids_pid (CprofIds *self, uint32_t process)
{
  int64_t *pid = slot (self->pids, process);

  if (*pid == CPROF_UNKNOWN)
    *pid = claim (self, CPROF_NONE, cprof_catalog_process (self->catalog, process)->pid);
  return *pid;
}

int64_t
cprof_ids_tid (CprofIds *self, uint32_t thread)
{
  int64_t *tid = slot (self->tids, thread);

  if (*tid == CPROF_UNKNOWN)
    {
      const CprofThread *entry = cprof_catalog_thread (self->catalog, thread);
      /* A main thread stays one under a made-up pid. */
      gboolean is_main = entry->tid == cprof_catalog_process (self->catalog, entry->process)->pid;

      *tid =
          claim (self, entry->process, is_main ? cprof_ids_pid (self, entry->process) : entry->tid);
    }
  return *tid;
}

int64_t
cprof_ids_make_up_tid (CprofIds *self, uint32_t process)
{
  return claim (self, process, CPROF_UNKNOWN);
}

static char *
dup_name (const char *whole, const char *kind, int64_t real_id, int64_t id)
{
  g_autofree char *name = cprof_long_text_dup_start (whole);

  if (real_id == id || real_id == CPROF_UNKNOWN)
    return g_steal_pointer (&name);
  if (name == NULL)
    return g_strdup_printf ("%s %" G_GINT64_FORMAT, kind, real_id);
  return g_strdup_printf ("%s (%s %" G_GINT64_FORMAT ")", name, kind, real_id);
}

char *
cprof_ids_dup_process_name (CprofIds *self, uint32_t process)
{
  const CprofProcess *entry = cprof_catalog_process (self->catalog, process);

  return dup_name (entry->name, "pid", entry->pid, cprof_ids_pid (self, process));
}

char *
cprof_ids_dup_thread_name (CprofIds *self, uint32_t thread)
{
  const CprofThread *entry = cprof_catalog_thread (self->catalog, thread);

  return dup_name (entry->name, "tid", entry->tid, cprof_ids_tid (self, thread));
}
