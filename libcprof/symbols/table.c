/* Reads /proc/kallsyms and perf-PID.map. */
#include "symbols/table.h"

#include "symbols/names.h"
#include "symbols/ranges.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The kernel gives no sizes. A symbol runs to the next, but not across the gaps between modules. */
#define MAX_KERNEL_FUNCTION_SIZE (128 << 10)
/* Covers the coarse clocks behind a process's start and a file's time. */
#define START_SLACK_S 2

struct CprofSymbolTable
{
  CprofRanges ranges;
  char **names; /* NULL where code ends */
  size_t n_names;
  CprofNameCache readable;

  /* The file of a JIT table, or NULL. */
  char *path;
  int folder_fd;
  uid_t owner;
  time_t started; /* an older file was left by another process with the same id */
  ino_t inode;
  off_t size;
  off_t n_bytes_read;
};

static CprofSymbolTable *
new_table (void)
{
  CprofSymbolTable *table = calloc (1, sizeof *table);

  if (table != NULL)
    table->folder_fd = AT_FDCWD;
  return table;
}

static void
add (CprofSymbolTable *table, uint64_t start, uint64_t size, uint32_t rank, const char *name)
{
  uint64_t end = start + size < start ? UINT64_MAX : start + size;

  if (cprof_array_grow (&table->names, table->n_names, sizeof (char *))
      && cprof_ranges_add (&table->ranges, start, end, rank, table->n_names))
    table->names[table->n_names++] = name != NULL ? strdup (name) : NULL;
}

/* "ffffffff81000000 T name", and a tab and "[module]" for some. */
static void
parse_kernel_line (CprofSymbolTable *table, char *line)
{
  char *rest;
  uint64_t address = strtoull (line, &rest, 16);
  char *name;
  bool is_end;

  if (address == 0 || rest[0] != ' ' || rest[1] == '\0' || strchr ("tTwW", rest[1]) == NULL
      || rest[2] != ' ')
    return;
  name = rest + 3;
  name[strcspn (name, "\t\n")] = '\0';
  is_end = strcmp (name, "_etext") == 0 || strcmp (name, "_einittext") == 0;
  add (table, address, MAX_KERNEL_FUNCTION_SIZE, 0, is_end ? NULL : name);
}

CprofSymbolTable *
cprof_symbol_table_new_kernel (const char *path)
{
  FILE *file = fopen (path != NULL ? path : "/proc/kallsyms", "re");
  CprofSymbolTable *table;
  char line[1024], buffer[8192];

  if (file == NULL)
    return NULL;
  /* By default a file in /proc is read a kilobyte at a time. */
  setvbuf (file, buffer, _IOFBF, sizeof buffer);
  table = new_table ();
  while (table != NULL && fgets (line, sizeof line, file) != NULL)
    parse_kernel_line (table, line);
  fclose (file);

  if (table != NULL && table->n_names > 0)
    return table;
  cprof_symbol_table_free (table);
  return NULL;
}

/* "START SIZE name", with hex numbers and any spaces in the name. */
static void
parse_jit_line (CprofSymbolTable *table, char *line)
{
  char *after_start;
  char *name;
  uint64_t start = strtoull (line, &after_start, 16);
  uint64_t size = strtoull (after_start, &name, 16);

  if (after_start == line || name == after_start || strspn (name, " \t") == 0)
    return;
  name += strspn (name, " \t");
  name[strcspn (name, "\r\n")] = '\0';
  if (*name != '\0')
    add (table, start, size, table->n_names, name);
}

/* Anyone may put a file in /tmp. */
static bool
is_trusted (const CprofSymbolTable *table, const struct stat *status)
{
  return S_ISREG (status->st_mode) && status->st_mtime >= table->started
         && (status->st_uid == 0 || status->st_uid == geteuid () || status->st_uid == table->owner);
}

static void
read_lines (CprofSymbolTable *table, FILE *file, const struct stat *status)
{
  char *line = NULL;
  size_t capacity = 0;
  ssize_t length;

  if (status->st_ino != table->inode || status->st_size < table->size)
    table->n_bytes_read = 0;
  table->inode = status->st_ino;
  table->size = status->st_size;

  if (fseeko (file, table->n_bytes_read, SEEK_SET) != 0)
    return;
  /* A line with no end may be half written: it is read again, and the later reading wins. */
  while ((length = getline (&line, &capacity, file)) > 0)
    {
      if (line[length - 1] == '\n')
        table->n_bytes_read += length;
      parse_jit_line (table, line);
    }
  free (line);
}

