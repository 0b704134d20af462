/* Keeps source texts by path. */
#include "events/stored-sources.h"

#include <string.h>

/* More files of one name than this are not searched for the one that ends like a relative path. */
#define MAX_NAMESAKES 1000

struct CprofStoredSources
{
  GMutex lock;
  GPtrArray *entries;
  GHashTable *by_file;
  GHashTable *by_name; /* of arrays of entries, by the path's last part */
};

static void
free_entry (gpointer data)
{
  CprofStoredSource *entry = data;

  g_free (entry->file);
  g_free (entry->text);
  g_free (entry);
}

CprofStoredSources *
cprof_stored_sources_new (void)
{
  CprofStoredSources *self = g_new0 (CprofStoredSources, 1);

  g_mutex_init (&self->lock);
  self->entries = g_ptr_array_new_with_free_func (free_entry);
  self->by_file = g_hash_table_new (g_str_hash, g_str_equal);
  self->by_name =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_ptr_array_unref);
  return self;
}

void
cprof_stored_sources_free (CprofStoredSources *self)
{
  g_hash_table_unref (self->by_name);
  g_hash_table_unref (self->by_file);
  g_ptr_array_unref (self->entries);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static char *
dup_key (const char *file)
{
  return g_path_is_absolute (file) ? g_canonicalize_filename (file, NULL) : g_strdup (file);
}

static const char *
last_part (const char *path)
{
  const char *slash = strrchr (path, '/');

  return slash != NULL ? slash + 1 : path;
}

gboolean
cprof_stored_sources_add (CprofStoredSources *self, const char *file, const char *text,
                          size_t length, gboolean may_differ)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autofree char *key = dup_key (file);
  g_autofree char *valid = g_utf8_make_valid (text, (gssize) length);
  CprofStoredSource *entry = g_hash_table_lookup (self->by_file, key);
  GPtrArray *namesakes;

  if (entry != NULL)
    {
      gboolean is_same = g_str_equal (entry->text, valid);

      if (!is_same)
        g_atomic_int_set (&entry->may_differ, TRUE);
      return is_same;
    }

  entry = g_new (CprofStoredSource, 1);
  entry->length = strlen (valid);
  entry->file = g_steal_pointer (&key);
  entry->text = g_steal_pointer (&valid);
  entry->may_differ = may_differ;
  g_ptr_array_add (self->entries, entry);
  g_hash_table_insert (self->by_file, entry->file, entry);
  namesakes = g_hash_table_lookup (self->by_name, last_part (entry->file));
  if (namesakes == NULL)
    g_hash_table_insert (self->by_name, (gpointer) last_part (entry->file),
                         namesakes = g_ptr_array_new ());
  g_ptr_array_add (namesakes, entry);
  return TRUE;
}

static const CprofStoredSource *
find_by_tail (CprofStoredSources *self, const char *relative)
{
  g_autofree char *tail = g_canonicalize_filename (relative, "/");
  const GPtrArray *namesakes = g_hash_table_lookup (self->by_name, last_part (tail));
  const CprofStoredSource *found = NULL;

  if (namesakes == NULL || namesakes->len > MAX_NAMESAKES)
    return NULL;
  for (guint i = 0; i < namesakes->len; i++)
    {
      const CprofStoredSource *entry = namesakes->pdata[i];

      if (!g_str_has_suffix (entry->file, tail))
        continue;
      if (found != NULL)
        return NULL;
      found = entry;
    }
  return found;
}

const CprofStoredSource *
cprof_stored_sources_find (CprofStoredSources *self, const char *file)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autofree char *key = NULL;
  const CprofStoredSource *found;

  if (file == NULL || self->entries->len == 0)
    return NULL;
  key = dup_key (file);
  found = g_hash_table_lookup (self->by_file, key);
  return found != NULL || g_path_is_absolute (file) ? found : find_by_tail (self, file);
}

GPtrArray *
cprof_stored_sources_list (CprofStoredSources *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GPtrArray *list = g_ptr_array_sized_new (self->entries->len);

  g_ptr_array_extend (list, self->entries, NULL, NULL);
  return list;
}
