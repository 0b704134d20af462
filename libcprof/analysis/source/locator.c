/* Finds the file that a trace names, in a tree that may have moved since the recording. */
#include "analysis/source/locator.h"

#include "util/same-file.h"

#include <string.h>

/* How far above a program or a trace its build folder is looked for. */
#define N_PARENT_FOLDERS 3

struct CprofSourceLocator
{
  CprofCatalog *catalog;
  char *trace_folder;
  GVariant *rules;
};

/* One look-up. */
typedef struct
{
  const CprofSourceLocator *locator;
  GPtrArray *tried;
  char *found;
} Search;

static const char *
base_name (const char *path)
{
  const char *slash = strrchr (path, '/');

  return slash != NULL ? slash + 1 : path;
}

CprofPathRule
cprof_path_rule_infer (const char *recorded, const char *found)
{
  CprofPathRule rule = { g_strdup (recorded), g_strdup (found) };

  for (;;)
    {
      char *from_name = rule.from + (base_name (rule.from) - rule.from);
      char *to_name = rule.to + (base_name (rule.to) - rule.to);

      /* The first folder of an absolute path stays, or the rule would claim every file. */
      if (*from_name == '\0' || strcmp (from_name, to_name) != 0 || to_name <= rule.to + 1
          || (rule.from[0] == '/' && from_name == rule.from + 1))
        return rule;
      from_name[from_name > rule.from ? -1 : 0] = '\0';
      to_name[-1] = '\0';
    }
}

void
cprof_path_rule_clear (CprofPathRule *rule)
{
  g_clear_pointer (&rule->from, g_free);
  g_clear_pointer (&rule->to, g_free);
}

CprofSourceLocator *
cprof_source_locator_new (CprofCatalog *catalog, const char *trace_path, GVariant *rules)
{
  CprofSourceLocator *self = g_atomic_rc_box_new0 (CprofSourceLocator);

  self->catalog = cprof_catalog_ref (catalog);
  self->trace_folder = trace_path != NULL ? g_path_get_dirname (trace_path) : NULL;
  self->rules = g_variant_ref_sink (rules);
  return self;
}

static void
clear_locator (gpointer data)
{
  CprofSourceLocator *self = data;

  cprof_catalog_unref (self->catalog);
  g_free (self->trace_folder);
  g_variant_unref (self->rules);
}

void
cprof_source_locator_unref (CprofSourceLocator *self)
{
  g_atomic_rc_box_release_full (self, clear_locator);
}

static void
try_path (Search *search, const char *folder, const char *relative)
{
  g_autofree char *joined = NULL;
  g_autofree char *path = NULL;

  if (search->found != NULL || folder == NULL)
    return;
  joined = g_build_filename (folder, relative, NULL);
  path = g_canonicalize_filename (joined, NULL);
  if (g_ptr_array_find_with_equal_func (search->tried, path, g_str_equal, NULL))
    return;
  if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
    search->found = g_strdup (path);
  g_ptr_array_add (search->tried, g_steal_pointer (&path));
}

/* Returns what follows the folder @prefix in @path, or NULL. */
static const char *
skip_folder (const char *path, const char *prefix)
{
  size_t length = strlen (prefix);

  if (length == 0)
    return g_path_is_absolute (path) ? NULL : path;
  while (length > 0 && prefix[length - 1] == '/')
    length--;
  if (strncmp (path, prefix, length) != 0 || (path[length] != '/' && path[length] != '\0'))
    return NULL;
  return path + length;
}

static void
try_with_rules (Search *search, const char *path)
{
  GVariantIter iter;
  const char *from;
  const char *to;

  g_variant_iter_init (&iter, search->locator->rules);
  while (g_variant_iter_next (&iter, "(&s&s)", &from, &to))
    {
      const char *rest = skip_folder (path, from);

      if (rest != NULL)
        try_path (search, to, rest);
    }
  if (g_path_is_absolute (path))
    try_path (search, path, NULL);
}

/* Tries @relative under @folder and @n_parents folders above it. */
static void
try_under (Search *search, const char *folder, int n_parents, const char *relative)
{
  g_autofree char *base = folder != NULL ? g_canonicalize_filename (folder, NULL) : NULL;

  for (int level = 0; base != NULL && level <= n_parents; level++)
    {
      g_autofree char *path = g_canonicalize_filename (relative, base);
      char *parent = g_path_get_dirname (base);

      try_with_rules (search, path);
      g_free (base);
      base = parent;
    }
}

/* __FILE__ is relative to a build folder that the trace does not name. Debug information has whole
 * paths, so the one frame's file that ends alike is the best guess, then the program's folder.
 * Among several that end alike, a guess could show another library's main.c, so the user is asked.
 */
