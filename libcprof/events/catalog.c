/* Interns a trace's strings, sites and stacks, and keeps its threads, properties and warnings. */
#include "events/catalog.h"

#include "cprof-trace.h"
#include "events/frame-kind.h"
#include "events/heap-events.h"
#include "events/site-cache.h"
#include "events/warnings.h"
#include "symbols/rust-names.h"
#include "util/pair-map.h"
#include "util/stable-array.h"

/* Hashing a longer string again for each site that shares it could take minutes. */
#define LONG_STRING_BYTES 4096

struct CprofCatalog
{
  CprofCatalog *base; /* itself, unless it is a view, which uses only the stacks and the cache */
  CprofSiteCache *site_cache;
  CprofRunInfo info;
  CprofStableArray sites;
  CprofStableArray stacks;
  CprofStableArray frames;
  CprofStableArray processes;
  CprofStableArray threads;
  CprofStableArray events;
  CprofStableArray properties;
  CprofStoredSources *sources;
  CprofWarnings *warnings;

  /* The reader's alone. */
  gboolean keeps_frames;
  GStringChunk *text;
  GString *scratch;
  GHashTable *strings;
  GHashTable *long_strings; /* the addresses of the long ones */
  GPtrArray *commands;
  GHashTable *site_numbers;
  GHashTable *functions;
  GHashTable *event_numbers; /* by name and unit */
  CprofPairMap stack_numbers;
};

G_DEFINE_QUARK (cprof_trace_error, cprof_trace_error)

static guint
mix (guint hash, guint64 value)
{
  return (guint) ((hash ^ value) * UINT64_C (0x9e3779b97f4a7c15) >> 32);
}

/* The name's address is not mixed: names are allocated in order, so new sites get neighbouring
 * buckets, which saves cache misses in a large table. */
static guint
hash_function (gconstpointer key)
{
  const CprofSite *site = key;

  return (guint) ((uintptr_t) site->name / 4)
         + mix (mix (0, (uintptr_t) site->module), (uintptr_t) site->file);
}

static gboolean
same_function (gconstpointer a, gconstpointer b)
{
  const CprofSite *x = a, *y = b;

  return x->name == y->name && x->module == y->module && x->file == y->file;
}

static guint
hash_site (gconstpointer key)
{
  const CprofSite *site = key;

  return hash_function (key) + mix (mix (0, site->line), (uintptr_t) site->subsystem);
}

static gboolean
same_site (gconstpointer a, gconstpointer b)
{
  const CprofSite *x = a, *y = b;
  uint32_t derived = CPROF_SITE_ALLOCATOR | CPROF_SITE_LOCK;

  return same_function (a, b) && x->subsystem == y->subsystem && x->line == y->line
         && x->bare_name == y->bare_name && (x->flags | derived) == (y->flags | derived);
}

static guint
hash_event (gconstpointer key)
{
  return mix (0, (uintptr_t) ((const CprofSampledEvent *) key)->name);
}

static gboolean
same_event (gconstpointer a, gconstpointer b)
{
  const CprofSampledEvent *x = a, *y = b;

  return x->name == y->name && x->unit == y->unit;
}

CprofCatalog *
cprof_catalog_new (void)
{
  CprofCatalog *catalog = g_atomic_rc_box_new0 (CprofCatalog);

  catalog->base = catalog;
  catalog->site_cache = cprof_site_cache_new (NULL);
  catalog->info.origin_monotonic_ns = CPROF_UNKNOWN;
  catalog->info.origin_wall_ns = CPROF_UNKNOWN;
  catalog->info.overhead_ns = CPROF_UNKNOWN;
  catalog->sources = cprof_stored_sources_new ();
  catalog->text = g_string_chunk_new (16384);
  catalog->scratch = g_string_new (NULL);
  catalog->strings = g_hash_table_new (g_str_hash, g_str_equal);
  catalog->long_strings = g_hash_table_new (NULL, NULL);
  catalog->commands = g_ptr_array_new_with_free_func (g_free);
  catalog->site_numbers = g_hash_table_new (hash_site, same_site);
  catalog->functions = g_hash_table_new (hash_function, same_function);
  catalog->event_numbers = g_hash_table_new (hash_event, same_event);
  catalog->warnings = cprof_warnings_new ();
  return catalog;
}

