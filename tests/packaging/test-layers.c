/* Includes point one way, and a type name means one type. */
#include "tests.h"

#define GLIB "glib|gio/|json-glib/|zlib"
#define LIBDW "elfutils/|dwarf\\.h|gelf\\.h|libelf\\.h"
#define GTK "gtk/|gdk/|gsk/|gtksourceview/|adwaita"

#define INCLUDE "(?m)^\\s*#\\s*include\\s*([<\"][^>\"]+)"
#define TYPE_NAME                                                                                  \
  "(?m)^(?|\\} (\\w+);|typedef [^;(\\n]*\\b(\\w+);|typedef [^;(\\n]*\\(\\*?(\\w+)\\)"              \
  "|G_DECLARE_\\w+ \\((\\w+),)"

/* A layer may include the layers above it here, except for the headers that @banned matches. That
 * goes for what its includes include, too. */
static const struct
{
  const char *folder;
  const char *banned;
} layers[] = {
  { "libcprof/include/", LIBDW },
  { "libcprof/base/", GLIB "|" LIBDW },
  { "libcprof/format/", GLIB "|" LIBDW },
  { "libcprof/record/", GLIB "|" LIBDW },
  { "libcprof/backends/", GLIB "|" LIBDW },
  { "libcprof/perf/", GLIB "|" LIBDW },
  { "libcprof/preload/", GLIB "|" LIBDW },
  { "libcprof/symbols/", GLIB },
  { "libcprof/sampling/", GLIB },
  { "libcprof/util/", GTK },
  { "libcprof/events/", GTK "|libcprof/record/" },
  { "libcprof/store/", GTK "|libcprof/record/" },
  { "libcprof/analysis/", GTK "|libcprof/record/" },
  { "libcprof/io/native/", GTK },
  { "libcprof/io/import/", GTK "|libcprof/io/native/" },
  { "libcprof/io/export/", GTK "|libcprof/io/(native|import)/" },
  { "libcprof/load/", GTK },
  { "cli/", GTK },
  { "viewer/", "cli/" },
};

typedef struct
{
  const char *root;
  GStrv files;          /* the sources and headers, relative to the root, sorted */
  GHashTable *includes; /* from a file to a GPtrArray of files and system headers */
  GString *faults;
} Tree;

static GPtrArray *
find_all (const Tree *tree, const char *file, const char *pattern)
{
  g_autofree char *path = g_build_filename (tree->root, file, NULL);
  g_autofree char *text = NULL;
  GPtrArray *found = g_ptr_array_new_with_free_func (g_free);

  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  cprof_test_collect (found, pattern, text);
  return found;
}

/* Returns the file that @name in @file means, or the name itself if that is not in the tree. @name
 * starts with its quote or bracket. */
static char *
resolve (const Tree *tree, const char *file, const char *name)
{
  g_autofree char *own = g_path_get_dirname (file);
  g_autofree char *top = g_strndup (file, strcspn (file, "/"));
  const char *folders[] = { own, top, "libcprof", "libcprof/include" };

  for (size_t i = name[0] == '"' ? 0 : 1; i < G_N_ELEMENTS (folders); i++)
    {
      g_autofree char *joined = g_build_filename (folders[i], name + 1, NULL);
      g_autofree char *plain = g_canonicalize_filename (joined, "/");

      if (g_strv_contains ((const char *const *) tree->files, plain + 1))
        return g_strdup (plain + 1);
    }
  return g_strdup (name + 1);
}

/* Returns G_N_ELEMENTS (layers) for a file in none. */
static size_t
layer_of (const char *file)
{
  size_t layer = 0;

  while (layer < G_N_ELEMENTS (layers) && !g_str_has_prefix (file, layers[layer].folder))
    layer++;
  return layer;
}

static void
check_reach (Tree *tree, const char *file, const char *banned)
{
  g_autofree char *pattern = g_strdup_printf ("^(%s)", banned);
  g_autoptr (GRegex) regex = g_regex_new (pattern, 0, 0, NULL);
  g_autoptr (GPtrArray) reached = g_ptr_array_new ();

  g_ptr_array_add (reached, (gpointer) file);
  for (guint i = 0; i < reached->len; i++)
    {
      const GPtrArray *includes = g_hash_table_lookup (tree->includes, reached->pdata[i]);

      if (g_regex_match (regex, reached->pdata[i], 0, NULL))
        g_string_append_printf (tree->faults, "%s reaches %s\n", file, (char *) reached->pdata[i]);
      for (guint k = 0; includes != NULL && k < includes->len; k++)
        if (!g_ptr_array_find_with_equal_func (reached, includes->pdata[k], g_str_equal, NULL))
          g_ptr_array_add (reached, includes->pdata[k]);
    }
}

/* Each of the viewer's folders lists its models and painters in its meson.build. */
static const char *
banned_in_viewer (const Tree *tree, const char *file)
{
  g_autofree char *folder = g_path_get_dirname (file);
  g_autofree char *build = g_build_filename (folder, "meson.build", NULL);
  g_autofree char *pattern = g_strdup_printf ("(model|paint)_sources \\+= files\\([^)]*'\\Q%s\\E'",
                                              strrchr (file, '/') + 1);
  g_autoptr (GPtrArray) lists = find_all (tree, build, pattern);

  if (lists->len == 0)
    return NULL;
  return g_str_equal (lists->pdata[0], "model") ? GTK "|cairo|pango/" : GTK;
}

