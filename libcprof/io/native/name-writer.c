/* Writes each catalog entry once, and again only if it changes. */
#include "io/native/name-writer.h"

#include "base/map.h"
#include "io/native/warning-keys.h"

typedef struct
{
  GArray *words;   /* each id, and then its key */
  CprofMap places; /* of the keys, by hash; one whose hash is taken has the next free one */
} Ids;

typedef struct
{
  CprofNameWriter name_writer;
  CprofCatalog *catalog;
  CprofDefineFunc define;
  gpointer data;

  GArray *stack_ids;
  GArray *path;           /* scratch */
  GArray *key;            /* scratch */
  GHashTable *string_ids; /* by interned string */
  Ids module_ids;         /* these two by their fields, as words */
  Ids frame_ids;
  uint32_t n_sites;
  uint32_t n_stacks;

  /* As last defined. */
  GArray *processes;
  GArray *threads;
  GArray *events;
  GHashTable *warnings;
  uint32_t n_properties;
  const char *title;
  uint64_t n_dropped;
  int64_t overhead_ns;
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
    .stack_ids = g_array_new (FALSE, TRUE, sizeof (uint32_t)),
    .path = g_array_new (FALSE, FALSE, sizeof (uint32_t)),
    .key = g_array_new (FALSE, FALSE, sizeof (uint64_t)),
    .string_ids = g_hash_table_new (NULL, NULL),
    .module_ids.words = g_array_new (FALSE, FALSE, sizeof (uint64_t)),
    .frame_ids.words = g_array_new (FALSE, FALSE, sizeof (uint64_t)),
    .processes = g_array_new (FALSE, TRUE, sizeof (CprofProcess)),
    .threads = g_array_new (FALSE, TRUE, sizeof (CprofThread)),
    .events = g_array_new (FALSE, TRUE, sizeof (CprofSampledEvent)),
    .warnings = new_warnings (),
    .overhead_ns = CPROF_UNKNOWN,
  };
  cprof_catalog_keep_frames (catalog);
  return &self->name_writer;
}

