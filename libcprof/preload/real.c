/* Searches the hash tables of the objects in the loader's list, which it keeps for debuggers. */
#include "preload/real.h"

#include "base/system-call.h"

#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define VERSION_IS_HIDDEN 0x8000

/* Names of the loaders and of the linker. NOLINTBEGIN(*-reserved-identifier,cert-dcl*) */
#pragma weak _r_debug                                         /* glibc */
extern struct r_debug *_dl_debug_addr __attribute__ ((weak)); /* musl */
extern const Elf64_Ehdr __ehdr_start __attribute__ ((visibility ("hidden")));
extern CprofReal __start_cprof_real[] __attribute__ ((visibility ("hidden")));
extern CprofReal __stop_cprof_real[] __attribute__ ((visibility ("hidden")));
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

typedef struct
{
  const Elf64_Rela *entries;
  size_t size;
  size_t n_relative; /* these come first, and name no symbol */
} Relocations;

typedef struct
{
  const Elf64_Sym *symbols;
  const char *strings;
  const uint16_t *versions;
  const uint32_t *gnu_hash;
  const uint32_t *sysv_hash;
  Relocations calls;
  Relocations data;
  bool wants_old;
} Tables;

static const struct link_map *
first_object (void)
{
  if (&_dl_debug_addr != NULL)
    return _dl_debug_addr->r_map;
  return &_r_debug != NULL ? _r_debug.r_map : NULL;
}

static const struct link_map *
own_object (void)
{
  const struct link_map *object = first_object ();

  while (object != NULL && object->l_ld != _DYNAMIC)
    object = object->l_next;
  return object;
}

static Tables
read_tables (const struct link_map *object)
{
  Tables tables = { 0 };

  for (const Elf64_Dyn *entry = object->l_ld; entry != NULL && entry->d_tag != DT_NULL; entry++)
    {
      /* glibc relocates these where it can write to them, and musl never does. */
      uintptr_t value = entry->d_un.d_ptr;
      const void *table = (const void *) (value < object->l_addr ? value + object->l_addr : value);

      if (entry->d_tag == DT_SYMTAB)
        tables.symbols = table;
      else if (entry->d_tag == DT_STRTAB)
        tables.strings = table;
      else if (entry->d_tag == DT_VERSYM)
        tables.versions = table;
      else if (entry->d_tag == DT_GNU_HASH)
        tables.gnu_hash = table;
      else if (entry->d_tag == DT_HASH)
        tables.sysv_hash = table;
      else if (entry->d_tag == DT_JMPREL)
        tables.calls.entries = table;
      else if (entry->d_tag == DT_PLTRELSZ)
        tables.calls.size = value;
      else if (entry->d_tag == DT_RELA)
        tables.data.entries = table;
      else if (entry->d_tag == DT_RELASZ)
        tables.data.size = value;
      else if (entry->d_tag == DT_RELACOUNT)
        tables.data.n_relative = value;
    }
  return tables;
}

static bool
defines (const Tables *tables, uint32_t index, const char *name)
{
  uint16_t version = tables->versions != NULL ? tables->versions[index] : VER_NDX_GLOBAL;

  return tables->symbols[index].st_shndx != SHN_UNDEF
         && (version <= VER_NDX_GLOBAL || ((version & VERSION_IS_HIDDEN) != 0) == tables->wants_old)
         && strcmp (tables->strings + tables->symbols[index].st_name, name) == 0;
}

/* These two return the symbol's index, or 0. */
static uint32_t
search_gnu (const Tables *tables, const char *name)
{
  uint32_t n_buckets = tables->gnu_hash[0], first = tables->gnu_hash[1], hash = 5381;
  const uint32_t *buckets = tables->gnu_hash + 4 + 2 * (size_t) tables->gnu_hash[2];

  for (const char *c = name; *c != '\0'; c++)
    hash = hash * 33 + (unsigned char) *c;
  for (uint32_t i = n_buckets > 0 ? buckets[hash % n_buckets] : 0; i != 0; i++)
    {
      uint32_t link = buckets[n_buckets + i - first];

      if ((link | 1) == (hash | 1) && defines (tables, i, name))
        return i;
      if (link & 1)
        break;
    }
  return 0;
}

static uint32_t
search_sysv (const Tables *tables, const char *name)
{
  uint32_t n_buckets = tables->sysv_hash[0], hash = 0, i;
  const uint32_t *buckets = tables->sysv_hash + 2;

  for (const char *c = name; *c != '\0'; c++)
    {
      hash = (hash << 4) + (unsigned char) *c;
      hash = (hash ^ (hash >> 24 & 0xf0)) & 0xfffffff;
    }
  for (i = n_buckets > 0 ? buckets[hash % n_buckets] : 0; i != 0 && !defines (tables, i, name);)
    i = buckets[n_buckets + i];
  return i;
}

