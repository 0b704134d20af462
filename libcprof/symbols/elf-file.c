/* Opens ELF files so that a later change on disk cannot give wrong names. */
#include "symbols/elf-file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* `cp` overwrites a file in place, which shows through a mapping. Copying rules that out, but costs
 * too much for the largest files, which are mapped and watched instead. */
#define MAX_COPIED_SIZE (32 << 20)

static CprofElfFile *
fail (CprofElfFile *file, int error)
{
  cprof_elf_file_free (file);
  errno = error;
  return NULL;
}

static CprofElfFile *
new_file (const char *path)
{
  CprofElfFile *file = calloc (1, sizeof *file);

  if (file == NULL)
    return NULL;
  elf_version (EV_CURRENT);
  file->fd = -1;
  file->path = strdup (path);
  return file->path != NULL ? file : fail (file, ENOMEM);
}

static CprofElfFile *
check (CprofElfFile *file, CprofBuildId wanted)
{
  const void *bytes;
  GElf_Ehdr header;
  ssize_t size;

  if (file->elf == NULL || gelf_getehdr (file->elf, &header) == NULL)
    return fail (file, ENOEXEC);

  size = dwelf_elf_gnu_build_id (file->elf, &bytes);
  if (size > 0)
    file->build_id = (CprofBuildId){ bytes, size };
  if (wanted.size != 0
      && (size != (ssize_t) wanted.size || memcmp (bytes, wanted.bytes, wanted.size) != 0))
    return fail (file, ESTALE);
  return file;
}

static bool
copy_contents (CprofElfFile *file)
{
  file->image = malloc (file->size);
  for (size_t done = 0; file->image != NULL && done < file->size;)
    {
      ssize_t n = TEMP_FAILURE_RETRY (read (file->fd, file->image + done, file->size - done));

      if (n <= 0)
        return false;
      done += n;
    }
  close (file->fd);
  file->fd = -1;
  return file->image != NULL;
}

CprofElfFile *
cprof_elf_file_open (const char *path, CprofBuildId wanted)
{
  CprofElfFile *file;
  struct stat status;

  /* A path from a trace may name a pipe or a device, which even opening could disturb. */
  if (stat (path, &status) != 0)
    return NULL;
  if (!S_ISREG (status.st_mode) || status.st_size < EI_NIDENT)
    return fail (NULL, ENOEXEC);

  file = new_file (path);
  if (file == NULL)
    return NULL;
  file->fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file->fd < 0 || fstat (file->fd, &status) != 0)
    return fail (file, errno);

  file->size = status.st_size;
  file->modified = status.st_mtim;
  if (file->size > MAX_COPIED_SIZE)
    file->elf = elf_begin (file->fd, ELF_C_READ_MMAP, NULL);
  else if (copy_contents (file))
    file->elf = elf_memory (file->image, file->size);
  else
    return fail (file, EIO);
  return check (file, wanted);
}

CprofElfFile *
cprof_elf_file_take (const char *path, char *image, size_t size, CprofBuildId wanted)
{
  CprofElfFile *file = new_file (path);

  if (file == NULL)
    {
      free (image);
      return NULL;
    }
  file->image = image;
  file->size = size;
  file->elf = elf_memory (image, size);
  return check (file, wanted);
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
cprof_elf_file_has_changed (const CprofElfFile *file)
{
  struct stat status;

  return file != NULL && file->fd >= 0
         && (fstat (file->fd, &status) != 0 || (size_t) status.st_size != file->size
             || status.st_mtim.tv_sec != file->modified.tv_sec
             || status.st_mtim.tv_nsec != file->modified.tv_nsec);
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