static void
check_includes (Tree *tree)
{
  for (char **file = tree->files; *file != NULL; file++)
    {
      g_autoptr (GPtrArray) names = find_all (tree, *file, INCLUDE);
      GPtrArray *includes = g_ptr_array_new_with_free_func (g_free);

      for (guint i = 0; i < names->len; i++)
        g_ptr_array_add (includes, resolve (tree, *file, names->pdata[i]));
      g_hash_table_insert (tree->includes, *file, includes);
    }

  for (char **file = tree->files; *file != NULL; file++)
    {
      const GPtrArray *includes = g_hash_table_lookup (tree->includes, *file);
      const char *banned =
          g_str_has_prefix (*file, "viewer/") ? banned_in_viewer (tree, *file) : NULL;
      size_t layer = layer_of (*file);

      if (layer == G_N_ELEMENTS (layers))
        {
          g_string_append_printf (tree->faults, "%s is in no layer\n", *file);
          continue;
        }
      for (guint i = 0; i < includes->len; i++)
        if (g_hash_table_contains (tree->includes, includes->pdata[i])
            && layer_of (includes->pdata[i]) > layer)
          g_string_append_printf (tree->faults, "%s includes %s\n", *file,
                                  (char *) includes->pdata[i]);
      check_reach (tree, *file, layers[layer].banned);
      if (banned != NULL)
        check_reach (tree, *file, banned);
    }
}

static void
check_type_names (Tree *tree)
{
  g_autoptr (GHashTable) homes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (char **file = tree->files; *file != NULL; file++)
    {
      g_autoptr (GPtrArray) names =
          g_str_has_suffix (*file, ".h") ? find_all (tree, *file, TYPE_NAME) : NULL;

      for (guint i = 0; names != NULL && i < names->len; i++)
        {
          const char *name = names->pdata[i], *home = g_hash_table_lookup (homes, name);

          if (home != NULL && home != *file)
            g_string_append_printf (tree->faults, "%s is in %s and %s\n", name, home, *file);
          g_hash_table_insert (homes, g_strdup (name), *file);
        }
    }
}

static void
assert_faults (const char *root, void (*check) (Tree *tree), const char *expected)
{
  g_autofree char *list = g_strdup (cprof_test_shell (
      "cd '%s' && find libcprof cli viewer -name '*.[ch]' | LC_ALL=C sort", root));
  g_auto (GStrv) files = g_strsplit (g_strchomp (list), "\n", -1);
  g_autoptr (GHashTable) includes =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GString) faults = g_string_new (NULL);

  g_assert_cmpuint (g_strv_length (files), >, 1);
  check (&(Tree){ root, files, includes, faults });
  g_assert_cmpstr (faults->str, ==, expected);
}

static void
test_includes (void)
{
  assert_faults (cprof_test_source ("."), check_includes, "");
}

static void
test_type_names (void)
{
  assert_faults (cprof_test_source ("."), check_type_names, "");
}

static void
test_faults_are_found (void)
{
  static const char *const files[][2] = {
    { "cli/a.h", "typedef struct A A;\ntypedef void (*B) (int);\ntypedef enum\n{\n} C;\n" },
    { "libcprof/events/a.c", "#include \"record/a.h\"\n" },
    { "libcprof/include/a.h", "#include <glib.h>\n" },
    { "libcprof/io/export/a.c", "#include \"../native/a.h\"\n" },
    { "libcprof/io/native/a.h", "typedef int B;\ntypedef int C;\n" },
    { "libcprof/new/a.c", "" },
    { "libcprof/perf/a.c", "#include \"a.h\"\n" },
    { "libcprof/record/a.h", "" },
    { "libcprof/store/a.c", "#include \"io/native/a.h\"\n" },
    { "viewer/a/meson.build", "paint_sources += files('p.c')\nwidget_sources += files('w.c')\n" },
    { "viewer/a/p.c", "#include \"a/w.h\"\n" },
    { "viewer/a/w.c", "#include \"a/w.h\"\n" },
    { "viewer/a/w.h", "#include <gtk/gtk.h>\nG_DECLARE_FINAL_TYPE (A, a, , A, GObject)\n" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (files); i++)
    {
      cprof_test_shell ("mkdir -p \"$(dirname %s)\"", files[i][0]);
      cprof_test_write (files[i][0], files[i][1], -1);
    }
  assert_faults (cprof_test_scratch ("."), check_includes,
                 "libcprof/events/a.c reaches libcprof/record/a.h\n"
                 "libcprof/io/export/a.c reaches libcprof/io/native/a.h\n"
                 "libcprof/new/a.c is in no layer\n"
                 "libcprof/perf/a.c reaches glib.h\n"
                 "libcprof/store/a.c includes libcprof/io/native/a.h\n"
                 "viewer/a/p.c reaches gtk/gtk.h\n");
  assert_faults (cprof_test_scratch ("."), check_type_names,
                 "B is in cli/a.h and libcprof/io/native/a.h\n"
                 "C is in cli/a.h and libcprof/io/native/a.h\n"
                 "A is in cli/a.h and viewer/a/w.h\n");
}

void
cprof_test_add_layers (void)
{
  g_test_add_func ("/packaging/layers/faults-are-found", test_faults_are_found);
  g_test_add_func ("/packaging/layers/includes-point-one-way", test_includes);
  g_test_add_func ("/packaging/layers/a-type-name-has-one-meaning", test_type_names);
}