static uint32_t
search (const Tables *tables, const char *name)
{
  if (tables->symbols == NULL || tables->strings == NULL)
    return 0;
  if (tables->gnu_hash != NULL)
    return search_gnu (tables, name);
  return tables->sysv_hash != NULL ? search_sysv (tables, name) : 0;
}

static Elf64_Sym *
find_symbol (const struct link_map *object, const char *name, bool wants_old, uintptr_t *bias)
{
  for (; object != NULL; object = object->l_next)
    {
      Tables tables = read_tables (object);
      uint32_t index;

      tables.wants_old = wants_old;
      if ((index = search (&tables, name)) == 0)
        continue;
      *bias = object->l_addr;
      return (Elf64_Sym *) &tables.symbols[index];
    }
  return NULL;
}

static void *
search_from (const struct link_map *object, const char *name, bool wants_old)
{
  uintptr_t bias;
  const Elf64_Sym *symbol = find_symbol (object, name, wants_old, &bias);
  void *address;

  if (symbol == NULL)
    return NULL;
  address = (void *) (bias + symbol->st_value);
  return ELF64_ST_TYPE (symbol->st_info) == STT_GNU_IFUNC ? ((void *(*) (void) ) address) ()
                                                          : address;
}

void *
cprof_real_find (CprofReal *real)
{
  const struct link_map *own = own_object ();
  void *address = own != NULL ? search_from (own->l_next, real->name, real->is_old) : NULL;

  __atomic_store_n (&real->address, address, __ATOMIC_RELAXED);
  return address;
}

void
cprof_real_find_all (void)
{
  for (CprofReal *real = __start_cprof_real; real < __stop_cprof_real; real++)
    cprof_real_get (real);
}

void *
cprof_real_first (const char *name)
{
  return search_from (first_object (), name, false);
}

Elf64_Sym *
cprof_real_first_symbol (const char *name, uintptr_t *bias)
{
  return find_symbol (first_object (), name, false, bias);
}

static void
list_bindings (const struct link_map *object, const Tables *tables, const Relocations *list,
               CprofBindingFunc func, void *data)
{
  if (list->entries == NULL || tables->symbols == NULL || tables->strings == NULL)
    return;
  for (size_t i = list->n_relative; i < list->size / sizeof *list->entries; i++)
    {
      const Elf64_Rela *entry = &list->entries[i];
      const Elf64_Sym *symbol = &tables->symbols[ELF64_R_SYM (entry->r_info)];

      if (symbol != tables->symbols && entry->r_offset % sizeof (uintptr_t) == 0)
        func (&(CprofBinding){ tables->strings + symbol->st_name,
                               (uintptr_t *) (object->l_addr + entry->r_offset),
                               list == &tables->calls, symbol->st_shndx == SHN_UNDEF },
              data);
    }
}

void
cprof_real_foreach_binding (CprofBindingFunc func, void *data)
{
  for (const struct link_map *object = first_object (); object != NULL; object = object->l_next)
    {
      Tables tables = read_tables (object);

      list_bindings (object, &tables, &tables.calls, func, data);
      list_bindings (object, &tables, &tables.data, func, data);
    }
}

/* Sets the name at @data to NULL if @binding imports it. */
static void
strike_import (const CprofBinding *binding, void *data)
{
  const char **name = data;

  if (*name != NULL && binding->is_import && strcmp (binding->name, *name) == 0)
    *name = NULL;
}

/* Hash tables leave out undefined symbols, and may not even tell how many there are. */
bool
cprof_real_is_imported (const char *name)
{
  if (cprof_real_first (name) == NULL)
    return false;
  cprof_real_foreach_binding (strike_import, &name);
  return name == NULL;
}

/* Every linker puts the symbols in the first segment. */
static bool
protect_symbols (int extra)
{
  const Elf64_Phdr *segment = (const void *) ((const char *) &__ehdr_start + __ehdr_start.e_phoff);

  while (segment->p_type != PT_LOAD)
    segment++;
  return CPROF_SYSCALL (SYS_mprotect, &__ehdr_start, segment->p_memsz,
                        PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) | extra)
         == 0;
}

bool
cprof_real_retract_missing (const char *prefix)
{
  const struct link_map *own = own_object ();
  Tables tables = own != NULL ? read_tables (own) : (Tables){ 0 };
  bool has_any = false;
  uint32_t index;

  for (const CprofReal *real = __start_cprof_real; real < __stop_cprof_real; real++)
    if (real->address == NULL && strncmp (real->name, prefix, strlen (prefix)) == 0
        && (index = search (&tables, real->name)) != 0)
      {
        if (!has_any && !protect_symbols (PROT_WRITE))
          return true;
        has_any = true;
        /* Loaders pass over a symbol with no value. */
        ((Elf64_Sym *) tables.symbols)[index].st_value = 0;
        ((Elf64_Sym *) tables.symbols)[index].st_shndx = SHN_UNDEF;
      }
  if (has_any)
    protect_symbols (0);
  return has_any;
}

const char *
cprof_real_own_path (void)
{
  const struct link_map *own = own_object ();

  return own != NULL ? own->l_name : "";
}
