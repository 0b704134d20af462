/* Finds the path and the build id of the loaded module that holds an address. */
#include "record/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

typedef struct
{
  uintptr_t address;
  struct dl_phdr_info info;
} Search;

#ifdef __GLIBC__
/* @elf is where the module starts, unless it is the program. */
static void
describe_module (const struct link_map *map, const ElfW (Ehdr) * elf, struct dl_phdr_info *info)
{
  *info = (struct dl_phdr_info){ .dlpi_addr = map->l_addr, .dlpi_name = map->l_name };
  if (map->l_name == NULL || map->l_name[0] == '\0')
    {
      info->dlpi_phdr = (const void *) getauxval (AT_PHDR);
      info->dlpi_phnum = getauxval (AT_PHNUM);
    }
  else if (memcmp (elf->e_ident, ELFMAG, SELFMAG) == 0
           && elf->e_phoff + elf->e_phnum * sizeof (ElfW (Phdr)) <= (size_t) getpagesize ())
    {
      info->dlpi_phdr = (const void *) ((const char *) elf + elf->e_phoff);
      info->dlpi_phnum = elf->e_phnum;
    }
}
#endif

#ifdef DLFO_STRUCT_HAS_EH_DBASE

/* Unlike dl_iterate_phdr(), this takes no lock, which a fork or a signal could have caught held. */
static bool
search_modules (Search *search)
{
  struct dl_find_object found;

  if (_dl_find_object ((void *) search->address, &found) != 0)
    return false;
  describe_module (found.dlfo_link_map, found.dlfo_map_start, &search->info);
  return true;
}

#else

static int
visit_module (struct dl_phdr_info *info, size_t size, void *data)
{
  Search *search = data;

  for (int i = 0; i < info->dlpi_phnum; i++)
    if (info->dlpi_phdr[i].p_type == PT_LOAD
        && search->address - info->dlpi_addr - info->dlpi_phdr[i].p_vaddr
               < info->dlpi_phdr[i].p_memsz)
      {
        memcpy (&search->info, info, offsetof (struct dl_phdr_info, dlpi_adds));
        return 1;
      }
  return 0;
}

static bool
search_modules (Search *search)
{
#ifdef __GLIBC__
  /* If another thread held the lock of dl_iterate_phdr() at the fork, the child never gets it. The
   * child reads the loader's list itself, and looks only into the module that starts nearest. */
  if (cprof_recorder.n_forks != 0 && _r_debug.r_map != NULL)
    {
      const struct link_map *nearest = _r_debug.r_map;
      struct dl_phdr_info info;

      for (const struct link_map *map = nearest; map != NULL; map = map->l_next)
        if (map->l_addr != 0 && search->address - map->l_addr < search->address - nearest->l_addr)
          nearest = map;
      describe_module (nearest, (const void *) nearest->l_addr, &info);
      return visit_module (&info, sizeof info, search) != 0;
    }
#endif
  return dl_iterate_phdr (visit_module, search) != 0;
}

#endif

static CprofBytes
find_build_id (const struct dl_phdr_info *info)
{
  for (int i = 0; i < info->dlpi_phnum; i++)
    {
      const ElfW (Phdr) *segment = &info->dlpi_phdr[i];
      const char *notes = (const char *) (info->dlpi_addr + segment->p_vaddr);
      size_t mask = segment->p_align == 8 ? 7 : 3;

      for (size_t at = 0;
           segment->p_type == PT_NOTE && at + sizeof (ElfW (Nhdr)) <= segment->p_memsz;)
        {
          const ElfW (Nhdr) *note = (const void *) (notes + at);
          size_t content = (at + sizeof *note + note->n_namesz + mask) & ~mask;

          if (content + note->n_descsz <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID
              && note->n_namesz == sizeof "GNU" && memcmp (note + 1, "GNU", sizeof "GNU") == 0)
            return (CprofBytes){ notes + content, note->n_descsz };
          at = (content + note->n_descsz + mask) & ~mask;
        }
    }
  return (CprofBytes){ 0 };
}

static const char *
absolute_path (const char *name)
{
  static char program[PATH_MAX], joined[PATH_MAX];

  if (name == NULL || name[0] == '\0')
    {
      if (program[0] == '\0' && readlink ("/proc/self/exe", program, sizeof program - 1) <= 0)
        return program_invocation_name;
      return program;
    }

  if (name[0] == '/' || getcwd (joined, sizeof joined) == NULL
      || strlen (joined) + 1 + strlen (name) >= sizeof joined)
    return name;
  stpcpy (stpcpy (joined + strlen (joined), "/"), strncmp (name, "./", 2) == 0 ? name + 2 : name);
  return joined;
}

bool
cprof_find_loaded_module (const void *address, CprofLoadedModule *module)
{
  Search search = { .address = (uintptr_t) address };

  if (!search_modules (&search))
    return false;
  module->path = absolute_path (search.info.dlpi_name);
  module->build_id = find_build_id (&search.info);
  module->bias = search.info.dlpi_addr;
  return true;
}

uint64_t
cprof_module_fingerprint (const void *address)
{
  /* The linker's bounds for this copy's own module, which cannot be replaced while it runs. */
  extern const char __ehdr_start[] __attribute__ ((visibility ("hidden"), weak));
  extern const char __etext[] __attribute__ ((visibility ("hidden"), weak));
  Search search = { .address = (uintptr_t) address };
  uint64_t fingerprint;
  CprofBytes identity;

  if ((search.address >= (uintptr_t) __ehdr_start && search.address < (uintptr_t) __etext)
      || !search_modules (&search))
    return 0;

  identity = find_build_id (&search.info);
  if (identity.length < sizeof fingerprint)
    return cprof_format_checksum (search.info.dlpi_name,
                                  cprof_bytes (search.info.dlpi_name).length);
  memcpy (&fingerprint, identity.data, sizeof fingerprint);
  return fingerprint;
}
