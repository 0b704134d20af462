/* One open ELF file, for the symbolizer and the unwinder. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct
{
  const uint8_t *bytes;
  size_t size; /* 0 if there is none */
} CprofBuildId;

typedef struct
{
  Elf *elf;
  char *path;
  CprofBuildId build_id;
  char *image;        /* the bytes of the vDSO, or NULL */
  int fd;             /* or -1 */
  bool is_copy;       /* all of it has been read */
  struct stat status; /* when it was opened */
} CprofElfFile;

typedef enum
{
  CPROF_ELF_WHOLE, /* copied or, if very large, mapped: for reading most of it */
  CPROF_ELF_LAZY,  /* read piece by piece, so that truncating the file cannot raise SIGBUS */
} CprofElfAccess;

/* Opens @path, or the calling process's vDSO for "[vdso]". Returns NULL with errno set: ENOEXEC for
 * what is not ELF, and ESTALE if @wanted is a build id that the file does not have. */
CprofElfFile *cprof_elf_file_open (const char *path, CprofBuildId wanted, CprofElfAccess access);
/* Opens the symbol table that Fedora and others pack into a stripped file, or returns NULL. */
CprofElfFile *cprof_elf_file_open_debugdata (const CprofElfFile *outer);
/* Closes the descriptor of @file, which may be NULL, if reading no longer needs it. */
void cprof_elf_file_release (CprofElfFile *file);
void cprof_elf_file_free (CprofElfFile *file);

/* Returns the descriptor of a new file of @size bytes in memory, or -1. */
int cprof_memory_file_new (size_t size);

/* Whether two results of stat() show the same version of one file. */
bool cprof_file_is_unchanged (const struct stat *a, const struct stat *b);
/* Whether @file, which may be NULL, was written to under its mapping and must not be read. */
bool cprof_elf_file_has_changed (const CprofElfFile *file);
/* Returns the section called @name and its @header, if it has contents in the file. */
Elf_Scn *cprof_elf_file_section (const CprofElfFile *file, const char *name, GElf_Shdr *header);
