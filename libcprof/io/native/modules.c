/* Opens the modules of a trace at first need, and only the builds that it was recorded from. */
#include "io/native/modules.h"

#include "events/recorded-file.h"
#include "io/native/id-table.h"

#include <stdlib.h>

typedef struct
{
  const char *path;
  char *raw_path; /* the catalog's copy is changed if it is not UTF-8 */
  GBytes *build_id;
  const char *build_id_hex;
  gboolean was_tried;
  CprofModule *opened;
  GHashTable *located; /* from relative source paths to the best known */
} Module;

struct CprofModules
{
  CprofCatalog *catalog;
  CprofIdTable by_id; /* of Module pointers */
  GHashTable *all;    /* each process defines its own, so equal ones are shared */
};

static guint
hash_module (gconstpointer data)
{
  const Module *module = data;

  return g_direct_hash (module->path) ^ g_bytes_hash (module->build_id);
}

static gboolean
equal_modules (gconstpointer a, gconstpointer b)
{
  const Module *first = a, *second = b;

  return first->path == second->path && g_bytes_equal (first->build_id, second->build_id);
}

static void
free_module (gpointer data)
{
  Module *module = data;

  g_clear_pointer (&module->opened, cprof_module_free);
  g_clear_pointer (&module->located, g_hash_table_unref);
  g_bytes_unref (module->build_id);
  g_free (module->raw_path);
  g_free (module);
}

CprofModules *
cprof_modules_new (CprofCatalog *catalog)
{
  CprofModules *self = g_new (CprofModules, 1);

  self->catalog = catalog;
  self->by_id = CPROF_ID_TABLE (Module *);
  self->all = g_hash_table_new_full (hash_module, equal_modules, free_module, NULL);
  return self;
}

void
cprof_modules_free (CprofModules *self)
{
  cprof_id_table_clear (&self->by_id);
  g_hash_table_unref (self->all);
  g_free (self);
}

static const char *
intern_hex (CprofCatalog *catalog, CprofBytes bytes)
{
  g_autoptr (GString) hex = g_string_new (NULL);

  for (size_t i = 0; i < bytes.length; i++)
    g_string_append_printf (hex, "%02x", (uint8_t) bytes.data[i]);
  return hex->len > 0 ? cprof_catalog_intern (catalog, hex->str, -1) : NULL;
}

void
cprof_modules_define (CprofModules *self, const CprofRecord *record)
{
  Module *module, *known;

  if (record->id == 0 || record->file.length == 0)
    return;

  module = g_new0 (Module, 1);
  module->path = cprof_catalog_intern (self->catalog, record->file.data, record->file.length);
  module->raw_path = g_strndup (record->file.data, record->file.length);
  module->build_id = g_bytes_new (record->build_id.data, record->build_id.length);

  known = g_hash_table_lookup (self->all, module);
  if (known != NULL)
    free_module (module);
  else
    {
      module->build_id_hex = intern_hex (self->catalog, record->build_id);
      g_hash_table_add (self->all, known = module);
    }
  *(Module **) cprof_id_table_put (&self->by_id, record->id) = known;
}

static Module *
find (CprofModules *self, uint32_t id)
{
  Module **slot = cprof_id_table_get (&self->by_id, id);

  return slot != NULL ? *slot : NULL;
}

const char *
cprof_modules_path (CprofModules *self, uint32_t id)
{
  const Module *module = find (self, id);

  return module != NULL ? module->path : NULL;
}

const char *
cprof_modules_build_id (CprofModules *self, uint32_t id)
{
  const Module *module = find (self, id);

  return module != NULL ? module->build_id_hex : NULL;
}

static CprofModule *
open_module (CprofModules *self, Module *module)
{
  const uint8_t *build_id;
  size_t size;

  if (module == NULL)
    return NULL;
  build_id = g_bytes_get_data (module->build_id, &size);
  if (!module->was_tried && (size > 0 || cprof_file_predates_run (self->catalog, module->raw_path)))
    module->opened = cprof_module_open (module->raw_path, build_id, size);
  module->was_tried = TRUE;
  return module->opened;
}

size_t
cprof_modules_lookup (CprofModules *self, uint32_t id, uint64_t address,
                      const CprofSymbolFrame **frames)
{
  CprofModule *opened = open_module (self, find (self, id));
  size_t n = opened != NULL ? cprof_module_lookup (opened, address, frames) : 0;

  return n > 0 && !(*frames)[n - 1].is_unnamed ? n : 0;
}

static const char *
locate_by_debug_info (CprofModules *self, Module *module, const char *file)
{
  const char *located;
  char *path;

  if (open_module (self, module) == NULL)
    return NULL;
  if (module->located == NULL)
    module->located = g_hash_table_new (NULL, NULL);
  if (g_hash_table_lookup_extended (module->located, file, NULL, (gpointer *) &located))
    return located;

  path = cprof_module_resolve_file (module->opened, file, 0);
  located = cprof_catalog_intern (self->catalog, path, -1);
  free (path);
  g_hash_table_insert (module->located, (gpointer) file, (gpointer) located);
  return located;
}

const char *
cprof_modules_locate (CprofModules *self, uint32_t id, const char *file, const char *cwd)
{
  g_autofree char *guess = NULL;
  const char *located;

  if (file == NULL || file[0] == '\0' || g_path_is_absolute (file))
    return file;

  located = locate_by_debug_info (self, find (self, id), file);
  if (located != NULL)
    return located;

  if (cwd == NULL || !g_path_is_absolute (cwd))
    return file;
  guess = g_canonicalize_filename (file, cwd);
  return cprof_stored_sources_find (cprof_catalog_sources (self->catalog), guess) != NULL
                 || g_file_test (guess, G_FILE_TEST_IS_REGULAR)
             ? cprof_catalog_intern (self->catalog, guess, -1)
             : file;
}