CprofCatalog *
cprof_catalog_new_view (CprofCatalog *catalog)
{
  CprofCatalog *view = g_atomic_rc_box_new0 (CprofCatalog);

  view->base = cprof_catalog_ref (catalog->base);
  view->site_cache = cprof_site_cache_new (catalog->site_cache);
  return view;
}

CprofCatalog *
cprof_catalog_ref (CprofCatalog *catalog)
{
  return g_atomic_rc_box_acquire (catalog);
}

static void
clear_catalog (gpointer data)
{
  CprofCatalog *catalog = data;

  cprof_site_cache_free (catalog->site_cache);
  cprof_pair_map_clear (&catalog->stack_numbers);
  cprof_stable_array_clear (&catalog->stacks);
  if (catalog->base != catalog)
    {
      cprof_catalog_unref (catalog->base);
      return;
    }

  g_hash_table_unref (catalog->strings);
  g_hash_table_unref (catalog->long_strings);
  g_ptr_array_unref (catalog->commands);
  g_hash_table_unref (catalog->site_numbers);
  g_hash_table_unref (catalog->functions);
  g_hash_table_unref (catalog->event_numbers);
  cprof_stable_array_clear (&catalog->sites);
  cprof_stable_array_clear (&catalog->frames);
  cprof_stable_array_clear (&catalog->processes);
  cprof_stable_array_clear (&catalog->threads);
  cprof_stable_array_clear (&catalog->events);
  cprof_stable_array_clear (&catalog->properties);
  cprof_stored_sources_free (catalog->sources);
  g_string_chunk_free (catalog->text);
  g_string_free (catalog->scratch, TRUE);
  cprof_warnings_free (catalog->warnings);
}

void
cprof_catalog_unref (CprofCatalog *catalog)
{
  g_atomic_rc_box_release_full (catalog, clear_catalog);
}

const char *
cprof_catalog_intern (CprofCatalog *catalog, const char *text, gssize length)
{
  g_autofree char *mended = NULL;
  char *copy;

  if (text == NULL
      || (length < 0 && g_hash_table_size (catalog->long_strings) > 0
          && g_hash_table_contains (catalog->long_strings, text)))
    return text;
  if (length >= 0)
    {
      /* A NUL inside counts as not UTF-8. */
      if (memchr (text, '\0', (size_t) length) != NULL)
        {
          mended = g_utf8_make_valid (text, length);
          text = mended;
        }
      else
        text = g_string_append_len (g_string_truncate (catalog->scratch, 0), text, length)->str;
    }

  copy = g_hash_table_lookup (catalog->strings, text);
  if (copy == NULL && !g_utf8_validate (text, -1, NULL))
    {
      mended = g_utf8_make_valid (text, -1);
      text = mended;
      copy = g_hash_table_lookup (catalog->strings, text);
    }
  if (copy == NULL)
    {
      copy = g_string_chunk_insert (catalog->text, text);
      g_hash_table_add (catalog->strings, copy);
      if (strlen (copy) > LONG_STRING_BYTES)
        g_hash_table_add (catalog->long_strings, copy);
    }
  return copy;
}

/* An empty subsystem, module or file is an unknown one. */
static const char *
intern_optional (CprofCatalog *catalog, const char *text)
{
  return text == NULL || *text == '\0' ? NULL : cprof_catalog_intern (catalog, text, -1);
}

uint32_t
cprof_catalog_intern_site (CprofCatalog *catalog, const CprofSite *site)
{
  uint32_t number = (uint32_t) catalog->sites.length;
  const CprofSite *first = NULL;
  CprofSite key = *site;
  CprofSite *stored;
  gpointer found;
  char *rust_name = NULL;

  if ((site->flags & CPROF_SITE_FRAME) && site->name != NULL)
    rust_name = cprof_rust_demangle (site->name);
  key.name = cprof_catalog_intern (catalog, rust_name ?: site->name ?: "", -1);
  free (rust_name);
  key.subsystem = intern_optional (catalog, site->subsystem);
  key.module = intern_optional (catalog, site->module);
  key.file = intern_optional (catalog, site->file);
  key.bare_name = intern_optional (catalog, site->bare_name);
  if (g_hash_table_lookup_extended (catalog->site_numbers, &key, NULL, &found))
    return GPOINTER_TO_UINT (found);

  if (key.flags & CPROF_SITE_FRAME)
    {
      key.flags |= cprof_frame_kind (key.name);
      first = g_hash_table_lookup (catalog->functions, &key);
    }
  key.build_id = intern_optional (catalog, site->build_id);
  key.function = first != NULL ? first->function : number;
  stored = CPROF_STABLE_APPEND (&catalog->sites, &key);
  g_hash_table_insert (catalog->site_numbers, stored, GUINT_TO_POINTER (number));
  if (first == NULL && (key.flags & CPROF_SITE_FRAME))
    g_hash_table_add (catalog->functions, stored);
  return number;
}

