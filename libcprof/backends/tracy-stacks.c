/* Tracy's C API takes a stack from inside its own call, and has no way to skip frames. So the
 * client's import of backtrace(), and nobody else's, is pointed at a function that does. */
#include "backends/tracy-stacks.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_INNER_FRAMES 16
/* Twice what Tracy allows. */
#define MAX_FRAMES 128

#if __ELF_NATIVE_CLASS == 64
#define SYMBOL_OF ELF64_R_SYM
#else
#define SYMBOL_OF ELF32_R_SYM
#endif

static __thread const void *top;

void
cprof_tracy_stacks_set_top (const void *caller)
{
  top = caller;
}

static int
backtrace_from_top (void **frames, int depth)
{
  void *all[MAX_FRAMES + MAX_INNER_FRAMES];
  int n = backtrace (all, (depth < MAX_FRAMES ? depth : MAX_FRAMES) + MAX_INNER_FRAMES);
  int first = 0;

  while (first < n && all[first] != top)
    first++;
  /* The program called Tracy itself, or crashed: only this function's frame goes. */
  if (first == n)
    first = n > 0;
  n = n - first < depth ? n - first : depth;
  memcpy (frames, all + first, n * sizeof *frames);
  return n;
}

static uintptr_t
dynamic_value (const struct link_map *module, long tag)
{
  for (const ElfW (Dyn) *entry = module->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return entry->d_un.d_ptr;
  return 0;
}

/* The loader relocates these only where it can write to them. */
static const void *
dynamic_table (const struct link_map *module, long tag)
{
  uintptr_t value = dynamic_value (module, tag);

  return (const void *) (value < module->l_addr ? value + module->l_addr : value);
}

/* Returns where one table of relocations puts the address of backtrace(), or NULL. */
static void **
find_slot (const struct link_map *module, long table_tag, long size_tag)
{
  const ElfW (Rela) *relocations = dynamic_table (module, table_tag);
  const ElfW (Sym) *symbols = dynamic_table (module, DT_SYMTAB);
  const char *names = dynamic_table (module, DT_STRTAB);
  size_t n = dynamic_value (module, size_tag) / sizeof *relocations;

  for (size_t i = 0; i < n; i++)
    if (strcmp (names + symbols[SYMBOL_OF (relocations[i].r_info)].st_name, "backtrace") == 0)
      return (void **) (module->l_addr + relocations[i].r_offset);
  return NULL;
}

static uintptr_t
page_of (uintptr_t address)
{
  return address - address % getpagesize ();
}

/* Whether the loader made the page of @slot read-only. It rounds both ends of that range down. */
static int
is_protected (struct dl_phdr_info *module, size_t size, void *slot)
{
  for (size_t i = 0; i < module->dlpi_phnum; i++)
    {
      const ElfW (Phdr) *segment = &module->dlpi_phdr[i];
      uintptr_t start = module->dlpi_addr + segment->p_vaddr;

      if (segment->p_type == PT_GNU_RELRO && (uintptr_t) slot >= page_of (start)
          && (uintptr_t) slot < page_of (start + segment->p_memsz))
        return true;
    }
  return false;
}

void
cprof_tracy_stacks_start (void *client)
{
  struct link_map *module;
  void **slot, *page;
  bool was_protected;

  if (dlinfo (client, RTLD_DI_LINKMAP, &module) != 0 || dynamic_value (module, DT_RELA) == 0)
    return;
  slot = find_slot (module, DT_JMPREL, DT_PLTRELSZ) ?: find_slot (module, DT_RELA, DT_RELASZ);
  if (slot == NULL)
    return;

  page = (void *) page_of ((uintptr_t) slot);
  was_protected = dl_iterate_phdr (is_protected, slot);
  if (was_protected && mprotect (page, getpagesize (), PROT_READ | PROT_WRITE) != 0)
    return;
  __atomic_store_n (slot, (void *) backtrace_from_top, __ATOMIC_RELAXED);
  if (was_protected)
    mprotect (page, getpagesize (), PROT_READ);
}
