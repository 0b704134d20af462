/* Looks addresses up among a file's data symbols, which are read when one first falls in its data.
 */
#include "sampling/variables.h"

#include "symbols/names.h"
#include "symbols/ranges.h"

#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The names stay in the file: a large program has many megabytes of them. */
typedef struct
{
  uint64_t start;
  uint64_t size;
  uint64_t name_offset; /* in the file */
  char *name;           /* once it has been asked for */
} Variable;

typedef struct
{
  uint64_t end; /* of the file's last segment in memory */
  bool has_symbols;
  Variable *variables;
  size_t n_variables;
} Table;

static int
compare_starts (const void *a, const void *b)
{
  uint64_t first = ((const Variable *) a)->start, second = ((const Variable *) b)->start;

  return (first > second) - (first < second);
}

static int
compare_with_address (const void *key, const void *item)
{
  uint64_t address = *(const uint64_t *) key;
  const Variable *variable = item;

  return address < variable->start ? -1 : address - variable->start >= variable->size;
}

static void
read_end (Table *table, Elf *elf)
{
  GElf_Phdr segment;

  for (int i = 0; gelf_getphdr (elf, i, &segment) != NULL; i++)
    if (segment.p_type == PT_LOAD)
      table->end = segment.p_vaddr + segment.p_memsz;
}

static void
read_symbols (Table *table, Elf *elf)
{
  table->has_symbols = true;
  for (Elf_Scn *section = NULL; (section = elf_nextscn (elf, section)) != NULL;)
    {
      GElf_Shdr header, strings;
      Elf_Data *data;
      GElf_Sym symbol;

      if (gelf_getshdr (section, &header) == NULL
          || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)
          || gelf_getshdr (elf_getscn (elf, header.sh_link), &strings) == NULL
          || (data = elf_getdata (section, NULL)) == NULL)
        continue;
      for (int i = 0; gelf_getsym (data, i, &symbol) != NULL; i++)
        if (GELF_ST_TYPE (symbol.st_info) == STT_OBJECT && symbol.st_size > 0
            && symbol.st_shndx != SHN_UNDEF
            && cprof_array_grow (&table->variables, table->n_variables, sizeof (Variable)))
          table->variables[table->n_variables++] =
              (Variable){ symbol.st_value, symbol.st_size, strings.sh_offset + symbol.st_name };
    }
  if (table->n_variables > 0)
    qsort (table->variables, table->n_variables, sizeof (Variable), compare_starts);
}

static void
read_from_image (Table *table, CprofImage *image, void (*read_part) (Table *table, Elf *elf))
{
  int fd = cprof_image_dup_fd (image);
  Elf *elf = fd >= 0 ? elf_begin (fd, ELF_C_READ, NULL) : NULL;

  if (elf != NULL)
    read_part (table, elf);
  elf_end (elf);
  if (fd >= 0)
    close (fd);
}

static void
read_name (Variable *variable, CprofImage *image)
{
  char symbol[CPROF_VARIABLE_NAME_SIZE] = "";
  CprofNameCache names = { 0 };
  int fd = cprof_image_dup_fd (image);

  if (fd < 0)
    return;
  if (pread (fd, symbol, sizeof symbol - 1, (off_t) variable->name_offset) > 0 && *symbol != '\0')
    variable->name = strdup (cprof_name_readable (&names, symbol));
  cprof_name_cache_clear (&names);
  close (fd);
}

static Table *
find_table (CprofVariables *variables, CprofImage *image)
{
  Table *table = cprof_map_find (&variables->tables, (uintptr_t) image)->pointer;

  if (table != NULL)
    return table;
  table = calloc (1, sizeof *table);
  if (table == NULL || !cprof_map_set_pointer (&variables->tables, (uintptr_t) image, table))
    {
      free (table);
      return NULL;
    }
  read_from_image (table, image, read_end);
  return table;
}

bool
cprof_variables_name (CprofVariables *variables, const CprofSpace *space, uint64_t address,
                      bool with_offset, char *name)
{
  /* A file's data follows its code. */
  const CprofMapping *code = cprof_space_find_below (space, address);
  Table *table = code != NULL && code->image != NULL ? find_table (variables, code->image) : NULL;
  Variable *variable = NULL;

  if (table == NULL || (address -= code->bias) >= table->end)
    return false;
  if (!table->has_symbols)
    read_from_image (table, code->image, read_symbols);
  if (table->n_variables > 0)
    variable = bsearch (&address, table->variables, table->n_variables, sizeof *variable,
                        compare_with_address);
  if (variable != NULL && variable->name == NULL)
    read_name (variable, code->image);
  if (variable == NULL || variable->name == NULL)
    return false;

  if (with_offset && address > variable->start)
    snprintf (name, CPROF_VARIABLE_NAME_SIZE, "%.480s+0x%" PRIx64, variable->name,
              address - variable->start);
  else
    snprintf (name, CPROF_VARIABLE_NAME_SIZE, "%s", variable->name);
  return true;
}

static void
free_table (void *data)
{
  Table *table = data;

  for (size_t i = 0; i < table->n_variables; i++)
    free (table->variables[i].name);
  free (table->variables);
  free (table);
}

void
cprof_variables_clear (CprofVariables *variables)
{
  cprof_map_clear (&variables->tables, free_table);
}