void
cprof_name_writer_free (CprofNameWriter *name_writer)
{
  NameWriter *self = (NameWriter *) name_writer;
  GArray *arrays[] = {
    name_writer->site_ids, self->key,     self->stack_ids, self->path,
    self->processes,       self->threads, self->events,    self->module_ids.words,
    self->frame_ids.words,
  };

  for (size_t i = 0; i < G_N_ELEMENTS (arrays); i++)
    g_array_unref (arrays[i]);
  g_hash_table_unref (self->string_ids);
  cprof_map_clear (&self->module_ids.places, NULL);
  cprof_map_clear (&self->frame_ids.places, NULL);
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

static uint32_t
define_string (NameWriter *self, const char *text)
{
  uint32_t id = GPOINTER_TO_UINT (g_hash_table_lookup (self->string_ids, text));

  if (id == 0 && text != NULL)
    {
      id = g_hash_table_size (self->string_ids) + 1;
      g_hash_table_insert (self->string_ids, (gpointer) text, GUINT_TO_POINTER (id));
      DEFINE (self, .kind = CPROF_RECORD_STRING, .id = id, .text = cprof_bytes (text));
    }
  return id;
}

/* Sets @id for @key, an array of words of which the first is their number. Returns whether the key
 * is new. Each stack asks, so this takes two cache misses where a GHashTable takes four. */
static gboolean
add_id (Ids *ids, const uint64_t *key, uint32_t *id)
{
  uint64_t hash = 0, place, number;

  for (uint64_t i = 1; i < key[0]; i++)
    hash = (hash + key[i]) * UINT64_C (0x9e3779b97f4a7c15);
  for (; (place = cprof_map_find (&ids->places, hash)->number) != 0; hash++)
    {
      const uint64_t *known = &g_array_index (ids->words, uint64_t, place);

      *id = (uint32_t) known[-1];
      if (known[0] == key[0] && memcmp (known, key, key[0] * sizeof *key) == 0)
        return FALSE;
    }

  number = *id = (uint32_t) ids->places.n_used + 1;
  g_array_append_val (ids->words, number);
  if (!cprof_map_set_number (&ids->places, hash, ids->words->len))
    g_error ("out of memory");
  g_array_append_vals (ids->words, key, (guint) key[0]);
  return TRUE;
}

static uint32_t
define_module (NameWriter *self, const char *path, const char *hex)
{
  const uint64_t key[] = { 3, (uintptr_t) path, (uintptr_t) hex };
  g_autoptr (GString) build_id = NULL;
  uint32_t id = 0;

  if (path == NULL || !add_id (&self->module_ids, key, &id))
    return id;
  for (build_id = g_string_new (NULL); hex != NULL && hex[0] != '\0' && hex[1] != '\0'; hex += 2)
    g_string_append_c (build_id,
                       g_ascii_xdigit_value (hex[0]) * 16 + g_ascii_xdigit_value (hex[1]));
  DEFINE (self, .kind = CPROF_RECORD_MODULE, .id = id, .file = cprof_bytes (path),
          .build_id = { build_id->str, build_id->len });
  return id;
}

uint32_t
cprof_name_writer_site (CprofNameWriter *name_writer, uint32_t number)
{
  NameWriter *self = (NameWriter *) name_writer;
  uint32_t *id = slot_of (name_writer->site_ids, number);
  const CprofSite *site;
  const char *name;

  if (*id != 0)
    return *id;
  *id = ++self->n_sites;
  site = cprof_catalog_site (self->catalog, number);
  /* A name that only spells out the address is left to the reader, which then marks it so. */
  name = (site->flags & CPROF_SITE_UNNAMED) && site->address != 0 ? NULL : site->name;
  DEFINE (self, .kind = CPROF_RECORD_SITE, .id = *id, .name = cprof_bytes (site->bare_name ?: name),
          .text = cprof_bytes (site->bare_name != NULL ? name : NULL),
          .subsystem = cprof_bytes (site->subsystem), .file = cprof_bytes (site->file),
          .line = site->line, .address = site->address,
          .module = define_module (self, site->module, site->build_id));
  return *id;
}

/* A stack without addresses is written as one frame for each site. */
static CprofFrame
innermost_frame (NameWriter *self, uint32_t stack)
{
  const CprofFrame *frame = cprof_catalog_frame (self->catalog, stack);

  if (frame != NULL)
    return *frame;
  return (CprofFrame){ 0, NULL, cprof_catalog_stack (self->catalog, stack)->parent, stack };
}

static void
define_symbol (NameWriter *self, uint32_t frame, uint32_t level, uint32_t n_levels,
               const CprofSite *site)
{
  uint32_t name = define_string (self, site->name), file = define_string (self, site->file);

  DEFINE (self, .kind = CPROF_RECORD_SYMBOL, .frame = frame, .level = level, .n_levels = n_levels,
          .name_string = name, .file_string = file, .line = site->line,
          .function_line = site->function_line,
          .flags = (site->flags & CPROF_SITE_INLINED ? CPROF_SYMBOL_INLINED : 0)
                   | (site->flags & CPROF_SITE_ARTIFICIAL ? CPROF_SYMBOL_ARTIFICIAL : 0)
                   | (site->flags & CPROF_SITE_UNNAMED ? CPROF_SYMBOL_UNNAMED : 0));
}

static uint32_t
define_frame (NameWriter *self, CprofFrame frame)
{
  uint32_t outside = cprof_catalog_interned_stack (self->catalog, frame.caller);
  const CprofStack *stack = cprof_catalog_stack (self->catalog, frame.interned);
  uint32_t n_levels =
      stack->depth + 1
      - (outside != CPROF_NONE ? cprof_catalog_stack (self->catalog, outside)->depth + 1 : 0);
  uint64_t *key = (uint64_t *) g_array_set_size (self->key, 3 + n_levels)->data, *sites = key + 3;
  const CprofSite *real;
  uint32_t id;

  key[0] = self->key->len;
  key[1] = frame.address;
  key[2] = (uintptr_t) frame.build_id;
  for (uint32_t level = n_levels - 1; level > 0; level--)
    {
      sites[level] = stack->site;
      stack = cprof_catalog_stack (self->catalog, stack->parent);
    }
  sites[0] = stack->site;
  if (!add_id (&self->frame_ids, key, &id))
    return id;

  real = cprof_catalog_site (self->catalog, sites[0]);
  DEFINE (self, .kind = CPROF_RECORD_FRAME, .id = id, .address = frame.address,
          .module = define_module (self, real->module, frame.build_id),
          .flags = (real->flags & CPROF_SITE_KERNEL ? CPROF_FRAME_KERNEL : 0)
                   | (real->flags & CPROF_SITE_TRUNCATED ? CPROF_FRAME_TRUNCATED : 0));
  for (uint32_t level = 0; level < n_levels; level++)
    define_symbol (self, id, level, n_levels, cprof_catalog_site (self->catalog, sites[level]));
  return id;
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
       number = innermost_frame (self, number).caller)
    g_array_append_val (self->path, number);

  for (guint i = self->path->len; i-- > 0;)
    {
      uint32_t parent = id;

      number = g_array_index (self->path, uint32_t, i);
      id = *slot_of (self->stack_ids, number) = ++self->n_stacks;
      DEFINE (self, .kind = CPROF_RECORD_STACK, .id = id, .parent = parent,
              .frame = define_frame (self, innermost_frame (self, number)));
    }
  return id;
}

