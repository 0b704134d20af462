/* A module: joins its files, symbol tables and debug information. */
#include "symbols/module.h"

#include "symbols/debug-info.h"
#include "symbols/elf-symbols.h"
#include "symbols/function-start.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define VDSO_PATH "[vdso]"

typedef struct
{
  uint64_t offset;
  uint64_t address;
  uint64_t size;
} Segment;

struct CprofModule
{
  char *path;
  CprofElfFile *file;
  Segment *segments;
  size_t n_segments;

  bool has_looked_for_dwarf;
  CprofElfFile *debug_file;
  CprofElfFile *shared_file;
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

static void
read_segments (CprofModule *module)
{
  bool is_hollow = false;
  uint64_t file_end = 0;
  GElf_Phdr header;

  for (int i = 0; gelf_getphdr (module->file->elf, i, &header) != NULL; i++)
    is_hollow |= header.p_type == PT_LOAD && (header.p_flags & PF_X) != 0
                 && header.p_filesz < header.p_memsz && (header.p_flags & PF_W) == 0;

  for (int i = 0; gelf_getphdr (module->file->elf, i, &header) != NULL; i++)
    {
      Segment segment = { header.p_offset, header.p_vaddr, header.p_filesz };

      if (header.p_type != PT_LOAD
          || !cprof_array_grow (&module->segments, module->n_segments, sizeof segment))
        continue;

      /* A debug file has lost its program's offsets. Linkers put each segment at the first offset
       * that agrees with its address. */
      if (is_hollow)
        {
          uint64_t mask = header.p_align > 0 ? header.p_align - 1 : 0;

          segment.offset = file_end + ((header.p_vaddr - file_end) & mask);
          segment.size = header.p_memsz;
          file_end = segment.offset + segment.size;
        }
      module->segments[module->n_segments++] = segment;
    }
}

/* Takes @file, which may be NULL. */
static CprofModule *
new_module (const char *path, CprofElfFile *file)
{
  CprofModule *module;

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
  read_segments (module);
  return module;
}

static CprofElfFile *
copy_image (const char *path, const void *image, size_t size, CprofBuildId wanted)
{
  char *copy = malloc (size > 0 ? size : 1);

  return copy != NULL ? cprof_elf_file_take (path, memcpy (copy, image, size), size, wanted) : NULL;
}

static CprofElfFile *
open_vdso (CprofBuildId wanted)
{
  const ElfW (Ehdr) *header = (const void *) getauxval (AT_SYSINFO_EHDR);

  if (header == NULL)
    {
      errno = ENOENT;
      return NULL;
    }
  /* The section headers come last in it. */
  return copy_image (VDSO_PATH, header, header->e_shoff + header->e_shnum * header->e_shentsize,
                     wanted);
}

CprofModule *
cprof_module_open_via (const char *readable_path, const char *path, const uint8_t *build_id,
                       size_t build_id_size)
{
  CprofBuildId wanted = { build_id, build_id_size };
  CprofElfFile *file = readable_path != NULL ? cprof_elf_file_open (readable_path, wanted) : NULL;

  if (file == NULL)
    file = strcmp (path, VDSO_PATH) == 0 ? open_vdso (wanted) : cprof_elf_file_open (path, wanted);
  if (file == NULL && build_id_size != 0)
    {
      int error = errno;

      file = cprof_find_program_file (wanted);
      errno = error;
    }
  return new_module (path, file);
}

CprofModule *
cprof_module_open (const char *path, const uint8_t *build_id, size_t build_id_size)
{
  return cprof_module_open_via (NULL, path, build_id, build_id_size);
}

CprofModule *
cprof_module_open_memory (const char *path, const void *image, size_t size)
{
  return new_module (path, copy_image (path, image, size, (CprofBuildId){ 0 }));
}

CprofModule *
cprof_module_open_vdso (const uint8_t *build_id, size_t build_id_size)
{
  return cprof_module_open (VDSO_PATH, build_id, build_id_size);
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
  cprof_elf_file_free (module->debug_file);
  cprof_elf_file_free (module->file);
  free (module->frames.items);
  free (module->segments);
  free (module->path);
  free (module);
}

const char *
cprof_module_path (const CprofModule *module)
{
  return module->path;
}

size_t
cprof_module_build_id (const CprofModule *module, const uint8_t **build_id)
{
  *build_id = module->file->build_id.bytes;
  return module->file->build_id.size;
}

Elf *
cprof_module_elf (CprofModule *module)
{
  return module->file->elf;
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
  module->shared_file = cprof_find_shared_file (file, name, (CprofBuildId){ bytes, size });
  if (module->shared_file != NULL)
    module->shared_dwarf = dwarf_begin_elf (module->shared_file->elf, DWARF_C_READ, NULL);
  if (module->shared_dwarf != NULL)
    dwarf_setalt (module->dwarf, module->shared_dwarf);
  return module->shared_dwarf != NULL;
}

Dwarf *
cprof_module_dwarf (CprofModule *module)
{
  const CprofElfFile *file = module->file;
  GElf_Shdr header;

  if (has_changed (module))
    return NULL;
  if (module->has_looked_for_dwarf)
    return module->dwarf;

  module->has_looked_for_dwarf = true;
  if (cprof_elf_file_section (file, ".debug_info", &header) == NULL
      && cprof_elf_file_section (file, ".zdebug_info", &header) == NULL)
    module->debug_file = cprof_find_debug_file (file, module->path);
  if (module->debug_file != NULL)
    file = module->debug_file;

  module->dwarf = dwarf_begin_elf (file->elf, DWARF_C_READ, NULL);
  if (module->dwarf != NULL && !attach_shared_file (module, file))
    {
      dwarf_end (module->dwarf);
      module->dwarf = NULL;
    }
  return module->dwarf;
}

bool
cprof_module_offset_to_address (const CprofModule *module, uint64_t offset, uint64_t *address)
{
  for (size_t i = 0; i < module->n_segments; i++)
    if (offset - module->segments[i].offset < module->segments[i].size)
      {
        *address = offset - module->segments[i].offset + module->segments[i].address;
        return true;
      }
  return false;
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
  if (cprof_module_dwarf (module) != NULL)
    cprof_debug_info_init (&module->info, module->dwarf);
  cprof_elf_symbols_add_tables (&module->symbols, module->file);
  if (module->debug_file != NULL)
    cprof_elf_symbols_add_tables (&module->symbols, module->debug_file);
  cprof_elf_symbols_add_stubs (&module->symbols, module->file);
  return true;
}

size_t
cprof_module_lookup (CprofModule *module, uint64_t address, const CprofSymbolFrame **frames)
{
  uint64_t base = module->n_segments > 0 ? module->segments[0].address : 0;
  CprofSymbolFrame *found = &module->lone_frame;
  size_t n_found = 1;

  *found = (CprofSymbolFrame){ 0 };
  module->frames.n_items = 0;
  if (ensure_index (module))
    {
      found->name = cprof_elf_symbols_name (&module->symbols, &module->info.names, address);
      cprof_debug_info_lookup (&module->info, address, found->name, &module->frames);
    }
  if (module->frames.n_items > 0)
    {
      found = module->frames.items;
      n_found = module->frames.n_items;
    }

  for (size_t i = 0; i < n_found; i++)
    if (found[i].name == NULL)
      {
        /* A name for each address would scatter one hot function over hundreds of rows. */
        uint64_t start =
            has_changed (module) ? address : cprof_function_start (module->file, address);

        snprintf (module->unnamed, sizeof module->unnamed, "%.*s+0x%" PRIx64, NAME_MAX,
                  cprof_path_base (module->path), start >= base ? start - base : start);
        found[i].name = module->unnamed;
        found[i].is_unnamed = true;
      }
  *frames = found;
  return n_found;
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
