/* Reads and writes bookmarks: a key file for each run, with a group for each bookmark. */
#include "document/bookmarks.h"

#include "document/document-private.h"

#include <sys/stat.h>

/* A run is known by when it began, so its bookmarks follow a trace that is moved or copied, and a
 * new recording to the same path has none. An import may not say; its file then stands for it.
 * Returns NULL where neither will do. */
static char *
dup_file_name (CprofDocument *self)
{
  const CprofRunInfo *info = cprof_catalog_info (cprof_trace_catalog (self->loaded));
  g_autofree char *identity = NULL;
  g_autofree char *name = NULL;
  struct stat status;

  if (info->origin_wall_ns != CPROF_UNKNOWN)
    identity =
        g_strdup_printf ("%" G_GINT64_FORMAT " %s", info->origin_wall_ns, info->boot_id ?: "");
  else if (self->path != NULL && stat (self->path, &status) == 0 && S_ISREG (status.st_mode))
    identity = g_strdup_printf ("%jd %jd.%ld", (intmax_t) status.st_size,
                                (intmax_t) status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  else
    return NULL;
  name = g_compute_checksum_for_string (G_CHECKSUM_SHA1, identity, -1);
  return g_build_filename (g_get_user_data_dir (), "cprof", "bookmarks", name, NULL);
}

static void
clear_bookmark (gpointer data)
{
  g_free (((CprofBookmark *) data)->note);
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofBookmark *) a)->start_ns,
                        ((const CprofBookmark *) b)->start_ns);
}

static void
load (CprofDocument *self)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_auto (GStrv) groups = NULL;

  if (self->bookmarks_path == NULL
      || !g_key_file_load_from_file (file, self->bookmarks_path, G_KEY_FILE_NONE, NULL))
    return;
  g_array_set_size (self->bookmarks, 0);
  groups = g_key_file_get_groups (file, NULL);
  for (char **group = groups; *group != NULL; group++)
    {
      CprofBookmark bookmark = {
        MAX (g_key_file_get_int64 (file, *group, "start_ns", NULL), 0),
        g_key_file_get_int64 (file, *group, "end_ns", NULL),
        (uint32_t) g_key_file_get_uint64 (file, *group, "site", NULL),
        (uint32_t) g_key_file_get_uint64 (file, *group, "thread", NULL),
        g_key_file_get_string (file, *group, "note", NULL) ?: g_strdup (""),
      };

      bookmark.end_ns = MAX (bookmark.end_ns, bookmark.start_ns);
      g_array_append_val (self->bookmarks, bookmark);
    }
  g_array_sort (self->bookmarks, compare_times);
}

static gboolean
save (CprofDocument *self, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *folder = NULL;

  g_signal_emit_by_name (self, "bookmarks-changed");
  if (self->bookmarks_path == NULL)
    return TRUE;
  for (guint i = 0; i < self->bookmarks->len; i++)
    {
      const CprofBookmark *bookmark = &g_array_index (self->bookmarks, CprofBookmark, i);
      g_autofree char *group = g_strdup_printf ("Bookmark %u", i + 1);

      g_key_file_set_int64 (file, group, "start_ns", bookmark->start_ns);
      g_key_file_set_int64 (file, group, "end_ns", bookmark->end_ns);
      g_key_file_set_uint64 (file, group, "site", bookmark->site);
      g_key_file_set_uint64 (file, group, "thread", bookmark->thread);
      g_key_file_set_string (file, group, "note", bookmark->note);
    }
  /* Where this fails, so does the next call, and says why. */
  folder = g_path_get_dirname (self->bookmarks_path);
  g_mkdir_with_parents (folder, 0700);
  return g_key_file_save_to_file (file, self->bookmarks_path, error);
}

void
cprof_document_init_bookmarks (CprofDocument *self)
{
  self->bookmarks = g_array_new (FALSE, FALSE, sizeof (CprofBookmark));
  g_array_set_clear_func (self->bookmarks, clear_bookmark);
}

void
cprof_document_load_bookmarks (CprofDocument *self)
{
  self->bookmarks_path = dup_file_name (self);
  load (self);
  g_signal_emit_by_name (self, "bookmarks-changed");
}

const GArray *
cprof_document_get_bookmarks (CprofDocument *self)
{
  return self->bookmarks;
}

gboolean
cprof_document_add_bookmark (CprofDocument *self, const CprofBookmark *bookmark, GError **error)
{
  CprofBookmark copy = *bookmark;

  copy.note = g_strdup (bookmark->note);
  /* Another window may have the same run open, and have added its own. */
  load (self);
  g_array_append_val (self->bookmarks, copy);
  g_array_sort (self->bookmarks, compare_times);
  return save (self, error);
}

gboolean
cprof_document_remove_bookmark (CprofDocument *self, guint index, GError **error)
{
  CprofBookmark gone = g_array_index (self->bookmarks, CprofBookmark, index);
  g_autofree char *note = g_strdup (gone.note);

  load (self);
  for (guint i = 0; i < self->bookmarks->len; i++)
    {
      const CprofBookmark *bookmark = &g_array_index (self->bookmarks, CprofBookmark, i);

      if (bookmark->start_ns == gone.start_ns && bookmark->end_ns == gone.end_ns
          && g_str_equal (bookmark->note, note))
        {
          g_array_remove_index (self->bookmarks, i);
          break;
        }
    }
  return save (self, error);
}
