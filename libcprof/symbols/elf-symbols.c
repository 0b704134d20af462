/* Indexes .symtab and .dynsym. */
#include "symbols/elf-symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RANK_PUBLIC (1U << 16)
#define RANK_SIZED (1U << 17)

void
cprof_elf_symbols_add (CprofElfSymbols *symbols, uint64_t start, uint64_t end, uint32_t rank,
                       CprofElfSymbol symbol)
{
  if (cprof_array_grow (&symbols->items, symbols->n_items, sizeof symbol)
      && cprof_ranges_add (&symbols->ranges, start, end, rank, symbols->n_items))
    symbols->items[symbols->n_items++] = symbol;
}

static uint32_t
at_most_255 (size_t n)
{
  return n < 255 ? n : 255;
}

/* Of several names for one function, the highest rank goes to the one that its callers write:
 * "free" rather than "__libc_free", the resolver of an indirect function, or an old version's
 * "cfree". */
static uint32_t
rank_symbol (const GElf_Sym *symbol, const char *name)
{
  uint32_t rank = (255 - at_most_255 (strspn (name, "_"))) << 8;

  rank |= 255 - at_most_255 (strcspn (name, "@"));
  if (GELF_ST_TYPE (symbol->st_info) == STT_GNU_IFUNC
      || GELF_ST_BIND (symbol->st_info) != STB_LOCAL)
    rank |= RANK_PUBLIC;
  return symbol->st_size != 0 ? rank | RANK_SIZED : rank;
}

/* Returns the name of entry @index if it is code, and the end of its section. */
static const char *
read_code_symbol (Elf *elf, const GElf_Shdr *table, Elf_Data *data, int index, GElf_Sym *symbol,
                  uint64_t *section_end)
{
  GElf_Shdr section;
  const char *name;
  int type;

  if (gelf_getsym (data, index, symbol) == NULL || symbol->st_shndx == SHN_UNDEF
      || symbol->st_shndx >= SHN_LORESERVE)
    return NULL;
  type = GELF_ST_TYPE (symbol->st_info);
  if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
      || gelf_getshdr (elf_getscn (elf, symbol->st_shndx), &section) == NULL
      || (section.sh_flags & SHF_EXECINSTR) == 0)
    return NULL;

  *section_end = section.sh_addr + section.sh_size;
  name = elf_strptr (elf, table->sh_link, symbol->st_name);
  /* "$x" and ".L1" are the assembler's marks. */
  return name == NULL || name[0] == '\0' || name[0] == '$' || name[0] == '.' ? NULL : name;
}

static int
compare_addresses (const void *a, const void *b)
{
  return (*(const uint64_t *) a > *(const uint64_t *) b)
         - (*(const uint64_t *) a < *(const uint64_t *) b);
}

/* Assembly code often gives its functions no size. Such a one runs to the next symbol. */
static void
trim_unsized (CprofRanges *ranges, size_t first)
{
  size_t n = ranges->n_items - first;
  uint64_t *starts = n > 0 ? calloc (n, sizeof *starts) : NULL;

  if (starts == NULL)
    return;
  for (size_t i = 0; i < n; i++)
    starts[i] = ranges->items[first + i].start;
  qsort (starts, n, sizeof *starts, compare_addresses);

  for (CprofRange *range = ranges->items + first; range < ranges->items + first + n; range++)
    if (range->rank < RANK_SIZED)
      {
        uint64_t *next = bsearch (&range->start, starts, n, sizeof *starts, compare_addresses);

        while (next < starts + n && *next == range->start)
          next++;
        if (next < starts + n && *next < range->end)
          range->end = *next;
      }
  free (starts);
}

static void
add_table (CprofElfSymbols *symbols, Elf *elf, Elf_Scn *section, const GElf_Shdr *table)
{
  Elf_Data *data = elf_getdata (section, NULL);
  size_t n = data != NULL ? data->d_size / gelf_fsize (elf, ELF_T_SYM, 1, EV_CURRENT) : 0;
  size_t first = symbols->ranges.n_items;

  for (size_t i = 0; i < n; i++)
    {
      GElf_Sym symbol;
      uint64_t end;
      const char *name = read_code_symbol (elf, table, data, (int) i, &symbol, &end);

      /* .dynsym leaves functions out, so there the next symbol says nothing about an end. */
      if (name == NULL || (symbol.st_size == 0 && table->sh_type == SHT_DYNSYM))
        continue;
      cprof_elf_symbols_add (
          symbols, symbol.st_value, symbol.st_size != 0 ? symbol.st_value + symbol.st_size : end,
          rank_symbol (&symbol, name),
          (CprofElfSymbol){ name, .is_weak = GELF_ST_BIND (symbol.st_info) == STB_WEAK });
    }
  if (table->sh_type == SHT_SYMTAB)
    trim_unsized (&symbols->ranges, first);
}

void
cprof_elf_symbols_add_tables (CprofElfSymbols *symbols, const CprofElfFile *file)
{
  GElf_Shdr header;
  Elf_Scn *section = cprof_elf_file_section (file, ".symtab", &header);

  if (section != NULL)
    add_table (symbols, file->elf, section, &header);
  section = cprof_elf_file_section (file, ".dynsym", &header);
  if (section != NULL)
    add_table (symbols, file->elf, section, &header);
}

const CprofElfSymbol *
cprof_elf_symbols_find (CprofElfSymbols *symbols, uint64_t address)
{
  const CprofRange *range = cprof_ranges_find (&symbols->ranges, address);

  return range != NULL ? &symbols->items[range->value] : NULL;
}

const char *
cprof_elf_symbols_name (CprofElfSymbols *symbols, CprofNameCache *names, uint64_t address)
{
  const CprofElfSymbol *symbol = cprof_elf_symbols_find (symbols, address);
  const char *name;
  char *text;

  if (symbol == NULL)
    return NULL;
  if (!symbol->is_stub)
    return cprof_name_readable (names, symbol->name);

  name = cprof_name_cache_find (&symbols->stub_names, symbol->name);
  if (name == NULL && asprintf (&text, "%s@plt", cprof_name_readable (names, symbol->name)) >= 0)
    name = cprof_name_cache_keep (&symbols->stub_names, symbol->name, text);
  return name;
}

void
cprof_elf_symbols_clear (CprofElfSymbols *symbols)
{
  cprof_ranges_clear (&symbols->ranges);
  cprof_name_cache_clear (&symbols->stub_names);
  free (symbols->items);
  *symbols = (CprofElfSymbols){ 0 };
}
