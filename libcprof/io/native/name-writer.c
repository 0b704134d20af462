/* Remembers what a file has been told of a catalog, and tells it the rest. */
#include "io/native/name-writer.h"

#include "io/native/warning-keys.h"

typedef struct
{
  CprofNameWriter name_writer;
  CprofCatalog *catalog;
  CprofDefineFunc define;
  gpointer data;

  GArray *frame_ids; /* by catalog site */
  GArray *stack_ids;
  GArray *path;           /* scratch */
  GHashTable *string_ids; /* these two by interned string */
  GHashTable *module_ids;
  uint32_t n_sites;
  uint32_t n_frames;
  uint32_t n_stacks;

  /* As last defined. */
  GArray *processes;
  GArray *threads;
  GArray *events;
  GHashTable *warnings;
  uint32_t n_properties;
  const char *title;
  uint64_t n_dropped;
  gboolean has_waits;
} NameWriter;

#define DEFINE(self, ...) (self)->define (&(CprofRecord){ __VA_ARGS__ }, (self)->data)

static GHashTable *
new_warnings (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

CprofNameWriter *
cprof_name_writer_new (CprofCatalog *catalog, CprofDefineFunc define, gpointer data)
{
  NameWriter *self = g_new (NameWriter, 1);

  *self = (NameWriter){
    .name_writer.site_ids = g_array_new (FALSE, TRUE, sizeof (uint32_t)),
    .catalog = catalog,
    .define = define,
    .data = data,
    .frame_ids = g_array_new (FALSE, TRUE, sizeof (uint32_t)),
    .stack_ids = g_array_new (FALSE, TRUE, sizeof (uint32_t)),
    .path = g_array_new (FALSE, FALSE, sizeof (uint32_t)),
    .string_ids = g_hash_table_new (NULL, NULL),
    .module_ids = g_hash_table_new (NULL, NULL),
    .processes = g_array_new (FALSE, TRUE, sizeof (CprofProcess)),
    .threads = g_array_new (FALSE, TRUE, sizeof (CprofThread)),
    .events = g_array_new (FALSE, TRUE, sizeof (CprofEvent)),
    .warnings = new_warnings (),
  };
  return &self->name_writer;
}

void
cprof_name_writer_free (CprofNameWriter *name_writer)
{
  NameWriter *self = (NameWriter *) name_writer;
  GArray *arrays[] = {
    name_writer->site_ids, self->frame_ids, self->stack_ids, self->path,
    self->processes,       self->threads,   self->events,
  };

  for (size_t i = 0; i < G_N_ELEMENTS (arrays); i++)
    g_array_unref (arrays[i]);
  g_hash_table_unref (self->string_ids);
  g_hash_table_unref (self->module_ids);
  g_hash_table_unref (self->warnings);
  g_free (self);
}

static uint32_t *
slot_of (GArray *ids, uint32_t number)
{
  if (G_UNLIKELY (number >= ids->len))
    g_array_set_size (ids, number + 1);
  return &g_array_index (ids, uint32_t, number);
}

/* @kind is CPROF_RECORD_STRING or CPROF_RECORD_MODULE. */
static uint32_t
define_text (NameWriter *self, CprofRecordKind kind, const char *text)
{
  GHashTable *ids = kind == CPROF_RECORD_STRING ? self->string_ids : self->module_ids;
  uint32_t id = GPOINTER_TO_UINT (g_hash_table_lookup (ids, text));

  if (id == 0 && text != NULL)
    {
      id = g_hash_table_size (ids) + 1;
      g_hash_table_insert (ids, (gpointer) text, GUINT_TO_POINTER (id));
      DEFINE (self, .kind = kind, .id = id, .text = cprof_bytes (text), .file = cprof_bytes (text));
    }
  return id;
}

uint32_t
cprof_name_writer_site (CprofNameWriter *name_writer, uint32_t number)
{
  NameWriter *self = (NameWriter *) name_writer;
  uint32_t *id = slot_of (name_writer->site_ids, number);
  const CprofSite *site;

  if (*id != 0)
    return *id;
  *id = ++self->n_sites;
  site = cprof_catalog_site (self->catalog, number);
  DEFINE (self, .kind = CPROF_RECORD_SITE, .id = *id, .name = cprof_bytes (site->name),
          .subsystem = cprof_bytes (site->subsystem), .file = cprof_bytes (site->file),
          .line = site->line, .module = define_text (self, CPROF_RECORD_MODULE, site->module));
  return *id;
}

static uint32_t
define_frame (NameWriter *self, uint32_t number)
{
  uint32_t *id = slot_of (self->frame_ids, number);
  const CprofSite *site = cprof_catalog_site (self->catalog, number);
  uint32_t name, file;

  if (*id != 0)
    return *id;
  *id = ++self->n_frames;
  DEFINE (self, .kind = CPROF_RECORD_FRAME, .id = *id,
          .module = define_text (self, CPROF_RECORD_MODULE, site->module),
          .flags = (site->flags & CPROF_SITE_KERNEL ? CPROF_FRAME_KERNEL : 0)
                   | (site->flags & CPROF_SITE_TRUNCATED ? CPROF_FRAME_TRUNCATED : 0));

  name = define_text (self, CPROF_RECORD_STRING, site->name);
  file = define_text (self, CPROF_RECORD_STRING, site->file);
  DEFINE (self, .kind = CPROF_RECORD_SYMBOL, .frame = *id, .n_levels = 1, .name_string = name,
          .file_string = file, .line = site->line, .function_line = site->function_line,
          .flags = (site->flags & CPROF_SITE_INLINED ? CPROF_SYMBOL_INLINED : 0)
                   | (site->flags & CPROF_SITE_UNNAMED ? CPROF_SYMBOL_UNNAMED : 0));
  return *id;
}

uint32_t
cprof_name_writer_stack (CprofNameWriter *name_writer, uint32_t number)
{
  NameWriter *self = (NameWriter *) name_writer;
  uint32_t id = *slot_of (self->stack_ids, number);

  if (id != 0)
    return id;

  g_array_set_size (self->path, 0);
  for (; number != CPROF_NONE && (id = *slot_of (self->stack_ids, number)) == 0;
       number = cprof_catalog_stack (self->catalog, number)->parent)
    g_array_append_val (self->path, number);

  for (guint i = self->path->len; i-- > 0;)
    {
      uint32_t parent = id;

      number = g_array_index (self->path, uint32_t, i);
      id = *slot_of (self->stack_ids, number) = ++self->n_stacks;
      DEFINE (self, .kind = CPROF_RECORD_STACK, .id = id, .parent = parent,
              .frame = define_frame (self, cprof_catalog_stack (self->catalog, number)->site));
    }
  return id;
}

/* Each of these three looks at the entries from @first on. */

static void
define_processes (NameWriter *self, uint32_t first, uint32_t n)
{
  uint32_t n_known = self->processes->len;

  g_array_set_size (self->processes, n);
  for (uint32_t i = first; i < n; i++)
    {
      CprofProcess now = *cprof_catalog_process (self->catalog, i);
      CprofProcess *known = &g_array_index (self->processes, CprofProcess, i);

      if (i >= n_known || now.name != known->name || now.section_cost_ns != known->section_cost_ns)
        DEFINE (self, .kind = CPROF_RECORD_PROCESS, .id = i + 1, .pid = now.pid,
                .name = cprof_bytes (now.name), .real = now.section_cost_ns);
      *known = now;
    }
}

static void
define_threads (NameWriter *self, uint32_t first, uint32_t n)
{
  uint32_t n_known = self->threads->len;

  g_array_set_size (self->threads, n);
  for (uint32_t i = first; i < n; i++)
    {
      CprofThread now = *cprof_catalog_thread (self->catalog, i);
      CprofThread *known = &g_array_index (self->threads, CprofThread, i);

      if (i >= n_known || now.name != known->name)
        DEFINE (self, .kind = CPROF_RECORD_THREAD, .id = i + 1, .process = now.process + 1,
                .tid = now.tid, .name = cprof_bytes (now.name));
      *known = now;
    }
}

static void
define_events (NameWriter *self, uint32_t first, uint32_t n)
{
  uint32_t n_known = self->events->len;

  g_array_set_size (self->events, n);
  for (uint32_t i = first; i < n; i++)
    {
      CprofEvent now = *cprof_catalog_event (self->catalog, i);
      CprofEvent *known = &g_array_index (self->events, CprofEvent, i);

      if (i >= n_known || now.n_lost != known->n_lost || now.unsampled_ns != known->unsampled_ns)
        DEFINE (self, .kind = CPROF_RECORD_EVENT, .id = i + 1, .name = cprof_bytes (now.name),
                .unit = cprof_bytes (now.unit), .n_lost = now.n_lost,
                .unsampled_ns = now.unsampled_ns);
      *known = now;
    }
}

static void
define_facts (NameWriter *self)
{
  const CprofRunInfo *info = cprof_catalog_info (self->catalog);

  for (; self->n_properties < cprof_catalog_n_properties (self->catalog); self->n_properties++)
    {
      const CprofProperty *property = cprof_catalog_property (self->catalog, self->n_properties);

      DEFINE (self, .kind = CPROF_RECORD_PROPERTY, .name = cprof_bytes (property->key),
              .text = cprof_bytes (property->value));
    }
  if (info->title != self->title)
    DEFINE (self, .kind = CPROF_RECORD_PROPERTY, .name = cprof_bytes ("title"),
            .text = cprof_bytes (self->title = info->title));
  if (info->n_dropped != self->n_dropped)
    DEFINE (self, .kind = CPROF_RECORD_DROPPED, .type = CPROF_DROP_OTHER,
            .value = self->n_dropped = info->n_dropped);
  if (info->has_waits && !self->has_waits)
    DEFINE (self, .kind = CPROF_RECORD_STATE, .flags = CPROF_FILE_HAS_WAITS);
  self->has_waits |= info->has_waits;
}

static void
define_entries (NameWriter *self, gboolean only_new)
{
  /* Threads first: the catalog may be growing, and a thread's process is older than it is. */
  uint32_t n_threads = cprof_catalog_n_threads (self->catalog);

  define_processes (self, only_new ? self->processes->len : 0,
                    cprof_catalog_n_processes (self->catalog));
  define_threads (self, only_new ? self->threads->len : 0, n_threads);
  define_events (self, only_new ? self->events->len : 0, cprof_catalog_n_events (self->catalog));
  define_facts (self);
}

static void
define_warning (NameWriter *self, const char *key, const char *text)
{
  DEFINE (self, .kind = CPROF_RECORD_WARNING, .name = cprof_bytes (key),
          .text = cprof_bytes (text));
}

static void
define_warnings (NameWriter *self)
{
  g_auto (GStrv) pairs = cprof_catalog_dup_keys_and_warnings (self->catalog);
  g_autoptr (GHashTable) before = g_steal_pointer (&self->warnings);
  GHashTableIter iter;
  gpointer key;

  self->warnings = new_warnings ();
  for (char **pair = pairs; *pair != NULL; pair += 2)
    {
      if (cprof_warning_is_about_samples (pair[0]))
        continue;
      if (g_strcmp0 (g_hash_table_lookup (before, pair[0]), pair[1]) != 0)
        define_warning (self, pair[0], pair[1]);
      g_hash_table_remove (before, pair[0]);
      g_hash_table_insert (self->warnings, g_strdup (pair[0]), g_strdup (pair[1]));
    }

  g_hash_table_iter_init (&iter, before);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    define_warning (self, key, NULL);
}

void
cprof_name_writer_add_new (CprofNameWriter *name_writer)
{
  define_entries ((NameWriter *) name_writer, TRUE);
}

void
cprof_name_writer_update (CprofNameWriter *name_writer)
{
  define_entries ((NameWriter *) name_writer, FALSE);
  define_warnings ((NameWriter *) name_writer);
}

void
cprof_name_writer_finish (CprofNameWriter *name_writer)
{
  NameWriter *self = (NameWriter *) name_writer;
  CprofState state = cprof_catalog_info (self->catalog)->state;

  cprof_name_writer_update (name_writer);
  if (state == CPROF_STATE_LIVE)
    define_warning (self, CPROF_WARNING_ENDING,
                    "This copy was made while the program was still running, so sections that "
                    "were open show as unfinished.");
  DEFINE (self, .kind = CPROF_RECORD_STATE,
          .flags = CPROF_FILE_CLOSED | (state == CPROF_STATE_COMPLETE ? CPROF_FILE_COMPLETE : 0));
}
