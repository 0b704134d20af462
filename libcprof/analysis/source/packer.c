/* Decides which of the files that a trace names may be stored in it, and reads them. */
#include "analysis/source/packer.h"

#include "analysis/source/locator.h"
#include "events/recorded-file.h"
#include "events/site-cache.h"
#include "util/charset.h"
#include "util/text.h"

#include <stdlib.h>
#include <sys/stat.h>

#define MAX_NAMED_LEFT_OUT 3

struct CprofSourcePacker
{
  GVariant *rules;
  GPtrArray *roots;  /* real paths that end with a slash */
  GHashTable *files; /* of CprofPackedFile, by path */
  /* Traces that are merged share a file, but each way to spell its path takes a copy. */
  GHashTable *spellings;
  size_t n_bytes;
  gboolean allows_all;
};

/* One trace's turn. */
typedef struct
{
  CprofSourcePacker *packer;
  CprofCatalog *catalog;
  CprofSourceLocator *locator;
  gboolean is_trusted;
  CprofStoredSources *stored;
  CprofStoreSourceFunc store;
  gpointer data;
} Run;

static const char *const extensions[] = {
  "adb",  "ads", "asm",  "c",    "c++", "cc",  "ccm", "cjs", "cl",  "cp",  "cpp",   "cppm",
  "cs",   "cu",  "cuh",  "cxx",  "d",   "def", "f",   "f03", "f08", "f90", "f95",   "for",
  "go",   "h",   "h++",  "hh",   "hip", "hpp", "hs",  "hxx", "icc", "inc", "inl",   "ipp",
  "ispc", "ixx", "java", "jl",   "js",  "kt",  "l",   "ll",  "lua", "m",   "mjs",   "ml",
  "mm",   "moc", "nim",  "pas",  "py",  "pyx", "re",  "rl",  "rs",  "s",   "swift", "tcc",
  "tpp",  "ts",  "txx",  "vala", "xs",  "y",   "ypp", "yy",  "zig", NULL,
};

static void
free_file (gpointer data)
{
  g_free (((CprofPackedFile *) data)->path);
  g_free (data);
}

CprofSourcePacker *
cprof_source_packer_new (GVariant *rules)
{
  CprofSourcePacker *self = g_new0 (CprofSourcePacker, 1);

  self->rules = g_variant_ref_sink (rules != NULL ? rules : g_variant_new_parsed ("@a(ss) []"));
  self->roots = g_ptr_array_new_with_free_func (g_free);
  self->files = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_file);
  self->spellings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
cprof_source_packer_free (CprofSourcePacker *self)
{
  g_variant_unref (self->rules);
  g_ptr_array_unref (self->roots);
  g_hash_table_unref (self->files);
  g_hash_table_unref (self->spellings);
  g_free (self);
}

static char *
dup_root (const char *folder)
{
  g_autofree char *real = realpath (folder, NULL);

  if (real == NULL || !g_file_test (real, G_FILE_TEST_IS_DIR))
    return NULL;
  return g_build_path ("/", real, "/", NULL);
}

gboolean
cprof_source_packer_allow (CprofSourcePacker *self, const char *folder)
{
  char *root = dup_root (folder);

  if (root != NULL)
    g_ptr_array_add (self->roots, root);
  return root != NULL;
}

void
cprof_source_packer_allow_default (CprofSourcePacker *self, const char *folder)
{
  g_autofree char *root = dup_root (folder);
  g_autofree char *home = dup_root (g_get_home_dir ());

  if (root != NULL && !g_str_has_prefix (home != NULL ? home : "/", root))
    g_ptr_array_add (self->roots, g_steal_pointer (&root));
}

void
cprof_source_packer_allow_all (CprofSourcePacker *self)
{
  self->allows_all = TRUE;
}

static gboolean
is_allowed (const CprofSourcePacker *self, const char *path)
{
  for (guint i = 0; i < self->roots->len; i++)
    {
      const char *root = self->roots->pdata[i];

      if (g_str_has_prefix (path, root) && strstr (path + strlen (root) - 1, "/.") == NULL)
        return TRUE;
    }
  return FALSE;
}

