/* Opens the files that a profile had mapped, and looks addresses up in them. */
#include "io/import/symbolizer.h"

#include "symbols/module.h"
#include "symbols/names.h"

#include <errno.h>

#define MAX_BUILD_ID_BYTES 64
#define MAX_WARNINGS 5

struct CprofImportSymbolizer
{
  CprofImporter *importer;
  GHashTable *modules; /* by build id and path; NULL for one that cannot be used */
  guint n_warnings;
};

CprofImportSymbolizer *
cprof_import_symbolizer_new (CprofImporter *importer)
{
  CprofImportSymbolizer *self = g_new0 (CprofImportSymbolizer, 1);

  self->importer = importer;
  self->modules =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) cprof_module_free);
  return self;
}

void
cprof_import_symbolizer_free (CprofImportSymbolizer *self)
{
  g_hash_table_unref (self->modules);
  g_free (self);
}

uint32_t
cprof_import_frame_flags (const char *path)
{
  return CPROF_SITE_FRAME
         | (path != NULL && g_str_has_prefix (path, "[kernel") ? CPROF_SITE_KERNEL : 0);
}

/* Returns its size, or 0 for text that is not a GNU build id, as Go's own is not. */
static size_t
parse_build_id (const char *text, uint8_t *bytes)
{
  size_t length = text != NULL ? strlen (text) : 0;

  if (length == 0 || length % 2 != 0 || length / 2 > MAX_BUILD_ID_BYTES
      || strspn (text, "0123456789abcdefABCDEF") != length)
    return 0;
  for (size_t i = 0; i < length / 2; i++)
    bytes[i] = g_ascii_xdigit_value (text[2 * i]) * 16 + g_ascii_xdigit_value (text[2 * i + 1]);
  return length / 2;
}

static void
warn (CprofImportSymbolizer *self, const char *path, const char *problem, const char *result)
{
  g_autofree char *key = g_strdup_printf ("import.module.%u", MIN (self->n_warnings, MAX_WARNINGS));

  if (self->n_warnings++ < MAX_WARNINGS)
    cprof_catalog_warn (self->importer->catalog, key, "%s: %s, so %s", path, problem, result);
  else
    cprof_catalog_warn (self->importer->catalog, key, "the same goes for %u more of its files",
                        self->n_warnings - MAX_WARNINGS);
}

static gboolean
is_newer_than_profile (const CprofImportSymbolizer *self, const CprofModule *module)
{
  struct stat profile;

  return fstat (self->importer->fd, &profile) == 0
         && cprof_module_file (module)->status.st_mtime > profile.st_mtime;
}

/* With @has_names, the profile can do without the module. */
static CprofModule *
open_module (CprofImportSymbolizer *self, const CprofImportMapping *mapping, gboolean has_names)
{
  uint8_t build_id[MAX_BUILD_ID_BYTES];
  size_t build_id_size = parse_build_id (mapping->build_id, build_id);
  CprofModule *module;

  /* Opening a device may have effects. */
  if (g_file_test (mapping->path, G_FILE_TEST_EXISTS)
      && !g_file_test (mapping->path, G_FILE_TEST_IS_REGULAR))
    return NULL;
  module = cprof_module_open (mapping->path, build_id, build_id_size);
  if (module == NULL && !has_names)
    warn (self, mapping->path, errno == ESTALE ? "this is another build" : g_strerror (errno),
          "its functions have no names; open the profile where it was made");
  if (module != NULL && build_id_size == 0 && is_newer_than_profile (self, module))
    {
      warn (self, mapping->path, "the file is newer than the profile",
            has_names ? "its lines are left out" : "the names of its functions may be wrong");
      if (has_names)
        g_clear_pointer (&module, cprof_module_free);
    }
  return module;
}

static CprofModule *
find_module (CprofImportSymbolizer *self, const CprofImportMapping *mapping, gboolean has_names)
{
  g_autofree char *key = NULL;
  gpointer module;

  if (mapping->path == NULL || mapping->path[0] != '/')
    return NULL;
  key = g_strconcat (mapping->build_id ?: "", " ", mapping->path, NULL);
  if (!g_hash_table_lookup_extended (self->modules, key, NULL, &module))
    {
      module = open_module (self, mapping, has_names);
      g_hash_table_insert (self->modules, g_steal_pointer (&key), module);
    }
  return module;
}

/* Finds the address that the symbol table has for a place in the file. */
static gboolean
find_address (CprofModule *module, uint64_t offset, uint64_t *address)
{
  GElf_Phdr segment;

  for (int i = 0; gelf_getphdr (cprof_module_file (module)->elf, i, &segment) != NULL; i++)
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && offset >= segment.p_offset
        && offset - segment.p_offset < segment.p_memsz)
      {
        *address = offset - segment.p_offset + segment.p_vaddr;
        return TRUE;
      }
  return FALSE;
}

static void
add_site (CprofImportSymbolizer *self, const CprofSite *site, GArray *sites)
{
  uint32_t number = cprof_catalog_intern_site (self->importer->catalog, site);

  g_array_append_val (sites, number);
}

static void
add_frames (CprofImportSymbolizer *self, CprofModule *module, const char *path, uint64_t address,
            GArray *sites)
{
  const CprofSymbolFrame *frames;

  for (size_t i = cprof_module_lookup (module, address, &frames); i-- > 0;)
    {
      CprofSite site = {
        .name = frames[i].name,
        .module = path,
        .file = frames[i].file,
        .line = frames[i].line,
        .function_line = frames[i].function_line,
        .flags = CPROF_SITE_FRAME | (frames[i].is_inlined ? CPROF_SITE_INLINED : 0)
                 | (frames[i].is_artificial ? CPROF_SITE_ARTIFICIAL : 0)
                 | (frames[i].is_unnamed ? CPROF_SITE_UNNAMED : 0),
      };

      add_site (self, &site, sites);
    }
}

void
cprof_import_symbolize (CprofImportSymbolizer *self, const CprofImportMapping *mapping,
                        uint64_t address, GArray *sites)
{
  CprofModule *module = mapping != NULL ? find_module (self, mapping, FALSE) : NULL;
  const char *path = mapping != NULL ? mapping->path : NULL;
  uint64_t offset = mapping != NULL ? address - mapping->start + mapping->offset : 0;
  uint32_t flags = cprof_import_frame_flags (path);

  if (module == NULL || !find_address (module, offset, &address))
    {
      g_autofree char *name = path != NULL ? g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x",
                                                              cprof_path_base (path), offset)
                                           : g_strdup ("[unknown]");

      add_site (self, &(CprofSite){ name, .module = path, .flags = flags | CPROF_SITE_UNNAMED },
                sites);
      return;
    }

  add_frames (self, module, path, address, sites);
}

gboolean
cprof_import_symbolize_in_function (CprofImportSymbolizer *self,
                                    const CprofImportFunctionPlace *place, GArray *sites)
{
  CprofModule *module = find_module (self, &(CprofImportMapping){ .path = place->path }, TRUE);
  uint64_t back = place->is_caller && place->function_offset > 0;
  uint64_t address;
  uint64_t start;
  uint64_t end;

  if (module == NULL || !cprof_module_has_lines (module)
      || !find_address (module, place->file_offset, &address)
      || !cprof_module_find_function (module, address - back, &start, &end)
      || address - start != place->function_offset)
    return FALSE;
  add_frames (self, module, place->path, address - back, sites);
  return TRUE;
}