/* These three write the entries from @first to before @n that are new or have changed. */

static void
define_process_life (NameWriter *self, uint32_t process, const CprofProcessLife *life,
                     gboolean with_command)
{
  g_autoptr (GString) words = g_string_new (NULL);

  for (size_t i = 0; with_command && life->command != NULL && life->command[i] != NULL; i++)
    g_string_append_len (words, life->command[i], (gssize) strlen (life->command[i]) + 1);
  DEFINE (self, .kind = CPROF_RECORD_PROCESS_LIFE, .process = process + 1, .pid = life->parent_pid,
          .since_ns = life->start_ns, .length_ns = life->end_ns - life->start_ns,
          .value = life->cpu_ns, .weight = MAX (life->peak_resident_bytes, 0),
          .text = { words->len > 0 ? words->str : NULL, words->len });
}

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
      if (now.life.start_ns >= 0 && now.life.end_ns >= now.life.start_ns && now.life.cpu_ns >= 0
          && (i >= n_known || memcmp (&now.life, &known->life, sizeof now.life) != 0))
        define_process_life (self, i, &now.life,
                             now.life.command != known->life.command || i >= n_known);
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
      if (now.start_ns >= 0 && now.end_ns >= now.start_ns && now.cpu_ns >= 0
          && (i >= n_known || now.end_ns != known->end_ns || now.cpu_ns != known->cpu_ns))
        DEFINE (self, .kind = CPROF_RECORD_LIFE, .thread = i + 1, .since_ns = now.start_ns,
                .length_ns = now.end_ns - now.start_ns, .value = now.cpu_ns,
                .preempted_ns = now.preempted_ns);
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
      CprofSampledEvent now = *cprof_catalog_event (self->catalog, i);
      CprofSampledEvent *known = &g_array_index (self->events, CprofSampledEvent, i);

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
  if (info->overhead_ns > self->overhead_ns)
    {
      DEFINE (self, .kind = CPROF_RECORD_OVERHEAD,
              .value = info->overhead_ns - MAX (self->overhead_ns, 0));
      self->overhead_ns = info->overhead_ns;
    }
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