/* Most stacks come right after their parent, or after it and its copy with addresses. Those are
 * found there, which keeps the map several times smaller and spares its cache misses. */
static uint32_t
number_stack (CprofCatalog *catalog, uint32_t parent, uint32_t site, uint32_t next)
{
  uint32_t first = parent + 1; /* CPROF_NONE wraps to 0 */

  for (uint32_t number = first; number < first + 2; number++)
    {
      const CprofStack *stack;

      if (number == next)
        return next;
      stack = cprof_catalog_stack (catalog, number);
      if (stack->parent == parent && stack->site == site && stack->frame == CPROF_NONE)
        return number;
    }
  return cprof_pair_map_add (&catalog->stack_numbers, parent, site, next);
}

uint32_t
cprof_catalog_intern_stack (CprofCatalog *catalog, uint32_t parent, uint32_t site)
{
  uint32_t next = (uint32_t) catalog->stacks.length;
  uint32_t number = number_stack (catalog, parent, site, next);

  if (number == next)
    {
      CprofStack stack = { parent, site, 0, CPROF_NONE };

      if (parent != CPROF_NONE)
        stack.depth = cprof_catalog_stack (catalog, parent)->depth + 1;
      CPROF_STABLE_APPEND (&catalog->stacks, &stack);
    }
  return number;
}

void
cprof_catalog_keep_frames (CprofCatalog *catalog)
{
  __atomic_store_n (&catalog->keeps_frames, TRUE, __ATOMIC_RELAXED);
}

gboolean
cprof_catalog_keeps_frames (CprofCatalog *catalog)
{
  return __atomic_load_n (&catalog->keeps_frames, __ATOMIC_RELAXED);
}

uint32_t
cprof_catalog_add_frame (CprofCatalog *catalog, const CprofFrame *frame)
{
  CprofStack stack;

  if (!cprof_catalog_keeps_frames (catalog))
    return frame->interned;
  stack = *cprof_catalog_stack (catalog, frame->interned);
  stack.frame = (uint32_t) catalog->frames.length;
  CPROF_STABLE_APPEND (&catalog->frames, frame);
  CPROF_STABLE_APPEND (&catalog->stacks, &stack);
  return (uint32_t) catalog->stacks.length - 1;
}

uint32_t
cprof_catalog_intern_truncated (CprofCatalog *catalog)
{
  CprofSite site = { .name = "[truncated]", .flags = CPROF_SITE_FRAME | CPROF_SITE_TRUNCATED };

  return cprof_catalog_intern_stack (catalog, CPROF_NONE,
                                     cprof_catalog_intern_site (catalog, &site));
}

/* Files give an event only a name and a unit. This is the one place that interprets them. */
static uint32_t
find_event_flags (const char *name, const char *unit)
{
  /* What pprof profiles and perf call times that are not, or not only, on the CPU. */
  static const char *const elapsed[] = { "delay",   "wall",        "wallclock",
                                         "off_cpu", "offcpu-time", NULL };
  uint32_t flags = g_str_equal (name, "off-cpu") ? CPROF_SAMPLED_WAITS : 0;

  if (g_str_equal (name, "preempted"))
    flags = CPROF_SAMPLED_WAITS | CPROF_SAMPLED_PREEMPTION;
  if (cprof_heap_event_parse (name, NULL, NULL))
    flags |= CPROF_SAMPLED_HEAP;
  else if (g_str_equal (unit, CPROF_UNIT_NS) && g_strv_contains (elapsed, name))
    return CPROF_SAMPLED_TIME;
  else if (g_str_equal (unit, CPROF_UNIT_NS))
    return CPROF_SAMPLED_TIME | (flags != 0 ? flags : CPROF_SAMPLED_CPU_TIME);
  return flags | (g_str_equal (unit, CPROF_UNIT_BYTES) ? CPROF_SAMPLED_BYTES : 0);
}

