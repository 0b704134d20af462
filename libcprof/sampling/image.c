/* Finds and checks the file behind a mapping, and reads call-frame rules from it.
 *
 * Files are read, not mapped, so that one overwritten during a recording cannot raise SIGBUS. */
#include "sampling/image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_OPEN_FILES 128
#define MAX_SEGMENTS 8
/* Start-up code without call-frame rules, such as the dynamic loader's, is no longer than this. */
#define ENTRY_CODE_SIZE 96

/* Linkers and the C library's start files often leave these without call-frame rules. */
static const char *const stub_sections[] = { ".plt", ".init", ".fini" };
#define N_STUB_SECTIONS (sizeof stub_sections / sizeof *stub_sections)

typedef struct
{
  uint64_t address;
  uint64_t offset;
  uint64_t size;
} Segment;

struct CprofImageFile
{
  CprofImageSet *set;
  CprofImage *next;
  char *found_at;
  uint64_t inode;
  struct stat status;

  Segment code[MAX_SEGMENTS];
  size_t n_code;
  uint64_t entry;
  Segment stubs[N_STUB_SECTIONS];
  bool has_debug_frame;

  /* These are given up when too many files are open, and got again at need. */
  int fd;
  char *memory; /* the vDSO has this in place of a descriptor */
  Elf *elf;
  Dwarf_CFI *eh_frame;
  Dwarf *dwarf;
  uint64_t last_use;
};

struct CprofImageSet
{
  const CprofArch *arch;
  CprofImage *first;
  size_t n_open;
  uint64_t n_uses;
};

static void
close_file (CprofImageFile *file)
{
  if (file->eh_frame != NULL)
    dwarf_cfi_end (file->eh_frame);
  dwarf_end (file->dwarf);
  elf_end (file->elf);
  if (file->fd >= 0)
    {
      close (file->fd);
      file->set->n_open--;
    }
  file->eh_frame = NULL;
  file->dwarf = NULL;
  file->elf = NULL;
  file->fd = -1;
}

static void
close_least_used (CprofImageSet *set)
{
  CprofImageFile *oldest = NULL;

  for (CprofImage *image = set->first; image != NULL; image = image->file->next)
    if (image->file->fd >= 0 && (oldest == NULL || image->file->last_use < oldest->last_use))
      oldest = image->file;
  if (oldest != NULL)
    close_file (oldest);
}

static bool
open_file (CprofImageFile *file, const char *path, struct stat *status)
{
  if (stat (path, status) != 0 || !S_ISREG (status->st_mode))
    return false;
  if (file->set->n_open >= MAX_OPEN_FILES)
    close_least_used (file->set);
  file->fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file->fd < 0)
    return false;

  file->set->n_open++;
  file->last_use = ++file->set->n_uses;
  file->elf = elf_begin (file->fd, ELF_C_READ, NULL);
  if (elf_kind (file->elf) != ELF_K_ELF || fstat (file->fd, status) != 0)
    close_file (file);
  return file->elf != NULL;
}

