/* Names PLT stubs, which have no symbols. Linkers lay them out in many ways, so each stub's code is
 * read for the GOT slot that it jumps through, and the slot's relocation gives the name. */
#include "symbols/elf-symbols.h"

#include <stdlib.h>
#include <string.h>

/* A stub's code, up to the end of its section. */
typedef struct
{
  const uint8_t *bytes;
  size_t size;
  uint64_t address;
} Code;

/* What relocations put in the GOT. A range's value is an index into names. */
typedef struct
{
  CprofRanges ranges;
  const char **names;
  size_t n_names;
} Slots;

static bool
take (Code *code, const char *pattern, size_t size, uint32_t *operand)
{
  size_t whole = size + (operand != NULL ? sizeof *operand : 0);

  if (code->size < whole || memcmp (code->bytes, pattern, size) != 0)
    return false;
  if (operand != NULL)
    memcpy (operand, code->bytes + size, sizeof *operand);
  *code = (Code){ code->bytes + whole, code->size - whole, code->address + whole };
  return true;
}

/* These return the address of the slot that the stub at @code jumps through, or 0. */

static uint64_t
decode_x86_64 (Code code)
{
  uint32_t operand;

  take (&code, "\xf3\x0f\x1e\xfa", 4, NULL);  /* endbr64 */
  take (&code, "\x41\xbb", 2, &operand);      /* mov $index, %r11d */
  take (&code, "\xf2", 1, NULL);              /* bnd */
  if (!take (&code, "\xff\x25", 2, &operand)) /* jmp *offset(%rip) */
    return 0;
  return code.address + (int64_t) (int32_t) operand;
}

static uint64_t
decode_aarch64 (Code code)
{
  uint32_t adrp;
  uint32_t ldr;
  uint64_t page;
  int64_t n_pages;

  take (&code, "\x5f\x24\x03\xd5", 4, NULL); /* bti c */
  page = code.address & ~UINT64_C (0xfff);
  /* adrp x16, page; ldr x17, [x16, offset] */
  if (!take (&code, "", 0, &adrp) || !take (&code, "", 0, &ldr) || (adrp & 0x9f00001f) != 0x90000010
      || (ldr & 0xffc003ff) != 0xf9400211)
    return 0;

  n_pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
  if (n_pages >= 1 << 20)
    n_pages -= 1 << 21;
  return page + n_pages * 4096 + (ldr >> 10 & 0xfff) * 8;
}

typedef struct
{
  int machine;
  uint64_t (*decode) (Code code);
  size_t alignment;
  uint32_t named_types[2];
  uint32_t indirect_type;
} Machine;

static const Machine machines[] = {
  { EM_X86_64, decode_x86_64, 8, { R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT }, R_X86_64_IRELATIVE },
  { EM_AARCH64,
    decode_aarch64,
    4,
    { R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT },
    R_AARCH64_IRELATIVE },
};

static const char *
name_relocation (CprofElfSymbols *symbols, Elf *elf, const Machine *machine, size_t table_index,
                 const GElf_Rela *relocation)
{
  uint32_t type = GELF_R_TYPE (relocation->r_info);
  Elf_Scn *table;
  GElf_Shdr header;
  GElf_Sym symbol;

  if (type == machine->indirect_type)
    {
      const CprofElfSymbol *resolver = cprof_elf_symbols_find (symbols, relocation->r_addend);

      return resolver != NULL ? resolver->name : NULL;
    }
  if (type != machine->named_types[0] && type != machine->named_types[1])
    return NULL;

  table = elf_getscn (elf, table_index);
  if (gelf_getshdr (table, &header) == NULL
      || gelf_getsym (elf_getdata (table, NULL), GELF_R_SYM (relocation->r_info), &symbol) == NULL)
    return NULL;
  return elf_strptr (elf, header.sh_link, symbol.st_name);
}

static void
read_slots (Slots *slots, CprofElfSymbols *symbols, Elf *elf, const Machine *machine)
{
  for (Elf_Scn *section = NULL; (section = elf_nextscn (elf, section)) != NULL;)
    {
      GElf_Shdr header;
      GElf_Rela relocation;
      Elf_Data *data;

      if (gelf_getshdr (section, &header) == NULL || header.sh_type != SHT_RELA
          || (header.sh_flags & SHF_ALLOC) == 0)
        continue;
      data = elf_getdata (section, NULL);
      for (int i = 0; gelf_getrela (data, i, &relocation) != NULL; i++)
        {
          const char *name = name_relocation (symbols, elf, machine, header.sh_link, &relocation);

          if (name != NULL && cprof_array_grow (&slots->names, slots->n_names, sizeof name)
              && cprof_ranges_add (&slots->ranges, relocation.r_offset, relocation.r_offset + 1, 0,
                                   slots->n_names))
            slots->names[slots->n_names++] = name;
        }
    }
}

static void
add_section (CprofElfSymbols *symbols, Slots *slots, const Machine *machine, Code code)
{
  uint64_t stub_end = code.address + code.size;

  /* What no stub covers is the code for lazy binding. */
  cprof_elf_symbols_add (symbols, code.address, stub_end, 0, (CprofElfSymbol){ "[plt]" });

  /* Backwards, since a stub ends where the next begins. */
  for (size_t i = code.size / machine->alignment; i-- > 0;)
    {
      size_t offset = i * machine->alignment;
      Code stub = { code.bytes + offset, code.size - offset, code.address + offset };
      uint64_t slot = machine->decode (stub);
      const CprofRange *range = slot != 0 ? cprof_ranges_find (&slots->ranges, slot) : NULL;

      if (range != NULL)
        cprof_elf_symbols_add (symbols, stub.address, stub_end, 1,
                               (CprofElfSymbol){ slots->names[range->value], true });
      if (slot != 0)
        stub_end = stub.address;
    }
}

void
cprof_elf_symbols_add_stubs (CprofElfSymbols *symbols, const CprofElfFile *file)
{
  static const char *const section_names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
  const Machine *machine = NULL;
  Slots slots = { 0 };
  GElf_Ehdr elf_header;

  if (gelf_getehdr (file->elf, &elf_header) == NULL)
    return;
  for (size_t i = 0; i < sizeof machines / sizeof *machines; i++)
    if (machines[i].machine == elf_header.e_machine)
      machine = &machines[i];
  if (machine == NULL)
    return;

  read_slots (&slots, symbols, file->elf, machine);
  for (size_t i = 0; i < sizeof section_names / sizeof *section_names; i++)
    {
      GElf_Shdr header;
      Elf_Scn *section = cprof_elf_file_section (file, section_names[i], &header);
      Elf_Data *data = section != NULL ? elf_getdata (section, NULL) : NULL;

      if (data != NULL && data->d_buf != NULL)
        add_section (symbols, &slots, machine, (Code){ data->d_buf, data->d_size, header.sh_addr });
    }
  cprof_ranges_clear (&slots.ranges);
  free (slots.names);
}
