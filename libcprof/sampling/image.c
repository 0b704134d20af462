/* Finds and checks the file behind a mapping, and reads call-frame rules from it. */
#include "sampling/image.h"

#include "sampling/lost-file.h"
#include "symbols/debug-file.h"
#include "symbols/function-start.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define MAX_OPEN_FILES 128
#define MAX_HELD_FILES 64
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
  CprofImage *next_alike; /* whose path has the same hash */
  char *found_at;
  int held_fd; /* keeps a file that has no path, or is -1 */
  uint64_t inode;
  struct stat status;

  Segment code[MAX_SEGMENTS];
  size_t n_code;
  uint64_t entry;
  Segment stubs[N_STUB_SECTIONS];
  bool is_program;
  bool may_have_debug_frame;

  /* These are given up when too many files are open, and got again at need. */
  CprofElfFile *opened;
  Dwarf_CFI *eh_frame;
  CprofElfFile *debug_file;
  Dwarf *dwarf;
  uint64_t last_use;
};

struct CprofImageSet
{
  const CprofArch *arch;
  CprofImage *first;
  CprofMap by_path_hash;
  CprofImageFile *open[MAX_OPEN_FILES];
  size_t n_open;
  size_t n_held;
  uint64_t n_uses;
};

static void
close_file (CprofImageFile *file)
{
  if (file->eh_frame != NULL)
    dwarf_cfi_end (file->eh_frame);
  dwarf_end (file->dwarf);
  for (size_t i = 0; i < file->set->n_open; i++)
    if (file->set->open[i] == file)
      file->set->open[i] = file->set->open[--file->set->n_open];
  cprof_elf_file_free (file->opened);
  cprof_elf_file_free (file->debug_file);
  file->debug_file = NULL;
  file->eh_frame = NULL;
  file->dwarf = NULL;
  file->opened = NULL;
}

static void
close_least_used (CprofImageSet *set)
{
  CprofImageFile *oldest = NULL;

  for (size_t i = 0; i < set->n_open; i++)
    if (oldest == NULL || set->open[i]->last_use < oldest->last_use)
      oldest = set->open[i];
  if (oldest != NULL)
    close_file (oldest);
}

static bool
open_file (CprofImageFile *file, const char *path, CprofBuildId wanted)
{
  if (file->set->n_open >= MAX_OPEN_FILES)
    close_least_used (file->set);
  file->opened = cprof_elf_file_open (path, wanted, CPROF_ELF_LAZY);
  if (file->opened != NULL)
    file->set->open[file->set->n_open++] = file;
  file->last_use = ++file->set->n_uses;
  return file->opened != NULL;
}

static bool
ensure_open (CprofImageFile *file)
{
  file->last_use = ++file->set->n_uses;
  if (file->opened == NULL && file->found_at != NULL
      && open_file (file, file->found_at, (CprofBuildId){ 0 })
      && !cprof_file_is_unchanged (&file->opened->status, &file->status))
    close_file (file);
  return file->opened != NULL;
}

/* Opens @path and takes its build id, unless it is not the file that @name means. */
static bool
try_file (CprofImage *image, const CprofImageName *name, const char *path)
{
  CprofImageFile *file = image->file;
  CprofBuildId found;

  if (!open_file (file, path, (CprofBuildId){ name->build_id, name->build_id_size }))
    return false;
  file->status = file->opened->status;
  if (name->build_id_size == 0 && name->inode != 0 && name->inode != file->status.st_ino)
    {
      close_file (file);
      return false;
    }
  found = file->opened->build_id;
  if (found.size > 0 && found.size <= CPROF_MAX_BUILD_ID)
    {
      memcpy (image->build_id, found.bytes, found.size);
      image->build_id_size = found.size;
    }
  file->found_at = strdup (path);
  return true;
}

/* The same for the file at @fd, which may be -1, and which the image keeps or closes. */
static bool
try_descriptor (CprofImage *image, const CprofImageName *name, int fd)
{
  CprofImageSet *set = image->file->set;
  char path[32];

  if (fd < 0)
    return false;
  snprintf (path, sizeof path, "/proc/self/fd/%d", fd);
  if (set->n_held == MAX_HELD_FILES || !try_file (image, name, path))
    {
      close (fd);
      return false;
    }
  image->file->held_fd = fd;
  set->n_held++;
  return true;
}