static bool
is_unchanged (const struct stat *a, const struct stat *b)
{
  return a->st_ino == b->st_ino && a->st_size == b->st_size
         && a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool
ensure_open (CprofImageFile *file)
{
  struct stat status;

  file->last_use = ++file->set->n_uses;
  if (file->elf == NULL && file->found_at != NULL && open_file (file, file->found_at, &status)
      && !is_unchanged (&status, &file->status))
    close_file (file);
  return file->elf != NULL;
}

/* A process of the same word size has the same vDSO as this one. */
static bool
open_vdso (CprofImageFile *file)
{
  const Elf64_Ehdr *header = (const Elf64_Ehdr *) getauxval (AT_SYSINFO_EHDR);
  size_t size;

  if (header == NULL)
    return false;
  size = header->e_shoff + (size_t) header->e_shnum * header->e_shentsize;
  file->memory = malloc (size);
  if (file->memory != NULL)
    file->elf = elf_memory (memcpy (file->memory, header, size), size);
  return file->elf != NULL;
}

/* Takes the open file's build id, unless that file is not the one that @name means. */
static bool
adopt (CprofImage *image, const CprofImageName *name)
{
  const void *build_id = NULL;
  ssize_t size = dwelf_elf_gnu_build_id (image->file->elf, &build_id);

  if (name->build_id_size > 0)
    return size == (ssize_t) name->build_id_size && memcmp (build_id, name->build_id, size) == 0;
  if (name->inode != 0 && name->inode != image->file->status.st_ino)
    return false;
  if (size > 0 && size <= CPROF_MAX_BUILD_ID)
    {
      memcpy (image->build_id, build_id, size);
      image->build_id_size = size;
    }
  return true;
}

static bool
find_file (CprofImage *image, const CprofImageName *name, pid_t pid)
{
  CprofImageFile *file = image->file;
  char in_root[PATH_MAX + 32], program[32];
  const char *candidates[] = { name->path, in_root, program };

  if (strcmp (name->path, "[vdso]") == 0)
    return open_vdso (file) && adopt (image, name);

  snprintf (in_root, sizeof in_root, "/proc/%d/root%s", pid, name->path);
  snprintf (program, sizeof program, "/proc/%d/exe", pid);
  for (size_t i = 0; i < (pid != 0 ? 3 : 1); i++)
    if (open_file (file, candidates[i], &file->status))
      {
        if (adopt (image, name))
          {
            file->found_at = strdup (candidates[i]);
            return true;
          }
        close_file (file);
      }
  return false;
}

static void
read_sections (CprofImageFile *file)
{
  size_t names;

  if (elf_getshdrstrndx (file->elf, &names) != 0)
    return;

  for (Elf_Scn *section = NULL; (section = elf_nextscn (file->elf, section)) != NULL;)
    {
      GElf_Shdr header;
      const char *name;

      if (gelf_getshdr (section, &header) == NULL
          || (name = elf_strptr (file->elf, names, header.sh_name)) == NULL)
        continue;
      if (strcmp (name, ".debug_frame") == 0 || strcmp (name, ".zdebug_frame") == 0)
        file->has_debug_frame = true;
      for (size_t i = 0; i < N_STUB_SECTIONS; i++)
        if (strcmp (name, stub_sections[i]) == 0)
          file->stubs[i] = (Segment){ header.sh_addr, header.sh_offset, header.sh_size };
    }
}

static void
read_layout (CprofImageFile *file)
{
  GElf_Ehdr header;
  GElf_Phdr segment;

  if (gelf_getehdr (file->elf, &header) != NULL)
    file->entry = header.e_entry;
  for (int i = 0; file->n_code < MAX_SEGMENTS && gelf_getphdr (file->elf, i, &segment) != NULL; i++)
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
      file->code[file->n_code++] = (Segment){ segment.p_vaddr, segment.p_offset, segment.p_filesz };
  read_sections (file);
}

static bool
has_name (const CprofImage *image, const CprofImageName *name)
{
  const CprofImageFile *file = image->file;
  struct stat status;

  if (strcmp (image->path, name->path) != 0)
    return false;
  if (name->build_id_size > 0)
    return image->build_id_size == name->build_id_size
           && memcmp (image->build_id, name->build_id, name->build_id_size) == 0;

  /* An inode may have been written over, or given to a new file. */
  return file->inode == name->inode
         && (image->is_missing || stat (name->path, &status) != 0 || status.st_ino != name->inode
             || is_unchanged (&status, &file->status));
}

static void
free_image (CprofImage *image)
{
  close_file (image->file);
  cprof_map_clear (&image->rules, free);
  cprof_map_clear (&image->frames, NULL);
  free (image->file->memory);
  free (image->file->found_at);
  free (image->path);
  free (image);
}

CprofImageSet *
cprof_image_set_new (const CprofArch *arch)
{
  CprofImageSet *set = calloc (1, sizeof *set);

  elf_version (EV_CURRENT);
  if (set != NULL)
    set->arch = arch;
  return set;
}

void
cprof_image_set_free (CprofImageSet *set)
{
  while (set != NULL && set->first != NULL)
    {
      CprofImage *image = set->first;

      set->first = image->file->next;
      free_image (image);
    }
  free (set);
}

CprofImage *
cprof_image_set_get (CprofImageSet *set, const CprofImageName *name, pid_t pid)
{
  CprofImage *image;

  for (image = set->first; image != NULL; image = image->file->next)
    if (has_name (image, name))
      return image;

  image = calloc (1, sizeof *image + sizeof *image->file);
  if (image == NULL)
    return NULL;
  image->file = (CprofImageFile *) (image + 1);
  *image->file = (CprofImageFile){ set, set->first, .inode = name->inode, .fd = -1 };
  image->path = strdup (name->path);
  if (image->path == NULL || name->build_id_size > CPROF_MAX_BUILD_ID)
    {
      free_image (image);
      return NULL;
    }
  if (name->build_id_size > 0)
    memcpy (image->build_id, name->build_id, name->build_id_size);
  image->build_id_size = name->build_id_size;

  image->is_missing = !find_file (image, name, pid);
  if (image->is_missing)
    close_file (image->file);
  else
    read_layout (image->file);
  set->first = image;
  return image;
}

uint64_t
cprof_image_address_of_mapping (const CprofImage *image, uint64_t offset, uint64_t size)
{
  for (size_t i = 0; i < image->file->n_code; i++)
    {
      const Segment *segment = &image->file->code[i];

      if (offset < segment->offset + segment->size && segment->offset < offset + size)
        return segment->address + (offset - segment->offset);
    }
  return offset;
}

int
cprof_image_dup_fd (CprofImage *image)
{
  return ensure_open (image->file) ? fcntl (image->file->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

/* Reads the code around @address into @bytes, leaving alone what lies outside its segment. */
static void
read_code (CprofImageFile *file, uint64_t address, size_t n_before, size_t n_after, uint8_t *bytes)
{
  for (const Segment *segment = file->code; segment < file->code + file->n_code; segment++)
    {
      uint64_t inside = address - segment->address;
      size_t back, size;

      if (inside >= segment->size || !ensure_open (file))
        continue;
      back = inside < n_before ? inside : n_before;
      size = back + (segment->size - inside < n_after ? segment->size - inside : n_after);
      if (file->memory != NULL)
        memcpy (bytes + n_before - back, file->memory + segment->offset + inside - back, size);
      else if (pread (file->fd, bytes + n_before - back, size, segment->offset + inside - back) < 0)
        return;
    }
}

/* A caller is looked up one byte before its return address, so the code may start a byte on. */
static bool
is_sigreturn (CprofImageFile *file, uint64_t address)
{
  const CprofArch *arch = file->set->arch;
  uint8_t bytes[17] = { 0 };

  read_code (file, address + 1, 1, sizeof bytes - 1, bytes);
  return memcmp (bytes, arch->sigreturn_code, arch->sigreturn_size) == 0
         || memcmp (bytes + 1, arch->sigreturn_code, arch->sigreturn_size) == 0;
}

static CprofRule *
read_cfi (CprofImageFile *file, uint64_t address)
{
  CprofRule *rule;

  if (file->eh_frame == NULL)
    file->eh_frame = dwarf_getcfi_elf (file->elf);
  rule = cprof_rule_new_from_cfi (file->set->arch, file->eh_frame, address);
  if (rule != NULL || !file->has_debug_frame)
    return rule;

  if (file->dwarf == NULL)
    file->dwarf = dwarf_begin_elf (file->elf, DWARF_C_READ, NULL);
  file->has_debug_frame = file->dwarf != NULL;
  return cprof_rule_new_from_cfi (file->set->arch, dwarf_getcfi (file->dwarf), address);
}

static CprofRule *
read_rule (CprofImageFile *file, uint64_t address)
{
  CprofRule *rule;

  if (!ensure_open (file))
    return cprof_rule_new_empty (CPROF_RULE_NONE);

  /* The code is asked first, since some kernels describe their trampoline wrongly. */
  if (is_sigreturn (file, address))
    return cprof_rule_new_sigreturn (file->set->arch);
  rule = read_cfi (file, address);
  if (rule != NULL)
    return rule;
  /* A thread in the kernel stands just past the trampoline's system call. */
  if (is_sigreturn (file, address - file->set->arch->sigreturn_size))
    return cprof_rule_new_sigreturn (file->set->arch);
  return cprof_rule_new_empty (file->entry != 0 && address - file->entry < ENTRY_CODE_SIZE
                                   ? CPROF_RULE_OUTERMOST
                                   : CPROF_RULE_NONE);
}

const CprofRule *
cprof_image_load_rule (CprofImage *image, uint64_t address)
{
  CprofRule *rule = read_rule (image->file, address);

  if (rule != NULL && cprof_map_set_pointer (&image->rules, address, rule))
    return rule;
  free (rule);
  return NULL;
}

bool
cprof_image_follows_call (CprofImage *image, uint64_t address)
{
  uint8_t bytes[8] = { 0 };

  read_code (image->file, address - 1, sizeof bytes - 1, 1, bytes);
  return image->file->set->arch->ends_in_call (bytes + sizeof bytes);
}

bool
cprof_image_in_stub (const CprofImage *image, uint64_t address)
{
  for (size_t i = 0; i < N_STUB_SECTIONS; i++)
    if (address - image->file->stubs[i].address < image->file->stubs[i].size)
      return true;
  return false;
}
