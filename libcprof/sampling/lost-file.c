/* Finds a file among a process's descriptors, or puts it together from the process's memory. */
#include "sampling/lost-file.h"

#include "symbols/elf-file.h"

#include <dirent.h>
#include <dwarf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_HEADERS 32
#define MAX_DYNAMIC_ENTRIES 256
#define MAX_SECTIONS 16
/* The collector reads no samples while it copies. */
#define MAX_REBUILT_SIZE (128 << 20)
/* lld leaves a page of addresses free before each segment. Its pages may be 64 KiB. */
#define MAX_GAP_SIZE (128 << 10)

static const char section_names[] =
    "\0.shstrtab\0.text\0.note\0.eh_frame_hdr\0.eh_frame\0.dynstr\0.dynsym";

/* An inherited seccomp filter may kill for process_vm_readv(), but hardly for reading a file. */
ssize_t
cprof_process_read_some (pid_t pid, uint64_t address, void *bytes, size_t size)
{
  char path[32];
  ssize_t n_read;
  int fd;

  snprintf (path, sizeof path, "/proc/%d/mem", pid);
  if ((fd = open (path, O_RDONLY | O_CLOEXEC)) < 0)
    return -1;
  n_read = pread (fd, bytes, size, (off_t) address);
  close (fd);
  return n_read;
}

bool
cprof_process_read (pid_t pid, uint64_t address, void *bytes, size_t size)
{
  return cprof_process_read_some (pid, address, bytes, size) == (ssize_t) size;
}

int
cprof_lost_file_open (const CprofImageName *name, pid_t pid)
{
  char path[96], target[PATH_MAX + 16];
  size_t length = strlen (name->path);
  struct dirent *entry;
  DIR *folder;
  int fd;

  /* O_PATH disturbs nothing, whatever the link leads to by now. */
  snprintf (path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, name->start,
            name->start + name->size);
  fd = open (path, O_PATH | O_CLOEXEC);
  snprintf (path, sizeof path, "/proc/%d/fd", pid);
  if (fd >= 0 || (folder = opendir (path)) == NULL)
    return fd;

  while (fd < 0 && (entry = readdir (folder)) != NULL)
    {
      ssize_t n = readlinkat (dirfd (folder), entry->d_name, target, sizeof target);
      CprofElfFile *file = NULL;

      if (n < (ssize_t) length || memcmp (target, name->path, length) != 0)
        continue;
      /* Many memfds may have one name. */
      snprintf (path, sizeof path, "/proc/%d/fd/%.16s", pid, entry->d_name);
      file = cprof_elf_file_open (path, (CprofBuildId){ name->build_id, name->build_id_size },
                                  CPROF_ELF_LAZY);
      if (file != NULL && (name->build_id_size > 0 || file->status.st_ino == name->inode))
        fd = fcntl (file->fd, F_DUPFD_CLOEXEC, 0);
      cprof_elf_file_free (file);
    }
  closedir (folder);
  return fd;
}

typedef struct
{
  pid_t pid;
  uint64_t bias;
  Elf64_Ehdr header;
  Elf64_Phdr segments[MAX_HEADERS];
  size_t n_segments;

  uint8_t *bytes; /* of the new file */
  size_t n_loaded;
  Elf64_Shdr sections[MAX_SECTIONS];
  size_t n_sections;
} Rebuild;