static void
read_new_lines (CprofSymbolTable *table)
{
  struct stat status;
  FILE *file;
  int fd;

  if (fstatat (table->folder_fd, table->path, &status, AT_SYMLINK_NOFOLLOW) != 0
      || !is_trusted (table, &status)
      || (status.st_ino == table->inode && status.st_size == table->size))
    return;

  fd = openat (table->folder_fd, table->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (fd < 0)
    return;
  file = fstat (fd, &status) == 0 && is_trusted (table, &status) ? fdopen (fd, "r") : NULL;
  if (file == NULL)
    {
      close (fd);
      return;
    }
  read_lines (table, file, &status);
  fclose (file);
}

CprofSymbolTable *
cprof_symbol_table_new_jit_file (const char *path)
{
  CprofSymbolTable *table = new_table ();

  if (table != NULL && (table->path = strdup (path)) != NULL)
    return table;
  free (table);
  return NULL;
}

static FILE *
open_process_file (pid_t pid, const char *name)
{
  char path[64];

  snprintf (path, sizeof path, "/proc/%d/%s", (int) pid, name);
  return fopen (path, "re");
}

/* Returns the id that the process sees as its own, which differs inside a container. */
static long
read_identity (pid_t pid, uid_t *owner)
{
  FILE *file = open_process_file (pid, "status");
  long own_pid = pid;
  char line[512];

  if (file == NULL)
    return own_pid;
  while (fgets (line, sizeof line, file) != NULL)
    if (strncmp (line, "Uid:\t", 5) == 0)
      *owner = strtoul (line + 5, NULL, 10);
    else if (strncmp (line, "NSpid:\t", 7) == 0)
      own_pid = strtol (strrchr (line, '\t'), NULL, 10);
  fclose (file);
  return own_pid;
}

/* Returns when the process started on the wall clock, or 0. */
static time_t
read_start (pid_t pid)
{
  FILE *file = open_process_file (pid, "stat");
  struct timespec uptime;
  char line[1024];
  const char *field;

  if (file == NULL)
    return 0;
  field = fgets (line, sizeof line, file) != NULL ? strrchr (line, ')') : NULL;
  fclose (file);

  /* The name, in brackets, is field 2, and the start is field 22. */
  for (int i = 2; i < 22 && field != NULL; i++)
    field = strchr (field + 1, ' ');
  if (field == NULL || clock_gettime (CLOCK_BOOTTIME, &uptime) != 0)
    return 0;
  return time (NULL) - uptime.tv_sec + strtoll (field, NULL, 10) / sysconf (_SC_CLK_TCK)
         - START_SLACK_S;
}

/* Opens the process's /tmp if it is not the caller's. The descriptor outlives the process. */
static int
open_private_tmp (pid_t pid)
{
  struct stat theirs;
  struct stat ours;
  char path[64];

  snprintf (path, sizeof path, "/proc/%d/root/tmp", (int) pid);
  if (stat (path, &theirs) != 0
      || (stat ("/tmp", &ours) == 0 && ours.st_dev == theirs.st_dev
          && ours.st_ino == theirs.st_ino))
    return -1;
  return open (path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

CprofSymbolTable *
cprof_symbol_table_new_jit (pid_t pid)
{
  int folder_fd = open_private_tmp (pid);
  CprofSymbolTable *table;
  uid_t owner = 0;
  char path[64];

  snprintf (path, sizeof path, "%sperf-%ld.map", folder_fd < 0 ? "/tmp/" : "",
            read_identity (pid, &owner));
  table = cprof_symbol_table_new_jit_file (path);
  if (table != NULL)
    {
      table->folder_fd = folder_fd < 0 ? AT_FDCWD : folder_fd;
      table->owner = owner;
      table->started = read_start (pid);
    }
  else if (folder_fd >= 0)
    close (folder_fd);
  return table;
}

void
cprof_symbol_table_free (CprofSymbolTable *table)
{
  if (table == NULL)
    return;
  if (table->folder_fd >= 0)
    close (table->folder_fd);
  for (size_t i = 0; i < table->n_names; i++)
    free (table->names[i]);
  cprof_name_cache_clear (&table->readable);
  cprof_ranges_clear (&table->ranges);
  free (table->names);
  free (table->path);
  free (table);
}

const char *
cprof_symbol_table_lookup (CprofSymbolTable *table, uint64_t address)
{
  const CprofRange *range;
  const char *name;

  if (table == NULL)
    return NULL;
  if (table->path != NULL)
    read_new_lines (table);

  range = cprof_ranges_find (&table->ranges, address);
  name = range != NULL ? table->names[range->value] : NULL;
  /* A JIT's names are free text, in which "@" or ".part" mean something else. */
  if (name == NULL || (table->path != NULL && !cprof_name_is_mangled (name)))
    return name;
  return cprof_name_readable (&table->readable, name);
}
