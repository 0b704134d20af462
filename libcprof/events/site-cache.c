/* Keeps an entry for each site, which the first thread that needs it fills. */
#include "events/site-cache.h"

#include "events/match.h"
#include "events/own-code.h"
#include "symbols/short-name.h"
#include "util/stable-array.h"

#include <stdlib.h>

#define MAX_LABEL_DEPTH 3
#define MAX_LABEL_LENGTH 80

typedef enum
{
  UNDECIDED,
  OWN,
  FOREIGN,
} Ownership;

/* The fields are atomic. Threads that race to fill one store the same value. */
typedef struct
{
  const char *short_name;
  const char *label; /* of a CPROF_FUNCTION section */
  Ownership ownership;
} Entry;

struct CprofSiteCache
{
  CprofPattern *own; /* or NULL */
  gboolean shows_full_names;
  GMutex lock; /* for adding to the two below */
  CprofStableArray entries;
  GStringChunk *names;
};

CprofSiteCache *
cprof_site_cache_new (const CprofSiteCache *parent)
{
  CprofSiteCache *self = g_new0 (CprofSiteCache, 1);

  g_mutex_init (&self->lock);
  self->names = g_string_chunk_new (4096);
  if (parent != NULL)
    {
      self->own = parent->own != NULL ? cprof_pattern_ref (parent->own) : NULL;
      self->shows_full_names = parent->shows_full_names;
    }
  return self;
}

void
cprof_site_cache_free (CprofSiteCache *self)
{
  g_clear_pointer (&self->own, cprof_pattern_unref);
  g_mutex_clear (&self->lock);
  cprof_stable_array_clear (&self->entries);
  g_string_chunk_free (self->names);
  g_free (self);
}

void
cprof_catalog_set_naming (CprofCatalog *catalog, const char *own, gboolean shows_full_names)
{
  CprofSiteCache *self = cprof_catalog_site_cache (catalog);

  self->shows_full_names |= shows_full_names;
  if (own == NULL)
    return;
  g_clear_pointer (&self->own, cprof_pattern_unref);
  self->own = cprof_pattern_new (own);
}

static Entry *
find_entry (CprofSiteCache *self, uint32_t site)
{
  if (site >= cprof_stable_array_length (&self->entries))
    {
      Entry empty = { .ownership = UNDECIDED };

      g_mutex_lock (&self->lock);
      while (self->entries.length <= site)
        CPROF_STABLE_APPEND (&self->entries, &empty);
      g_mutex_unlock (&self->lock);
    }
  return CPROF_STABLE_AT (&self->entries, Entry, site);
}

/* Frees @made, which is NULL if memory ran out. */
static const char *
keep_name (CprofSiteCache *self, const char **place, char *made, const char *fallback)
{
  const char *name;

  g_mutex_lock (&self->lock);
  name = g_string_chunk_insert_const (self->names, made != NULL ? made : fallback);
  g_mutex_unlock (&self->lock);
  free (made);
  __atomic_store_n (place, name, __ATOMIC_RELEASE);
  return name;
}

const char *
cprof_site_short_name (CprofCatalog *catalog, uint32_t site)
{
  CprofSiteCache *self = cprof_catalog_site_cache (cprof_catalog_base (catalog));
  const CprofSite *frame = cprof_catalog_site (catalog, site);
  const char *name;
  Entry *entry;

  if (!cprof_site_is_function (frame))
    return frame->name;
  entry = find_entry (self, frame->function);
  name = __atomic_load_n (&entry->short_name, __ATOMIC_ACQUIRE);
  return name
             ?: keep_name (self, &entry->short_name, cprof_name_shorten (frame->name), frame->name);
}

/* A timeline or a streamed export cannot know which other instances of a template will come, so it
 * keeps as many levels of arguments as are short enough to read. */
static const char *
label_section (CprofCatalog *catalog, uint32_t site)
{
  CprofSiteCache *self = cprof_catalog_site_cache (cprof_catalog_base (catalog));
  const char *name = cprof_catalog_site (catalog, site)->name;
  Entry *entry = find_entry (self, site);
  const char *label = __atomic_load_n (&entry->label, __ATOMIC_ACQUIRE);

  for (unsigned depth = MAX_LABEL_DEPTH; label == NULL; depth--)
    {
      char *made = cprof_name_abridge (name, depth, false);

      if (made == NULL || depth == 0 || strlen (made) <= MAX_LABEL_LENGTH)
        label = keep_name (self, &entry->label, made, name);
      else
        free (made);
    }
  return label;
}

gboolean
cprof_catalog_shows_full_names (CprofCatalog *catalog)
{
  return cprof_catalog_site_cache (catalog)->shows_full_names;
}

const char *
cprof_site_label (CprofCatalog *catalog, uint32_t site)
{
  const CprofSite *entry = cprof_catalog_site (catalog, site);

  if (cprof_catalog_shows_full_names (catalog))
    return entry->name;
  return entry->bare_name != NULL ? label_section (catalog, site)
                                  : cprof_site_short_name (catalog, site);
}

const char *
cprof_site_export_name (CprofCatalog *catalog, const CprofSite *site)
{
  return site->bare_name != NULL ? cprof_site_label (catalog, site->function) : site->name;
}

static gboolean
decide (const CprofSiteCache *self, CprofCatalog *catalog, uint32_t site)
{
  uint32_t flags = cprof_catalog_site (catalog, site)->flags;

  if (!(flags & CPROF_SITE_FRAME))
    return TRUE;
  if (self->own == NULL)
    return cprof_own_code_by_default (catalog, site);
  /* Naming a library does not make the std::vector that was compiled into it the user's. */
  switch (cprof_pattern_test (self->own, catalog, site))
    {
    case CPROF_PATTERN_MISSES:
      return FALSE;
    case CPROF_PATTERN_MATCHES_MODULE:
      return !cprof_own_code_is_borrowed (catalog, site);
    default:
      return !(flags & (CPROF_SITE_ARTIFICIAL | CPROF_SITE_TRUNCATED));
    }
}

gboolean
cprof_site_is_own (CprofCatalog *catalog, uint32_t site)
{
  CprofSiteCache *self = cprof_catalog_site_cache (catalog);
  Entry *entry = find_entry (self, site);
  Ownership ownership = __atomic_load_n (&entry->ownership, __ATOMIC_RELAXED);

  if (ownership == UNDECIDED)
    {
      ownership = decide (self, catalog, site) ? OWN : FOREIGN;
      __atomic_store_n (&entry->ownership, ownership, __ATOMIC_RELAXED);
    }
  return ownership == OWN;
}

CprofPlace
cprof_stack_place (CprofCatalog *catalog, uint32_t stack)
{
  uint32_t call = CPROF_NONE;

  for (uint32_t number = stack; number != CPROF_NONE;)
    {
      const CprofStack *frame = cprof_catalog_stack (catalog, number);

      if (cprof_site_is_own (catalog, frame->site))
        return (CprofPlace){ frame->site, call };
      call = frame->site;
      number = frame->parent;
    }
  return (CprofPlace){ cprof_catalog_stack (catalog, stack)->site, CPROF_NONE };
}
