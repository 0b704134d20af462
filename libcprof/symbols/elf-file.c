/* Opens ELF files so that a later change on disk cannot give wrong names. */
#include "symbols/elf-file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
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
  /* A path from a trace may name a pipe or a device, which even opening could disturb. */
  if (stat (file->path, &file->status) != 0)
    return errno;
  if (!S_ISREG (file->status.st_mode) || file->status.st_size < EI_NIDENT)
    return ENOEXEC;
  file->fd = open (file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file->fd < 0 || fstat (file->fd, &file->status) != 0)
    return errno;

  /* Even a copy is made through the descriptor, by which libdw finds the file's folder. */
  file->is_copy = access == CPROF_ELF_WHOLE && file->status.st_size <= MAX_COPIED_SIZE;
  file->elf = elf_begin (
      file->fd, access == CPROF_ELF_LAZY || file->is_copy ? ELF_C_READ : ELF_C_READ_MMAP, NULL);
  if (file->is_copy && elf_kind (file->elf) == ELF_K_ELF && elf_rawfile (file->elf, NULL) == NULL)
    return EIO;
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

int
cprof_memory_file_new (size_t size)
{
  struct rlimit limit;
  int fd;

  /* Even in memory, a file beyond the limit raises SIGXFSZ. */
  if (getrlimit (RLIMIT_FSIZE, &limit) != 0 || size > limit.rlim_cur)
    return -1;
  fd = memfd_create ("cprof-elf", MFD_CLOEXEC);
  if (fd < 0 || ftruncate (fd, (off_t) size) == 0)
    return fd;
  close (fd);
  return -1;
}

CprofElfFile *
cprof_elf_file_open_debugdata (const CprofElfFile *outer)
{
  GElf_Shdr header;
  Elf_Scn *section = cprof_elf_file_section (outer, ".gnu_debugdata", &header);
  Elf_Data *data = section != NULL ? elf_rawdata (section, NULL) : NULL;
  int fd = data != NULL ? cprof_memory_file_new (data->d_size) : -1;
  CprofElfFile *file = fd >= 0 ? malloc (sizeof *file) : NULL;

  if (file == NULL)
    {
      if (fd >= 0)
        close (fd);
      return NULL;
    }
  /* libdw unpacks xz, but only from a descriptor. */
  *file = (CprofElfFile){ .fd = fd, .is_copy = true };
  if (pwrite (fd, data->d_buf, data->d_size, 0) == (ssize_t) data->d_size)
    file->elf = dwelf_elf_begin (fd);
  if (elf_kind (file->elf) == ELF_K_ELF)
    return file;
  cprof_elf_file_free (file);
  return NULL;
}

void
cprof_elf_file_release (CprofElfFile *file)
{
  if (file == NULL || !file->is_copy || file->fd < 0)
    return;
  elf_cntl (file->elf, ELF_C_FDDONE);
  close (file->fd);
  file->fd = -1;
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

  return file != NULL && file->fd >= 0 && !file->is_copy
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