static void
try_near_frames (Search *search, const char *relative)
{
  CprofCatalog *catalog = search->locator->catalog;
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) alike = g_ptr_array_new ();
  g_autoptr (GPtrArray) programs = g_ptr_array_new ();
  g_autofree char *tail = g_canonicalize_filename (relative, "/");
  uint32_t n_sites = cprof_catalog_n_sites (catalog);

  for (uint32_t i = 0; i < n_sites; i++)
    {
      const CprofSite *site = cprof_catalog_site (catalog, i);

      if (site->file == NULL)
        continue;
      if (site->file[0] == '/' && g_str_has_suffix (site->file, tail)
          && g_hash_table_add (seen, (gpointer) site->file))
        g_ptr_array_add (alike, (gpointer) site->file);
      if (site->module != NULL && site->module[0] == '/'
          && strstr (base_name (site->module), ".so") == NULL
          && g_hash_table_add (seen, (gpointer) site->module))
        g_ptr_array_add (programs, (gpointer) site->module);
    }
  if (alike->len == 1)
    try_with_rules (search, alike->pdata[0]);
  for (guint i = 0; i < programs->len && search->found == NULL; i++)
    {
      g_autofree char *folder = g_path_get_dirname (programs->pdata[i]);

      try_under (search, folder, N_PARENT_FOLDERS, relative);
    }
}

/* The program as it was started, for a trace with no samples. */
static char *
dup_program_folder (CprofCatalog *catalog)
{
  const char *title = cprof_catalog_info (catalog)->title;
  const char *cwd = cprof_catalog_find_property (catalog, "record.cwd");
  g_auto (GStrv) argv = NULL;
  g_autofree char *program = NULL;

  if (title == NULL || !g_shell_parse_argv (title, NULL, &argv, NULL)
      || strchr (argv[0], '/') == NULL)
    return NULL;
  program = g_canonicalize_filename (argv[0], cwd != NULL && cwd[0] == '/' ? cwd : NULL);
  return g_path_get_dirname (program);
}

char *
cprof_source_locator_find (const CprofSourceLocator *self, const char *recorded, GPtrArray *tried)
{
  g_autoptr (GPtrArray) own = g_ptr_array_new_with_free_func (g_free);
  Search search = { .locator = self, .tried = tried != NULL ? tried : own };

  try_with_rules (&search, recorded);
  if (search.found == NULL && !g_path_is_absolute (recorded))
    {
      g_autofree char *program_folder = dup_program_folder (self->catalog);

      try_near_frames (&search, recorded);
      try_under (&search, program_folder, N_PARENT_FOLDERS, recorded);
      try_under (&search, cprof_catalog_find_property (self->catalog, "record.cwd"), 0, recorded);
      try_under (&search, self->trace_folder, 0, recorded);
      try_under (&search, ".", 0, recorded);
    }
  return search.found;
}

const CprofStoredSource *
cprof_source_locator_find_stored (const CprofSourceLocator *self, const char *recorded,
                                  GPtrArray *spellings)
{
  CprofStoredSources *sources = cprof_catalog_sources (self->catalog);
  const CprofStoredSource *stored = cprof_stored_sources_find (sources, recorded);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  uint32_t n_sites = stored != NULL ? cprof_catalog_n_sites (self->catalog) : 0;

  for (uint32_t i = 0; i < n_sites; i++)
    {
      const CprofSite *site = cprof_catalog_site (self->catalog, i);

      if ((site->flags & CPROF_SITE_FRAME) && g_hash_table_add (seen, (gpointer) site->file)
          && cprof_stored_sources_find (sources, site->file) == stored)
        g_ptr_array_add (spellings, (gpointer) site->file);
    }
  return stored;
}

GPtrArray *
cprof_source_locator_spellings (const CprofSourceLocator *self, const char *path)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  GPtrArray *spellings = g_ptr_array_new ();
  uint32_t n_sites = cprof_catalog_n_sites (self->catalog);

  for (uint32_t i = 0; i < n_sites; i++)
    {
      const CprofSite *site = cprof_catalog_site (self->catalog, i);
      g_autofree char *found = NULL;

      if (site->file == NULL || (site->flags & CPROF_SITE_FRAME) == 0
          || !g_hash_table_add (seen, (gpointer) site->file))
        continue;
      /* A file of another name can be this one only by a rule, which costs no search. */
      if (strcmp (base_name (site->file), base_name (path)) == 0)
        found = cprof_source_locator_find (self, site->file, NULL);
      else
        {
          g_autoptr (GPtrArray) tried = g_ptr_array_new_with_free_func (g_free);
          Search search = { .locator = self, .tried = tried };

          if (g_variant_n_children (self->rules) > 0)
            try_with_rules (&search, site->file);
          found = search.found;
        }
      if (found != NULL && cprof_is_same_file (found, path))
        g_ptr_array_add (spellings, (gpointer) site->file);
    }
  return spellings;
}
