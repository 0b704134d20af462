/* One open ELF file, and finding the other files that belong to it. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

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
  char *image; /* the whole file, or NULL if it is mapped */
  size_t size;
  int fd; /* of a mapped file, or -1 */
  struct timespec modified;
} CprofElfFile;

/* These return NULL with errno set: ENOEXEC for what is not ELF, and ESTALE if @wanted is a build
 * id that the file does not have. The second takes @image, which is from malloc(). */
CprofElfFile *cprof_elf_file_open (const char *path, CprofBuildId wanted);
CprofElfFile *cprof_elf_file_take (const char *path, char *image, size_t size, CprofBuildId wanted);
void cprof_elf_file_free (CprofElfFile *file);

/* Whether @file, which may be NULL, was written to under its mapping and must not be read. */
bool cprof_elf_file_has_changed (const CprofElfFile *file);
/* Returns the section called @name and its @header, if it has contents in the file. */
Elf_Scn *cprof_elf_file_section (const CprofElfFile *file, const char *name, GElf_Shdr *header);

/* These search the debug folders and debuginfod, and return NULL if they find no file that is known
 * to match. */

/* The separate debug file of @file, which was loaded from @path. */
CprofElfFile *cprof_find_debug_file (const CprofElfFile *file, const char *path);
/* A copy of the program with @build_id, or else its debug file. */
CprofElfFile *cprof_find_program_file (CprofBuildId build_id);
/* The file that dwz moved shared entries to, which @file refers to as @name. */
CprofElfFile *cprof_find_shared_file (const CprofElfFile *file, const char *name,
                                      CprofBuildId build_id);
