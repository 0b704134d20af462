/* Disassembles by running objdump, or the program that OBJDUMP names. */
#pragma once

#include "symbols/elf-file.h"

#include <glib.h>

/* @text is valid UTF-8, and lives until the function returns. */
typedef void (*CprofInstructionFunc) (uint64_t address, const char *text, gpointer data);

/* Calls @take for each instruction of @file from @start up to @end, of which there must be one. */
gboolean cprof_objdump (const CprofElfFile *file, uint64_t start, uint64_t end,
                        CprofInstructionFunc take, gpointer data, GError **error);