static gboolean
has_source_name (const char *path)
{
  const char *dot = strrchr (path, '.');
  g_autofree char *extension = dot != NULL ? g_ascii_strdown (dot + 1, -1) : NULL;

  return extension != NULL && g_strv_contains (extensions, extension);
}

/* Sets the text of @source from the file at @path, which has no links in it. */
static CprofPackedOutcome
read_source (const Run *run, const char *path, CprofStoredSource *source)
{
  size_t room = CPROF_PACKED_TOTAL_MAX_BYTES - run->packer->n_bytes;
  g_autofree char *bytes = NULL;
  const CprofCharset *charset;
  struct stat status;
  gsize length;

  if (!has_source_name (path))
    return CPROF_PACKED_NOT_SOURCE;
  if (!run->is_trusted && !is_allowed (run->packer, path))
    return CPROF_PACKED_OUTSIDE;
  if (stat (path, &status) == 0
      && (size_t) status.st_size > MIN (room, CPROF_PACKED_FILE_MAX_BYTES))
    return CPROF_PACKED_TOO_LARGE;
  if (!g_file_get_contents (path, &bytes, &length, NULL))
    return CPROF_PACKED_MISSING;
  charset = cprof_charset_sniff (bytes, length);
  if (charset == NULL && memchr (bytes, '\0', length) != NULL)
    return CPROF_PACKED_NOT_SOURCE;

  source->text = cprof_charset_decode (charset, bytes, length);
  source->length = strlen (source->text);
  return source->length > room ? CPROF_PACKED_TOO_LARGE : CPROF_PACKED_STORED;
}

static void
note_outcome (CprofSourcePacker *self, const char *path, CprofPackedOutcome outcome,
              gboolean may_differ)
{
  CprofPackedFile *file = g_hash_table_lookup (self->files, path);

  if (file != NULL && file->outcome == CPROF_PACKED_STORED)
    return;
  file = g_new (CprofPackedFile, 1);
  *file = (CprofPackedFile){ g_strdup (path), outcome, may_differ };
  g_hash_table_replace (self->files, file->path, file);
}

static void
pack (Run *run, const CprofSite *site)
{
  CprofSourcePacker *self = run->packer;
  g_autofree char *found = cprof_source_locator_find (run->locator, site->file, NULL);
  g_autofree char *path = found != NULL ? realpath (found, NULL) : NULL;
  const CprofStoredSource *twin = cprof_stored_sources_find (run->stored, site->file);
  CprofStoredSource source = { (char *) site->file };
  CprofPackedOutcome outcome =
      path != NULL ? read_source (run, path, &source) : CPROF_PACKED_MISSING;
  g_autofree char *text = source.text;

  if (twin != NULL && g_strcmp0 (twin->text, text) == 0)
    return;
  if (outcome == CPROF_PACKED_STORED)
    {
      source.may_differ = cprof_file_is_newer_than_run (run->catalog, path)
                          || cprof_file_is_newer_than_module (path, site->module);
      if (!run->store (&source, run->data))
        outcome = CPROF_PACKED_NO_ROOM;
    }
  if (outcome == CPROF_PACKED_STORED)
    {
      cprof_stored_sources_add (run->stored, site->file, text, source.length, FALSE);
      if (g_hash_table_add (self->spellings, g_strdup (site->file)))
        self->n_bytes += source.length;
    }
  note_outcome (self, path != NULL ? path : site->file, outcome, source.may_differ);
}

void
cprof_source_packer_run (CprofSourcePacker *self, CprofCatalog *catalog, const char *trace_path,
                         CprofStoreSourceFunc store, gpointer data)
{
  g_autoptr (CprofSourceLocator) locator =
      cprof_source_locator_new (catalog, trace_path, self->rules);
  g_autoptr (CprofStoredSources) stored = cprof_stored_sources_new ();
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  gboolean is_trusted =
      self->allows_all || (trace_path != NULL && cprof_trace_file_was_recorded_here (trace_path));
  Run run = { self, catalog, locator, is_trusted, stored, store, data };
  uint32_t n_sites = cprof_catalog_n_sites (catalog);

  /* Absolute paths go first, so that a relative spelling of the same file needs no copy. */
  for (int takes_absolute = TRUE; takes_absolute >= FALSE; takes_absolute--)
    for (uint32_t i = 0; i < n_sites; i++)
      {
        const CprofSite *site = cprof_catalog_site (catalog, i);

        if (site->file != NULL && g_path_is_absolute (site->file) == takes_absolute
            && cprof_site_is_own (catalog, i) && g_hash_table_add (seen, (gpointer) site->file)
            && cprof_stored_sources_find (cprof_catalog_sources (catalog), site->file) == NULL)
          pack (&run, site);
      }
}

