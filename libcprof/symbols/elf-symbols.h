/* The functions that a module's symbol tables and PLT name. A zeroed index is empty. */
#pragma once

#include "symbols/elf-file.h"
#include "symbols/names.h"
#include "symbols/ranges.h"

typedef struct
{
  const char *name; /* as in the file */
  bool is_stub;     /* a PLT entry that leads to the function of that name */
  bool is_weak;
} CprofElfSymbol;

typedef struct
{
  CprofRanges ranges;
  CprofElfSymbol *items;
  size_t n_items;
  CprofNameCache stub_names;
} CprofElfSymbols;

/* Adds the symbol tables of @file, which must outlive @symbols. */
void cprof_elf_symbols_add_tables (CprofElfSymbols *symbols, const CprofElfFile *file);
/* Adds the PLT stubs of @file. The tables come first, since they name indirect functions. */
void cprof_elf_symbols_add_stubs (CprofElfSymbols *symbols, const CprofElfFile *file);
void cprof_elf_symbols_add (CprofElfSymbols *symbols, uint64_t start, uint64_t end, uint32_t rank,
                            CprofElfSymbol symbol);
const CprofElfSymbol *cprof_elf_symbols_find (CprofElfSymbols *symbols, uint64_t address);
/* Returns the readable name of the code at @address, such as "run(int)" or "memcpy@plt", or NULL.
 */
const char *cprof_elf_symbols_name (CprofElfSymbols *symbols, CprofNameCache *names,
                                    uint64_t address);
void cprof_elf_symbols_clear (CprofElfSymbols *symbols);
