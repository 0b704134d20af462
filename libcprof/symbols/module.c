/* A module: joins its files, symbol tables and debug information. */
#include "symbols/module.h"

#include "symbols/debug-info.h"
#include "symbols/elf-symbols.h"
#include "symbols/function-start.h"
#include "symbols/split-dwarf.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ELFCOMPRESS_ZSTD, which older headers lack. */
#define COMPRESSED_WITH_ZSTD 2

struct CprofModule
{
  char *path;
  CprofElfFile *file;
  const CprofFileSearch *search;
  uint64_t base; /* the address of its first segment */

  CprofElfFile *debug_file;
  CprofElfFile *shared_file;
  CprofElfFile *packed_symbols;
  CprofDebugProblem problem;
  Dwarf *dwarf;
  Dwarf *shared_dwarf;

  bool is_indexed;
  CprofElfSymbols symbols;
  CprofDebugInfo info;

  /* The last look-up's result. */
  CprofFrames frames;
  CprofSymbolFrame lone_frame;
  char unnamed[NAME_MAX + 32];
};

static uint64_t
find_base (Elf *elf)
{
  GElf_Phdr header;

  for (int i = 0; gelf_getphdr (elf, i, &header) != NULL; i++)
    if (header.p_type == PT_LOAD)
      return header.p_vaddr;
  return 0;
}

CprofModule *
cprof_module_open_via (const char *readable_path, const char *path, CprofBuildId build_id,
                       const CprofFileSearch *search)
{
  CprofElfFile *file = NULL;
  CprofModule *module;

  if (readable_path != NULL)
    file = cprof_elf_file_open (readable_path, build_id, CPROF_ELF_WHOLE);
  if (file == NULL)
    file = cprof_elf_file_open (path, build_id, CPROF_ELF_WHOLE);
  if (file == NULL && build_id.size != 0)
    {
      int error = errno;

      file = cprof_find_program_file (search, path, build_id);
      errno = error;
    }
  if (file == NULL)
    return NULL;

  module = calloc (1, sizeof *module);
  if (module == NULL || (module->path = strdup (path)) == NULL)
    {
      free (module);
      cprof_elf_file_free (file);
      errno = ENOMEM;
      return NULL;
    }
  module->file = file;
  module->search = search;
  module->base = find_base (file->elf);
  return module;
}

CprofModule *
cprof_module_open (const char *path, const uint8_t *build_id, size_t build_id_size)
{
  static const CprofFileSearch search;

  return cprof_module_open_via (NULL, path, (CprofBuildId){ build_id, build_id_size }, &search);
}

void
cprof_module_free (CprofModule *module)
{
  if (module == NULL)
    return;
  cprof_debug_info_clear (&module->info);
  cprof_elf_symbols_clear (&module->symbols);
  dwarf_end (module->dwarf);
  dwarf_end (module->shared_dwarf);
  cprof_elf_file_free (module->shared_file);
  cprof_elf_file_free (module->packed_symbols);
  cprof_elf_file_free (module->debug_file);
  cprof_elf_file_free (module->file);
  free (module->frames.items);
  free (module->path);
  free (module);
}

size_t
cprof_module_build_id (const CprofModule *module, const uint8_t **build_id)
{
  *build_id = module->file->build_id.bytes;
  return module->file->build_id.size;
}

const CprofElfFile *
cprof_module_file (const CprofModule *module)
{
  return module->file;
}

static bool
has_changed (const CprofModule *module)
{
  return cprof_elf_file_has_changed (module->file)
         || cprof_elf_file_has_changed (module->debug_file)
         || cprof_elf_file_has_changed (module->shared_file);
}

/* Returns false if @file refers to a file of shared entries that cannot be found. Left to itself,
 * libdw would then take whatever has that name. */
static bool
attach_shared_file (CprofModule *module, const CprofElfFile *file)
{
  const char *name;
  const void *bytes;
  ssize_t size = dwelf_dwarf_gnu_debugaltlink (module->dwarf, &name, &bytes);

  if (size <= 0)
    return true;
  module->shared_file =
      cprof_find_shared_file (module->search, file, name, (CprofBuildId){ bytes, size });
  if (module->shared_file != NULL)
    module->shared_dwarf = dwarf_begin_elf (module->shared_file->elf, DWARF_C_READ, NULL);
  if (module->shared_dwarf != NULL)
    dwarf_setalt (module->dwarf, module->shared_dwarf);
  return module->shared_dwarf != NULL;
}

/* libdw unpacks the sections that it can, and passes over the rest in silence. */
static bool
has_unreadable_zstd (const CprofElfFile *file)
{
  static const char *const needed[] = { ".debug_info", ".debug_abbrev", ".debug_line",
                                        ".debug_str" };

  for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
    {
      GElf_Shdr header;
      GElf_Chdr packing;
      Elf_Scn *section = cprof_elf_file_section (file, needed[i], &header);

      if (section != NULL && gelf_getchdr (section, &packing) != NULL
          && packing.ch_type == COMPRESSED_WITH_ZSTD)
        return true;
    }
  return false;
}