static gboolean
store_in_set (const CprofStoredSource *source, gpointer sources)
{
  cprof_stored_sources_add (sources, source->file, source->text, source->length,
                            source->may_differ);
  return TRUE;
}

void
cprof_source_packer_fill (CprofSourcePacker *self, CprofCatalog *catalog, const char *trace_path,
                          CprofStoredSources *sources)
{
  cprof_source_packer_run (self, catalog, trace_path, store_in_set, sources);
}

static int
compare_paths (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(const CprofPackedFile *const *) a)->path,
                 (*(const CprofPackedFile *const *) b)->path);
}

GPtrArray *
cprof_source_packer_list (const CprofSourcePacker *self, CprofPackedOutcome outcome)
{
  GPtrArray *list = g_ptr_array_new ();
  GHashTableIter iter;
  gpointer file;

  g_hash_table_iter_init (&iter, self->files);
  while (g_hash_table_iter_next (&iter, NULL, &file))
    if (((CprofPackedFile *) file)->outcome == outcome)
      g_ptr_array_add (list, file);
  g_ptr_array_sort (list, compare_paths);
  return list;
}

static void
describe_stored (const CprofSourcePacker *self, GPtrArray *messages)
{
  g_autoptr (GPtrArray) files = cprof_source_packer_list (self, CPROF_PACKED_STORED);
  g_autofree char *size = cprof_text_bytes ((double) self->n_bytes);

  if (g_hash_table_size (self->files) == 0)
    g_ptr_array_add (messages, g_strdup ("stored no source: the trace points into no own source "
                                         "file that it lacks (lines take -g)"));
  else if (files->len == 0)
    g_ptr_array_add (messages, g_strdup ("stored no source"));
  else
    g_ptr_array_add (messages, g_strdup_printf ("stored %u source file%s (%s):", files->len,
                                                files->len == 1 ? "" : "s", size));
  for (guint i = 0; i < files->len; i++)
    {
      const CprofPackedFile *file = files->pdata[i];

      g_ptr_array_add (messages,
                       g_strconcat ("  ", file->path,
                                    file->may_differ ? " (newer than the program or the run)" : "",
                                    NULL));
    }
}

void
cprof_source_packer_describe (const CprofSourcePacker *self, GPtrArray *messages)
{
  static const char *const reasons[] = {
    [CPROF_PACKED_OUTSIDE] = "outside the folders allowed to a copied trace (see --source-root)",
    [CPROF_PACKED_MISSING] = "missing or unreadable",
    [CPROF_PACKED_NOT_SOURCE] = "not source code, by name or content",
    [CPROF_PACKED_TOO_LARGE] = "over the limit of 16 MiB each and 64 MiB in all",
    [CPROF_PACKED_NO_ROOM] = "too much for the room that the trace has left",
  };

  describe_stored (self, messages);
  for (int outcome = CPROF_PACKED_STORED + 1; outcome < CPROF_N_PACKED_OUTCOMES; outcome++)
    {
      g_autoptr (GPtrArray) files = cprof_source_packer_list (self, outcome);
      GString *line;

      if (files->len == 0)
        continue;
      line = g_string_new (NULL);
      g_string_printf (line, "left out %u file%s as %s", files->len, files->len == 1 ? "" : "s",
                       reasons[outcome]);
      for (guint i = 0; i < MIN (files->len, MAX_NAMED_LEFT_OUT); i++)
        g_string_append_printf (line, "%s %s", i == 0 ? ":" : ",",
                                ((CprofPackedFile *) files->pdata[i])->path);
      if (files->len > MAX_NAMED_LEFT_OUT)
        g_string_append (line, ", …");
      g_ptr_array_add (messages, g_string_free (line, FALSE));
    }
}
