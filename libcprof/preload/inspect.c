/* Reads a program's headers, with system calls alone and little stack. */
#include "preload/inspect.h"

#include "base/system-call.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
static const char *const loaders_32_bit[] = { "/lib/ld-linux.so.2", "/libx32/ld-linux-x32.so.2" };
#else
#define OWN_MACHINE EM_AARCH64
static const char *const loaders_32_bit[] = { "/lib/ld-linux-armhf.so.3", "/lib/ld-linux.so.3" };
#endif

/* The kernel's limits for "#!". */
#define MAX_INTERPRETERS 5
#define HEAD_SIZE 256
#define GO_BUILD_ID_NOTE 4

typedef union
{
  char text[HEAD_SIZE + 1];
  Elf64_Ehdr elf;
} Head;

static bool
read_at (long fd, void *out, size_t size, uint64_t offset)
{
  return CPROF_SYSCALL (SYS_pread64, fd, out, size, offset) == (long) size;
}

static bool
has_go_note (long fd, const Elf64_Phdr *segment)
{
  struct
  {
    Elf64_Nhdr header;
    char name[4];
  } note = { 0 };

  for (uint64_t at = 0; at + sizeof note <= segment->p_filesz
                        && read_at (fd, &note, sizeof note, segment->p_offset + at);
       at += sizeof note.header + ((note.header.n_namesz + 3UL) & ~3UL)
             + ((note.header.n_descsz + 3UL) & ~3UL))
    if (note.header.n_type == GO_BUILD_ID_NOTE && memcmp (note.name, "Go", 3) == 0)
      return true;
  return false;
}

/* The dynamic loader, run as a program, has no interpreter either. Unlike a program it has a
 * soname. */
static bool
has_soname (long fd, const Elf64_Phdr *segment)
{
  Elf64_Dyn entry = { 0 };

  for (uint64_t at = 0;
       read_at (fd, &entry, sizeof entry, segment->p_offset + at) && entry.d_tag != DT_NULL;
       at += sizeof entry)
    if (entry.d_tag == DT_SONAME)
      return true;
  return false;
}

static CprofReason
inspect_elf (long fd, const Elf64_Ehdr *header)
{
  Elf64_Phdr segment = { 0 };
  bool is_dynamic = false;

  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != OWN_MACHINE)
    return CPROF_REASON_FOREIGN;
  for (size_t i = 0;
       i < header->e_phnum
       && read_at (fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment);
       i++)
    {
      if (segment.p_type == PT_NOTE && has_go_note (fd, &segment))
        return CPROF_REASON_GO;
      is_dynamic = is_dynamic || segment.p_type == PT_INTERP
                   || (segment.p_type == PT_DYNAMIC && has_soname (fd, &segment));
    }
  return is_dynamic ? CPROF_REASON_NONE : CPROF_REASON_STATIC;
}

/* Returns the interpreter that a "#!" line names, cutting the line after it. */
static const char *
take_interpreter (char *line)
{
  char *end;

  for (line += 2; *line == ' ' || *line == '\t';)
    line++;
  for (end = line; *end != '\0' && *end != ' ' && *end != '\t' && *end != '\n';)
    end++;
  *end = '\0';
  return line;
}

static bool
changes_identity (const struct stat *status)
{
  return ((status->st_mode & S_ISUID) && status->st_uid != CPROF_SYSCALL (SYS_getuid))
         || ((status->st_mode & S_ISGID) && status->st_gid != CPROF_SYSCALL (SYS_getgid));
}

CprofReason
cprof_inspect_program (int folder, const char *path)
{
  CprofReason reason = CPROF_REASON_NONE;
  Head head = { 0 };

  for (int i = 0; i < MAX_INTERPRETERS && path != NULL; i++, folder = AT_FDCWD)
    {
      struct stat status = { 0 };
      long fd;

      /* The kernel sees the path first, since the caller's pointer may be bad. */
      if (CPROF_SYSCALL (SYS_newfstatat, folder, path, &status, AT_EMPTY_PATH) != 0
          || !S_ISREG (status.st_mode) || (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) == 0)
        break;
      if (changes_identity (&status))
        reason = CPROF_REASON_SETUID;
      fd = path[0] == '\0' ? CPROF_SYSCALL (SYS_fcntl, folder, F_DUPFD_CLOEXEC)
                           : CPROF_SYSCALL (SYS_openat, folder, path, O_RDONLY | O_CLOEXEC);
      if (fd < 0)
        break;

      memset (&head, 0, sizeof head);
      CPROF_SYSCALL (SYS_pread64, fd, &head, HEAD_SIZE, 0);
      path = NULL;
      if (memcmp (head.text, "#!", 2) == 0)
        {
          path = take_interpreter (head.text);
          reason = CPROF_REASON_NONE;
        }
      else if (reason == CPROF_REASON_NONE && memcmp (head.text, ELFMAG, SELFMAG) == 0)
        reason = inspect_elf (fd, &head.elf);
      CPROF_SYSCALL (SYS_close, fd);
    }
  return reason;
}

bool
cprof_inspect_must_withhold (CprofReason reason)
{
  if (reason != CPROF_REASON_STATIC && reason != CPROF_REASON_GO)
    return reason != CPROF_REASON_NONE;

  /* These start their children unseen, and a 32-bit loader would complain of the library. */
  for (size_t i = 0; i < sizeof loaders_32_bit / sizeof *loaders_32_bit; i++)
    if (CPROF_SYSCALL (SYS_faccessat, AT_FDCWD, loaders_32_bit[i], F_OK) == 0)
      return true;
  return false;
}

uint32_t
cprof_inspect_seccomp_filters (void)
{
  static const char key[] = "\nSeccomp";
  long fd = CPROF_SYSCALL (SYS_openat, AT_FDCWD, "/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
  size_t n_matched = 0, n_lines = 0;
  uint32_t number = 0;
  char text[256] = "";
  long n_read;

  /* "Seccomp:" has the mode, and "Seccomp_filters:" follows it. */
  while (fd >= 0 && (n_read = CPROF_SYSCALL (SYS_read, fd, text, sizeof text)) > 0)
    for (long i = 0; i < n_read; i++)
      if (text[i] == '\n')
        n_matched = 1;
      else if (n_matched == sizeof key - 1)
        number = text[i] >= '0' && text[i] <= '9' ? number * 10 + (text[i] - '0') : 0;
      else if (text[i] != key[n_matched])
        n_matched = 0;
      else if (++n_matched == sizeof key - 1)
        n_lines++;
  if (fd >= 0)
    CPROF_SYSCALL (SYS_close, fd);
  return n_lines == 1 ? number != 0 : number;
}