uint32_t
cprof_catalog_intern_event (CprofCatalog *catalog, const char *name, const char *unit)
{
  uint32_t number = (uint32_t) catalog->events.length;
  CprofSampledEvent event = {
    .name = cprof_catalog_intern (catalog, name, -1),
    .unit = cprof_catalog_intern (catalog, unit, -1),
    .n_lost = CPROF_UNKNOWN,
    .unsampled_ns = CPROF_UNKNOWN,
  };
  gpointer found;

  if (g_hash_table_lookup_extended (catalog->event_numbers, &event, NULL, &found))
    return GPOINTER_TO_UINT (found);
  event.flags = find_event_flags (name, unit);
  g_hash_table_insert (catalog->event_numbers, CPROF_STABLE_APPEND (&catalog->events, &event),
                       GUINT_TO_POINTER (number));
  return number;
}

uint32_t
cprof_catalog_add_process (CprofCatalog *catalog, int64_t pid)
{
  CprofProcess process = { .pid = pid,
                           .life = { CPROF_UNKNOWN, CPROF_UNKNOWN, CPROF_UNKNOWN, CPROF_UNKNOWN,
                                     CPROF_UNKNOWN } };

  CPROF_STABLE_APPEND (&catalog->processes, &process);
  return (uint32_t) catalog->processes.length - 1;
}

uint32_t
cprof_catalog_add_thread (CprofCatalog *catalog, uint32_t process, int64_t tid)
{
  CprofThread thread = { .process = process,
                         .tid = tid,
                         .start_ns = CPROF_UNKNOWN,
                         .end_ns = CPROF_UNKNOWN,
                         .cpu_ns = CPROF_UNKNOWN,
                         .preempted_ns = CPROF_UNKNOWN };

  CPROF_STABLE_APPEND (&catalog->threads, &thread);
  return (uint32_t) catalog->threads.length - 1;
}

void
cprof_catalog_name_process (CprofCatalog *catalog, uint32_t process, const char *name)
{
  __atomic_store_n (&cprof_catalog_process (catalog, process)->name,
                    intern_optional (catalog, name), __ATOMIC_RELEASE);
}

void
cprof_catalog_set_thread_life (CprofCatalog *catalog, uint32_t thread, int64_t start_ns,
                               int64_t end_ns, int64_t cpu_ns, int64_t preempted_ns)
{
  CprofThread *entry = CPROF_STABLE_AT (&catalog->threads, CprofThread, thread);

  __atomic_store_n (&entry->start_ns, start_ns, __ATOMIC_RELAXED);
  __atomic_store_n (&entry->end_ns, end_ns, __ATOMIC_RELAXED);
  __atomic_store_n (&entry->cpu_ns, cpu_ns, __ATOMIC_RELAXED);
  __atomic_store_n (&entry->preempted_ns, preempted_ns, __ATOMIC_RELAXED);
}

void
cprof_catalog_set_process_life (CprofCatalog *catalog, uint32_t process,
                                const CprofProcessLife *life)
{
  CprofProcessLife *entry = &cprof_catalog_process (catalog, process)->life;
  const char **words;

  __atomic_store_n (&entry->parent_pid, life->parent_pid, __ATOMIC_RELAXED);
  __atomic_store_n (&entry->start_ns, life->start_ns, __ATOMIC_RELAXED);
  __atomic_store_n (&entry->end_ns, life->end_ns, __ATOMIC_RELAXED);
  __atomic_store_n (&entry->cpu_ns, life->cpu_ns, __ATOMIC_RELAXED);
  __atomic_store_n (&entry->peak_resident_bytes, life->peak_resident_bytes, __ATOMIC_RELAXED);
  if (life->command == NULL
      || (entry->command != NULL && g_strv_equal (life->command, entry->command)))
    return;

  /* Another thread may be reading the earlier words, so they stay. */
  words = g_new0 (const char *, g_strv_length ((char **) life->command) + 1);
  for (size_t i = 0; life->command[i] != NULL; i++)
    words[i] = cprof_catalog_intern (catalog, life->command[i], -1);
  g_ptr_array_add (catalog->commands, words);
  __atomic_store_n (&entry->command, words, __ATOMIC_RELEASE);
}

void
cprof_catalog_name_thread (CprofCatalog *catalog, uint32_t thread, const char *name)
{
  __atomic_store_n (&CPROF_STABLE_AT (&catalog->threads, CprofThread, thread)->name,
                    intern_optional (catalog, name), __ATOMIC_RELEASE);
}