/* Whether the ELF header at @base is that of the file which @name maps. */
static bool
read_headers (Rebuild *self, const CprofImageName *name, uint64_t base, uint64_t page)
{
  const Elf64_Ehdr *header = &self->header;
  bool has_bias = false;

  if (!cprof_process_read (self->pid, base, &self->header, sizeof *header)
      || memcmp (header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64
      || header->e_phnum > MAX_HEADERS
      || !cprof_process_read (self->pid, base + header->e_phoff, self->segments,
                              header->e_phnum * sizeof *self->segments))
    return false;

  self->n_segments = header->e_phnum;
  for (const Elf64_Phdr *one = self->segments; one < self->segments + self->n_segments; one++)
    {
      if (one->p_type != PT_LOAD)
        continue;
      if (!has_bias)
        self->bias = base - one->p_vaddr;
      has_bias = true;
      if ((one->p_flags & PF_X) && (one->p_offset & -page) == name->offset
          && self->bias + (one->p_vaddr & -page) == name->start)
        return true;
    }
  return false;
}

/* What is writable holds the program's data by now, and is not needed. */
static bool
is_copied (const Elf64_Phdr *segment)
{
  return segment->p_type == PT_LOAD && !(segment->p_flags & PF_W)
         && segment->p_offset < MAX_REBUILT_SIZE && segment->p_filesz < MAX_REBUILT_SIZE;
}

/* Adds a section of at most @size bytes, up to the end of its segment. Returns it, or NULL. */
static Elf64_Shdr *
add_section (Rebuild *self, const char *name, uint32_t type, uint64_t address, uint64_t size)
{
  const char *found = memmem (section_names, sizeof section_names, name, strlen (name) + 1);

  for (const Elf64_Phdr *one = self->segments; one < self->segments + self->n_segments; one++)
    {
      uint64_t inside = address - one->p_vaddr;

      if (!is_copied (one) || inside >= one->p_filesz || self->n_sections == MAX_SECTIONS)
        continue;
      self->sections[self->n_sections] = (Elf64_Shdr){
        .sh_name = found - section_names,
        .sh_type = type,
        .sh_flags = SHF_ALLOC | (one->p_flags & PF_X ? SHF_EXECINSTR : 0),
        .sh_addr = address,
        .sh_offset = one->p_offset + inside,
        .sh_size = size < one->p_filesz - inside ? size : one->p_filesz - inside,
      };
      return &self->sections[self->n_sections++];
    }
  return NULL;
}

static void
add_frame_sections (Rebuild *self, const Elf64_Phdr *segment)
{
  const Elf64_Shdr *index =
      add_section (self, ".eh_frame_hdr", SHT_PROGBITS, segment->p_vaddr, segment->p_filesz);
  int32_t distance;

  /* It begins with a version, three encodings, and the way to .eh_frame. */
  if (index == NULL || index->sh_size < 8
      || self->bytes[index->sh_offset + 1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
    return;
  memcpy (&distance, self->bytes + index->sh_offset + 4, sizeof distance);
  add_section (self, ".eh_frame", SHT_PROGBITS, index->sh_addr + 4 + distance, UINT64_MAX);
}

/* glibc has added the bias to the addresses in the dynamic section, and musl has not. */
static uint64_t
find_address (const Rebuild *self, const Elf64_Dyn *entries, size_t n_entries, int64_t tag)
{
  for (size_t i = 0; i < n_entries && entries[i].d_tag != DT_NULL; i++)
    if (entries[i].d_tag == tag)
      return entries[i].d_un.d_ptr - (entries[i].d_un.d_ptr >= self->bias ? self->bias : 0);
  return 0;
}

static void
add_symbol_sections (Rebuild *self, const Elf64_Phdr *segment, uint16_t text_index)
{
  /* Nothing gives the number of symbols, but one of these follows them. */
  static const int64_t followers[] = { DT_STRTAB, DT_VERSYM, DT_HASH, DT_GNU_HASH };
  Elf64_Dyn entries[MAX_DYNAMIC_ENTRIES] = { 0 };
  size_t n = segment->p_filesz / sizeof *entries;
  uint64_t start, size = UINT64_MAX;
  Elf64_Shdr *table;

  if (n > MAX_DYNAMIC_ENTRIES
      || !cprof_process_read (self->pid, self->bias + segment->p_vaddr, entries,
                              n * sizeof *entries))
    return;
  start = find_address (self, entries, n, DT_SYMTAB);
  for (size_t i = 0; i < sizeof followers / sizeof *followers; i++)
    {
      uint64_t next = find_address (self, entries, n, followers[i]);

      if (next > start && next - start < size)
        size = next - start;
    }
  if (add_section (self, ".dynstr", SHT_STRTAB, find_address (self, entries, n, DT_STRTAB),
                   UINT64_MAX)
          == NULL
      || (table = add_section (self, ".dynsym", SHT_DYNSYM, start, size)) == NULL)
    return;

  table->sh_link = self->n_sections - 2;
  table->sh_entsize = sizeof (Elf64_Sym);
  table->sh_size -= table->sh_size % sizeof (Elf64_Sym);
  for (uint64_t at = 0; at < table->sh_size; at += sizeof (Elf64_Sym))
    {
      Elf64_Sym symbol;

      memcpy (&symbol, self->bytes + table->sh_offset + at, sizeof symbol);
      if (symbol.st_shndx != SHN_UNDEF)
        symbol.st_shndx = ELF64_ST_TYPE (symbol.st_info) == STT_NOTYPE ? SHN_ABS : text_index;
      memcpy (self->bytes + table->sh_offset + at, &symbol, sizeof symbol);
    }
}

/* Section headers are never loaded, so new ones describe what the segments tell of. */
static void
write_sections (Rebuild *self)
{
  const Elf64_Phdr *end = self->segments + self->n_segments;
  uint64_t names_offset = self->n_loaded + sizeof self->sections;
  uint16_t text_index = self->n_sections = 2;

  self->sections[1] =
      (Elf64_Shdr){ 1, SHT_STRTAB, .sh_offset = names_offset, .sh_size = sizeof section_names };
  for (const Elf64_Phdr *one = self->segments; one < end; one++)
    if (one->p_type == PT_LOAD && (one->p_flags & PF_X))
      add_section (self, ".text", SHT_PROGBITS, one->p_vaddr, one->p_filesz);
  for (const Elf64_Phdr *one = self->segments; one < end; one++)
    if (one->p_type == PT_NOTE)
      add_section (self, ".note", SHT_NOTE, one->p_vaddr, one->p_filesz);
    else if (one->p_type == PT_GNU_EH_FRAME)
      add_frame_sections (self, one);
    else if (one->p_type == PT_DYNAMIC)
      add_symbol_sections (self, one, text_index);

  self->header.e_shoff = self->n_loaded;
  self->header.e_shentsize = sizeof *self->sections;
  self->header.e_shnum = self->n_sections;
  self->header.e_shstrndx = 1;
  memcpy (self->bytes, &self->header, sizeof self->header);
  memcpy (self->bytes + self->n_loaded, self->sections, sizeof self->sections);
  memcpy (self->bytes + names_offset, section_names, sizeof section_names);
}

static bool
fill_file (Rebuild *self, int fd, size_t size)
{
  bool ok = true;

  self->bytes = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (self->bytes == MAP_FAILED)
    return false;
  for (const Elf64_Phdr *one = self->segments; ok && one < self->segments + self->n_segments; one++)
    if (is_copied (one))
      ok = cprof_process_read (self->pid, self->bias + one->p_vaddr, self->bytes + one->p_offset,
                               one->p_filesz);
  if (ok)
    write_sections (self);
  munmap (self->bytes, size);
  return ok;
}

int
cprof_lost_file_rebuild (const CprofImageName *name, pid_t pid)
{
  uint64_t page = sysconf (_SC_PAGESIZE), gap = 0;
  Rebuild self = { pid, .n_loaded = sizeof (Elf64_Ehdr) };
  size_t size;
  int fd;

  while (!read_headers (&self, name, name->start - name->offset - gap, page))
    if ((gap += page) > MAX_GAP_SIZE)
      return -1;
  for (const Elf64_Phdr *one = self.segments; one < self.segments + self.n_segments; one++)
    if (is_copied (one) && one->p_offset + one->p_filesz > self.n_loaded)
      self.n_loaded = (one->p_offset + one->p_filesz + 7) & ~UINT64_C (7);

  size = self.n_loaded + sizeof self.sections + sizeof section_names;
  fd = cprof_memory_file_new (size);
  if (fd < 0 || fill_file (&self, fd, size))
    return fd;
  close (fd);
  return -1;
}