static void
open_dwarf (CprofModule *module)
{
  CprofElfFile *file = module->file;
  GElf_Shdr header;

  if (cprof_elf_file_section (file, ".debug_info", &header) == NULL
      && cprof_elf_file_section (file, ".zdebug_info", &header) == NULL)
    module->debug_file = cprof_find_debug_file (module->search, file, module->path);
  if (module->debug_file != NULL)
    file = module->debug_file;

  module->dwarf = cprof_split_dwarf_begin (file, module->path);
  if (has_unreadable_zstd (file))
    module->problem = CPROF_DEBUG_ZSTD;
  else if (module->dwarf != NULL && !attach_shared_file (module, file))
    module->problem = CPROF_DEBUG_NO_SHARED_FILE;
  if (module->problem != CPROF_DEBUG_FINE)
    {
      dwarf_end (module->dwarf);
      module->dwarf = NULL;
    }
}

/* Returns false if the module's files may no longer be read. */
static bool
ensure_index (CprofModule *module)
{
  if (has_changed (module))
    return false;
  if (module->is_indexed)
    return true;

  module->is_indexed = true;
  open_dwarf (module);
  if (module->dwarf != NULL)
    cprof_debug_info_init (&module->info, module->dwarf);
  cprof_elf_symbols_add_tables (&module->symbols, module->file);
  if (module->debug_file != NULL)
    cprof_elf_symbols_add_tables (&module->symbols, module->debug_file);
  else if ((module->packed_symbols = cprof_elf_file_open_debugdata (module->file)) != NULL)
    cprof_elf_symbols_add_tables (&module->symbols, module->packed_symbols);
  cprof_elf_symbols_add_stubs (&module->symbols, module->file);
  module->info.symbols = &module->symbols;

  /* A trace may name more modules than a process may have descriptors. */
  cprof_elf_file_release (module->file);
  cprof_elf_file_release (module->debug_file);
  cprof_elf_file_release (module->shared_file);
  cprof_elf_file_release (module->packed_symbols);
  return true;
}

size_t
cprof_module_lookup (CprofModule *module, uint64_t address, const CprofSymbolFrame **frames)
{
  uint64_t base = module->base;
  CprofSymbolFrame *found = &module->lone_frame;
  size_t n_found = 1;
  bool is_readable = ensure_index (module);

  *found = (CprofSymbolFrame){ 0 };
  module->frames.n_items = 0;
  if (is_readable)
    {
      found->name = cprof_elf_symbols_name (&module->symbols, &module->info.names, address);
      cprof_debug_info_lookup (&module->info, address, found->name, &module->frames);
    }
  if (module->frames.n_items > 0)
    {
      found = module->frames.items;
      n_found = module->frames.n_items;
    }
  if (is_readable)
    found[n_found - 1].name = cprof_folded_name (&module->info, address, found[n_found - 1].name)
                                  ?: found[n_found - 1].name;

  for (size_t i = 0; i < n_found; i++)
    if (found[i].name == NULL)
      {
        /* A name for each address would scatter one hot function over hundreds of rows. */
        uint64_t start = address, end;

        if (is_readable)
          cprof_function_bounds (module->file, address, &start, &end);
        snprintf (module->unnamed, sizeof module->unnamed, "%.*s+0x%" PRIx64, NAME_MAX,
                  cprof_path_base (module->path), start >= base ? start - base : start);
        found[i].name = module->unnamed;
        found[i].is_unnamed = true;
      }
  *frames = found;
  return n_found;
}

bool
cprof_module_find_function (CprofModule *module, uint64_t address, uint64_t *start, uint64_t *end)
{
  const CprofRange *range;

  if (!ensure_index (module))
    return false;
  range = cprof_ranges_find (&module->symbols.ranges, address);
  if (range == NULL)
    return cprof_function_bounds (module->file, address, start, end);
  *start = range->start;
  *end = range->end;
  return true;
}

CprofDebugProblem
cprof_module_problem (const CprofModule *module)
{
  if (!module->info.lacks_split_unit)
    return module->problem;
  return cprof_split_dwarf_has_package (module->path) ? CPROF_DEBUG_PACKAGE : CPROF_DEBUG_NO_DWO;
}

bool
cprof_module_has_lines (CprofModule *module)
{
  return ensure_index (module) && module->info.n_units > 0;
}

char *
cprof_module_resolve_file (CprofModule *module, const char *file, uint64_t address)
{
  if (file[0] == '/')
    return cprof_path_join (NULL, file);
  return ensure_index (module) ? cprof_source_resolve (&module->info, file, address) : NULL;
}