void
cprof_catalog_add_property (CprofCatalog *catalog, const char *key, const char *value)
{
  CprofProperty property = {
    cprof_catalog_intern (catalog, key, -1),
    cprof_catalog_intern (catalog, value, -1),
  };

  CPROF_STABLE_APPEND (&catalog->properties, &property);
}

const char *
cprof_catalog_find_property (CprofCatalog *catalog, const char *key)
{
  for (uint32_t i = cprof_catalog_n_properties (catalog); i-- > 0;)
    if (g_str_equal (cprof_catalog_property (catalog, i)->key, key))
      return cprof_catalog_property (catalog, i)->value;
  return NULL;
}

void
cprof_catalog_warn (CprofCatalog *catalog, const char *key, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list args;

  va_start (args, format);
  text = format != NULL ? g_strdup_vprintf (format, args) : NULL;
  va_end (args);
  cprof_warnings_set (catalog->base->warnings, key, text);
}

char **
cprof_catalog_dup_warnings (CprofCatalog *catalog)
{
  return cprof_warnings_dup (catalog->base->warnings, FALSE);
}

char **
cprof_catalog_dup_keys_and_warnings (CprofCatalog *catalog)
{
  return cprof_warnings_dup (catalog->base->warnings, TRUE);
}

CprofCatalog *
cprof_catalog_base (CprofCatalog *catalog)
{
  return catalog->base;
}

CprofSiteCache *
cprof_catalog_site_cache (CprofCatalog *catalog)
{
  return catalog->site_cache;
}

CprofStoredSources *
cprof_catalog_sources (CprofCatalog *catalog)
{
  return catalog->base->sources;
}

CprofRunInfo *
cprof_catalog_info (CprofCatalog *catalog)
{
  return &catalog->base->info;
}

const CprofSite *
cprof_catalog_site (CprofCatalog *catalog, uint32_t site)
{
  return CPROF_STABLE_AT (&catalog->base->sites, CprofSite, site);
}

uint32_t
cprof_catalog_n_sites (CprofCatalog *catalog)
{
  return (uint32_t) cprof_stable_array_length (&catalog->base->sites);
}

const CprofStack *
cprof_catalog_stack (CprofCatalog *catalog, uint32_t stack)
{
  return CPROF_STABLE_AT (&catalog->stacks, CprofStack, stack);
}

const CprofFrame *
cprof_catalog_frame (CprofCatalog *catalog, uint32_t stack)
{
  uint32_t frame = cprof_catalog_stack (catalog, stack)->frame;

  return frame != CPROF_NONE ? CPROF_STABLE_AT (&catalog->frames, CprofFrame, frame) : NULL;
}

uint32_t
cprof_catalog_interned_stack (CprofCatalog *catalog, uint32_t stack)
{
  const CprofFrame *frame = stack != CPROF_NONE ? cprof_catalog_frame (catalog, stack) : NULL;

  return frame != NULL ? frame->interned : stack;
}

uint32_t
cprof_catalog_n_stacks (CprofCatalog *catalog)
{
  return (uint32_t) cprof_stable_array_length (&catalog->stacks);
}

CprofProcess *
cprof_catalog_process (CprofCatalog *catalog, uint32_t process)
{
  return CPROF_STABLE_AT (&catalog->base->processes, CprofProcess, process);
}

uint32_t
cprof_catalog_n_processes (CprofCatalog *catalog)
{
  return (uint32_t) cprof_stable_array_length (&catalog->base->processes);
}

const CprofThread *
cprof_catalog_thread (CprofCatalog *catalog, uint32_t thread)
{
  return CPROF_STABLE_AT (&catalog->base->threads, CprofThread, thread);
}

uint32_t
cprof_catalog_n_threads (CprofCatalog *catalog)
{
  return (uint32_t) cprof_stable_array_length (&catalog->base->threads);
}

CprofSampledEvent *
cprof_catalog_event (CprofCatalog *catalog, uint32_t event)
{
  return CPROF_STABLE_AT (&catalog->base->events, CprofSampledEvent, event);
}

uint32_t
cprof_catalog_n_events (CprofCatalog *catalog)
{
  return (uint32_t) cprof_stable_array_length (&catalog->base->events);
}

const CprofProperty *
cprof_catalog_property (CprofCatalog *catalog, uint32_t property)
{
  return CPROF_STABLE_AT (&catalog->base->properties, CprofProperty, property);
}

uint32_t
cprof_catalog_n_properties (CprofCatalog *catalog)
{
  return (uint32_t) cprof_stable_array_length (&catalog->base->properties);
}
