/* Opens ELF files so that a later change on disk cannot give wrong names. */
#include "symbols/elf-file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* `cp` overwrites a file in place, which shows through a mapping. Copying rules that out, but costs
 * too much for the largest files, which are mapped and watched instead. */
#define MAX_COPIED_SIZE (32 << 20)

/* These three return 0 or an errno. */

static int
copy_vdso (CprofElfFile *file)
{
  const ElfW (Ehdr) *header = (const void *) getauxval (AT_SYSINFO_EHDR);
  size_t size;

  if (header == NULL)
    return ENOENT;
  /* The section headers come last in it. */
  size = header->e_shoff + (size_t) header->e_shnum * header->e_shentsize;
  file->image = malloc (size);
  if (file->image == NULL)
    return ENOMEM;
  file->elf = elf_memory (memcpy (file->image, header, size), size);
  return 0;
}

static int
read_file (CprofElfFile *file, CprofElfAccess access)
{
  size_t size;

  /* A path from a trace may name a pipe or a device, which even opening could disturb. */
  if (stat (file->path, &file->status) != 0)
    return errno;
  if (!S_ISREG (file->status.st_mode) || file->status.st_size < EI_NIDENT)
    return ENOEXEC;
  file->fd = open (file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file->fd < 0 || fstat (file->fd, &file->status) != 0)
    return errno;

  size = file->status.st_size;
  if (access == CPROF_ELF_LAZY || size > MAX_COPIED_SIZE)
    {
      file->elf =
          elf_begin (file->fd, access == CPROF_ELF_LAZY ? ELF_C_READ : ELF_C_READ_MMAP, NULL);
      return 0;
    }

  file->image = malloc (size);
  if (file->image == NULL)
    return ENOMEM;
  for (size_t done = 0; done < size;)
    {
      ssize_t n = TEMP_FAILURE_RETRY (read (file->fd, file->image + done, size - done));

      if (n <= 0)
        return EIO;
      done += n;
    }
  close (file->fd);
  file->fd = -1;
  file->elf = elf_memory (file->image, size);
  return 0;
}

static int
read_build_id (CprofElfFile *file, CprofBuildId wanted)
{
  const void *bytes;
  GElf_Ehdr header;
  ssize_t size;

  if (file->elf == NULL || gelf_getehdr (file->elf, &header) == NULL)
    return ENOEXEC;

  size = dwelf_elf_gnu_build_id (file->elf, &bytes);
  if (size > 0)
    file->build_id = (CprofBuildId){ bytes, size };
  if (wanted.size != 0
      && (size != (ssize_t) wanted.size || memcmp (bytes, wanted.bytes, wanted.size) != 0))
    return ESTALE;
  return 0;
}

CprofElfFile *
cprof_elf_file_open (const char *path, CprofBuildId wanted, CprofElfAccess access)
{
  CprofElfFile *file = malloc (sizeof *file);
  int error = ENOMEM;

  if (file == NULL)
    return NULL;
  *file = (CprofElfFile){ .path = strdup (path), .fd = -1 };
  elf_version (EV_CURRENT);
  if (file->path != NULL)
    error = strcmp (path, "[vdso]") == 0 ? copy_vdso (file) : read_file (file, access);
  if (error == 0)
    error = read_build_id (file, wanted);
  if (error == 0)
    return file;
  cprof_elf_file_free (file);
  errno = error;
  return NULL;
}

void
cprof_elf_file_free (CprofElfFile *file)
{
  if (file == NULL)
    return;
  elf_end (file->elf);
  if (file->fd >= 0)
    close (file->fd);
  free (file->image);
  free (file->path);
  free (file);
}

bool
cprof_file_is_unchanged (const struct stat *a, const struct stat *b)
{
  return a->st_ino == b->st_ino && a->st_size == b->st_size
         && a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

bool
cprof_elf_file_has_changed (const CprofElfFile *file)
{
  struct stat status;

  return file != NULL && file->fd >= 0
         && (fstat (file->fd, &status) != 0 || !cprof_file_is_unchanged (&status, &file->status));
}

Elf_Scn *
cprof_elf_file_section (const CprofElfFile *file, const char *name, GElf_Shdr *header)
{
  size_t names;

  if (elf_getshdrstrndx (file->elf, &names) != 0)
    return NULL;
  for (Elf_Scn *section = NULL; (section = elf_nextscn (file->elf, section)) != NULL;)
    if (gelf_getshdr (section, header) != NULL && header->sh_type != SHT_NOBITS)
      {
        const char *found = elf_strptr (file->elf, names, header->sh_name);

        if (found != NULL && strcmp (found, name) == 0)
          return section;
      }
  return NULL;
}