static bool
find_file (CprofImage *image, const CprofImageName *name, pid_t pid)
{
  CprofImageName copy = { name->path, name->build_id, name->build_id_size };
  char in_root[PATH_MAX + 32], program[32];

  if (try_file (image, name, name->path))
    return true;
  if (pid == 0 || strcmp (name->path, "[vdso]") == 0)
    return false;
  snprintf (in_root, sizeof in_root, "/proc/%d/root%s", pid, name->path);
  snprintf (program, sizeof program, "/proc/%d/exe", pid);
  if (try_file (image, name, in_root) || try_file (image, name, program))
    return true;
  if (name->size == 0)
    return false;
  if (try_descriptor (image, name, cprof_lost_file_open (name, pid)))
    return true;
  image->is_rebuilt = try_descriptor (image, &copy, cprof_lost_file_rebuild (name, pid));
  return image->is_rebuilt;
}

static void
read_layout (CprofImage *image)
{
  CprofImageFile *file = image->file;
  GElf_Ehdr header;
  GElf_Phdr segment;
  GElf_Shdr section;

  if (gelf_getehdr (file->opened->elf, &header) != NULL)
    {
      file->entry = header.e_entry;
      file->is_program = header.e_type == ET_EXEC;
    }
  for (int i = 0;
       file->n_code < MAX_SEGMENTS && gelf_getphdr (file->opened->elf, i, &segment) != NULL; i++)
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
      file->code[file->n_code++] = (Segment){ segment.p_vaddr, segment.p_offset, segment.p_filesz };
    else if (segment.p_type == PT_INTERP)
      file->is_program = true;
  for (size_t i = 0; i < N_STUB_SECTIONS; i++)
    if (cprof_elf_file_section (file->opened, stub_sections[i], &section) != NULL)
      file->stubs[i] = (Segment){ section.sh_addr, section.sh_offset, section.sh_size };
  file->may_have_debug_frame = true;
  image->is_go = cprof_elf_file_section (file->opened, ".go.buildinfo", &section) != NULL;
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
             || cprof_file_is_unchanged (&status, &file->status));
}

static void
free_image (CprofImage *image)
{
  close_file (image->file);
  cprof_map_clear (&image->rules, free);
  cprof_map_clear (&image->frames, NULL);
  if (image->file->held_fd >= 0)
    close (image->file->held_fd);
  free (image->file->found_at);
  free (image->path);
  free (image);
}

CprofImageSet *
cprof_image_set_new (const CprofArch *arch)
{
  CprofImageSet *set = calloc (1, sizeof *set);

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
  if (set != NULL)
    cprof_map_clear (&set->by_path_hash, NULL);
  free (set);
}

static uint64_t
hash_path (const char *path)
{
  uint64_t hash = 0;

  for (; *path != '\0'; path++)
    hash = hash * 257 + (unsigned char) *path;
  return hash;
}

CprofImage *
cprof_image_set_get (CprofImageSet *set, const CprofImageName *name, pid_t pid)
{
  uint64_t hash = hash_path (name->path);
  CprofImage *alike = cprof_map_find (&set->by_path_hash, hash)->pointer, *image;

  for (image = alike; image != NULL; image = image->file->next_alike)
    if (has_name (image, name))
      {
        image->pid = pid;
        return image;
      }

  image = calloc (1, sizeof *image + sizeof *image->file);
  if (image == NULL)
    return NULL;
  image->file = (CprofImageFile *) (image + 1);
  *image->file = (CprofImageFile){ set, set->first, alike, .held_fd = -1, .inode = name->inode };
  image->path = strdup (name->path);
  if (image->path == NULL || name->build_id_size > CPROF_MAX_BUILD_ID
      || !cprof_map_set_pointer (&set->by_path_hash, hash, image))
    {
      free_image (image);
      return NULL;
    }
  if (name->build_id_size > 0)
    memcpy (image->build_id, name->build_id, name->build_id_size);
  image->build_id_size = name->build_id_size;

  image->pid = pid;
  image->is_missing = !find_file (image, name, pid);
  if (!image->is_missing)
    read_layout (image);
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
  return ensure_open (image->file) ? fcntl (image->file->opened->fd, F_DUPFD_CLOEXEC, 0) : -1;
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
      if (file->opened->image != NULL)
        memcpy (bytes + n_before - back, file->opened->image + segment->offset + inside - back,
                size);
      else if (pread (file->opened->fd, bytes + n_before - back, size,
                      segment->offset + inside - back)
               < 0)
        return;
    }
}

bool
cprof_image_was_moved (CprofImage *image, pid_t pid, uint64_t bias, CprofImageName *moved)
{
  CprofImageFile *file = image->file;
  uint64_t start = moved->start - bias, end = start + moved->size;

  for (const Segment *code = file->code; code < file->code + file->n_code; code++)
    {
      uint64_t low = MAX (start, code->address), high = MIN (end, code->address + code->size);
      uint8_t in_file[256] = { 0 }, in_memory[sizeof in_file];
      size_t size = MIN (high - low, sizeof in_file);

      if (low >= high)
        continue;
      /* A library may have been unloaded, and its addresses given to a JIT compiler. */
      if (!file->is_program)
        {
          read_code (file, low, 0, size, in_file);
          if (!cprof_process_read (pid, low + bias, in_memory, size)
              || memcmp (in_file, in_memory, size) != 0)
            return false;
        }
      moved->start = low + bias;
      moved->size = high - low;
      moved->offset = code->offset + (low - code->address);
      return true;
    }
  return false;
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

static bool
has_debug_frame (const CprofElfFile *file)
{
  GElf_Shdr header;

  return file != NULL
         && (cprof_elf_file_section (file, ".debug_frame", &header) != NULL
             || cprof_elf_file_section (file, ".zdebug_frame", &header) != NULL);
}

/* Samples would be lost while the collector waited for a server. */
static bool
refuse_download (uint64_t n_bytes_done, uint64_t n_bytes, void *data)
{
  return false;
}

static void
open_debug_frame (CprofImage *image)
{
  CprofImageFile *file = image->file;
  char root[32];
  CprofFileSearch search = { image->pid != 0 ? root : NULL, refuse_download,
                             .access = CPROF_ELF_LAZY };
  const CprofElfFile *holder = file->opened;

  snprintf (root, sizeof root, "/proc/%d/root", image->pid);
  if (!has_debug_frame (holder))
    holder = file->debug_file = cprof_find_debug_file (&search, holder, image->path);
  if (has_debug_frame (holder))
    file->dwarf = dwarf_begin_elf (holder->elf, DWARF_C_READ, NULL);
  file->may_have_debug_frame = file->dwarf != NULL;
  if (file->dwarf == NULL)
    {
      cprof_elf_file_free (file->debug_file);
      file->debug_file = NULL;
    }
}

static CprofRule *
read_cfi (CprofImage *image, uint64_t address)
{
  CprofImageFile *file = image->file;
  CprofRule *rule;

  if (file->eh_frame == NULL)
    file->eh_frame = dwarf_getcfi_elf (file->opened->elf);
  rule = cprof_rule_new_from_cfi (file->set->arch, file->eh_frame, address);
  if (rule != NULL || !file->may_have_debug_frame || cprof_image_in_stub (image, address))
    return rule;

  if (file->dwarf == NULL)
    open_debug_frame (image);
  return cprof_rule_new_from_cfi (file->set->arch, dwarf_getcfi (file->dwarf), address);
}

static CprofRule *
read_rule (CprofImage *image, uint64_t address)
{
  CprofImageFile *file = image->file;
  CprofRule *rule;

  if (!ensure_open (file))
    return cprof_rule_new_empty (CPROF_RULE_NONE);

  /* The code is asked first, since some kernels describe their trampoline wrongly. */
  if (is_sigreturn (file, address))
    return cprof_rule_new_sigreturn (file->set->arch);
  rule = read_cfi (image, address);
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
  CprofRule *rule = read_rule (image, address);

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

size_t
cprof_image_read_prologue (CprofImage *image, uint64_t address, uint8_t *bytes, size_t size)
{
  uint64_t start, end;

  if (!ensure_open (image->file)
      || !cprof_function_bounds (image->file->opened, address, &start, &end))
    return 0;
  if (size > address - start)
    size = address - start;
  memset (bytes, 0, size);
  read_code (image->file, start, 0, size, bytes);
  return size;
}

bool
cprof_image_in_stub (const CprofImage *image, uint64_t address)
{
  for (size_t i = 0; i < N_STUB_SECTIONS; i++)
    if (address - image->file->stubs[i].address < image->file->stubs[i].size)
      return true;
  return false;
}
