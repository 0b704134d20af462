/* Finds separate debug files: by build id, by debuglink and through debuginfod. */
#include "symbols/debug-file.h"

#include "symbols/names.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/usr/lib/debug"
#define MAX_BUILD_ID_SIZE 64

/* How to know the right file: by its build id, or by its checksum where there is none. */
typedef struct
{
  const CprofFileSearch *search;
  CprofBuildId build_id;
  uint32_t crc;
  bool needs_names; /* a stripped copy will not do */
} Wanted;

static uint32_t
checksum (Elf *elf)
{
  size_t size = 0;
  const char *bytes = elf_rawfile (elf, &size);
  uint32_t table[256];
  uint32_t crc = UINT32_MAX;

  for (uint32_t i = 0; i < 256; i++)
    {
      table[i] = i;
      for (int bit = 0; bit < 8; bit++)
        table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
  for (size_t i = 0; i < size; i++)
    crc = table[(crc ^ (uint8_t) bytes[i]) & 0xff] ^ crc >> 8;
  return ~crc;
}

static bool
has_names (const CprofElfFile *file)
{
  GElf_Shdr header;

  return cprof_elf_file_section (file, ".debug_info", &header) != NULL
         || cprof_elf_file_section (file, ".zdebug_info", &header) != NULL
         || cprof_elf_file_section (file, ".symtab", &header) != NULL;
}

static CprofElfFile *
try_file (const Wanted *wanted, const char *path)
{
  CprofElfFile *file = cprof_elf_file_open (path, wanted->build_id, wanted->search->access);

  if (file == NULL
      || ((wanted->build_id.size != 0 || checksum (file->elf) == wanted->crc)
          && (!wanted->needs_names || has_names (file))))
    return file;
  cprof_elf_file_free (file);
  return NULL;
}

/* Tries a path as this process sees it, and then under the other root. */
__attribute__ ((format (printf, 2, 3))) static CprofElfFile *
try_path (const Wanted *wanted, const char *format, ...)
{
  const char *root = wanted->search->root;
  char path[PATH_MAX], in_root[PATH_MAX];
  CprofElfFile *file;
  va_list args;
  int length;

  va_start (args, format);
  length = vsnprintf (path, sizeof path, format, args);
  va_end (args);
  if (length >= PATH_MAX)
    return NULL;

  file = try_file (wanted, path);
  if (file == NULL && root != NULL && path[0] == '/'
      && snprintf (in_root, sizeof in_root, "%s%s", root, path) < PATH_MAX)
    file = try_file (wanted, in_root);
  return file;
}

/* Tries @relative in each folder of CPROF_DEBUG_PATH, and then in the system's. */
static CprofElfFile *
try_debug_folders (const Wanted *wanted, const char *relative)
{
  const char *list = secure_getenv ("CPROF_DEBUG_PATH");

  for (; list != NULL && *list != '\0'; list += *list == ':')
    {
      int length = (int) strcspn (list, ":");
      CprofElfFile *file = length > 0 ? try_path (wanted, "%.*s/%s", length, list, relative) : NULL;

      if (file != NULL)
        return file;
      list += length;
    }
  return try_path (wanted, SYSTEM_FOLDER "/%s", relative);
}

static CprofElfFile *
try_build_id (const Wanted *wanted, const char *suffix)
{
  char hex[2 * MAX_BUILD_ID_SIZE + 1];
  char relative[sizeof hex + 32];

  if (wanted->build_id.size < 2 || wanted->build_id.size > MAX_BUILD_ID_SIZE)
    return NULL;
  for (size_t i = 0; i < wanted->build_id.size; i++)
    snprintf (hex + 2 * i, 3, "%02x", wanted->build_id.bytes[i]);
  snprintf (relative, sizeof relative, ".build-id/%.2s/%s%s", hex, hex + 2, suffix);
  return try_debug_folders (wanted, relative);
}

static CprofElfFile *
try_debuglink (const Wanted *wanted, const char *path, const char *link)
{
  int folder_length = (int) (cprof_path_base (path) - path);
  char relative[PATH_MAX];
  CprofElfFile *file = NULL;

  snprintf (relative, sizeof relative, "%.*s%s", folder_length, path, link);
  /* The link may have the program's own name. */
  if (strcmp (relative, path) != 0)
    file = try_path (wanted, "%s", relative);
  if (file == NULL)
    file = try_path (wanted, "%.*s.debug/%s", folder_length, path, link);
  return file != NULL ? file : try_debug_folders (wanted, relative);
}

/* The search of this thread's download. */
static __thread const CprofFileSearch *downloading;
static void (*download_watcher) (uint64_t n_bytes_done, uint64_t n_bytes);
static int64_t watcher_interval_ms;

void
cprof_watch_downloads (void (*watcher) (uint64_t n_bytes_done, uint64_t n_bytes),
                       unsigned interval_s)
{
  download_watcher = watcher;
  watcher_interval_ms = (int64_t) interval_s * 1000;
}

static void
tell_watcher (uint64_t n_bytes_done, uint64_t n_bytes)
{
  static int64_t next_ms;
  struct timespec now;
  int64_t now_ms;

  clock_gettime (CLOCK_MONOTONIC, &now);
  now_ms = (int64_t) now.tv_sec * 1000 + now.tv_nsec / 1000000;
  if (now_ms < __atomic_load_n (&next_ms, __ATOMIC_RELAXED))
    return;
  __atomic_store_n (&next_ms, now_ms + watcher_interval_ms, __ATOMIC_RELAXED);
  download_watcher (n_bytes_done, n_bytes);
}

/* libdebuginfod's progress function. Until the size is known, @done only counts calls. */
static int
should_stop (void *client, long done, long size)
{
  uint64_t n_bytes_done = size > 0 ? done : 0, n_bytes = size > 0 ? size : 0;

  if (downloading->on_download != NULL)
    return !downloading->on_download (n_bytes_done, n_bytes, downloading->data);
  /* Without a client, the file may yet turn out to be in the cache. */
  if (client != NULL && download_watcher != NULL)
    tell_watcher (n_bytes_done, n_bytes);
  return 0;
}

/* @finder is the name of libdebuginfod's function for the kind of file. That library brings curl
 * and TLS with it, so it is loaded only for users who have named a server. */
static CprofElfFile *
try_debuginfod (const Wanted *wanted, const char *finder)
{
  const char *urls = secure_getenv ("DEBUGINFOD_URLS");
  void *(*begin) (void);
  int (*find) (void *client, const unsigned char *build_id, int size, char **path);
  void (*set_progress) (void *client, int (*function) (void *, long, long));
  void (*end) (void *client);
  CprofElfFile *file = NULL;
  void *library;
  void *client;

  downloading = wanted->search;
  if (urls == NULL || *urls == '\0' || wanted->build_id.size == 0
      || wanted->build_id.size > MAX_BUILD_ID_SIZE || should_stop (NULL, 0, 0))
    return NULL;
  library = dlopen ("libdebuginfod.so.1", RTLD_LAZY | RTLD_NODELETE);
  if (library == NULL)
    return NULL;

  begin = dlsym (library, "debuginfod_begin");
  find = dlsym (library, finder);
  set_progress = dlsym (library, "debuginfod_set_progressfn");
  end = dlsym (library, "debuginfod_end");
  client = begin != NULL && find != NULL && set_progress != NULL && end != NULL ? begin () : NULL;
  if (client != NULL)
    {
      char *path = NULL;
      int fd;

      set_progress (client, should_stop);
      fd = find (client, wanted->build_id.bytes, (int) wanted->build_id.size, &path);
      if (fd >= 0)
        {
          file = try_file (wanted, path);
          close (fd);
          free (path);
        }
      end (client);
    }
  dlclose (library);
  return file;
}

CprofElfFile *
cprof_find_debug_file (const CprofFileSearch *search, const CprofElfFile *file, const char *path)
{
  Wanted wanted = { search, file->build_id, .needs_names = true };
  const char *link = dwelf_elf_gnu_debuglink (file->elf, &wanted.crc);
  CprofElfFile *found = try_build_id (&wanted, ".debug");

  if (found == NULL && link != NULL)
    found = try_debuglink (&wanted, path, link);
  if (found == NULL && link != NULL && strcmp (path, file->path) != 0)
    found = try_debuglink (&wanted, file->path, link);
  return found != NULL ? found : try_debuginfod (&wanted, "debuginfod_find_debuginfo");
}

CprofElfFile *
cprof_find_program_file (const CprofFileSearch *search, const char *path, CprofBuildId build_id)
{
  Wanted wanted = { search, build_id };
  CprofElfFile *found = search->root != NULL ? try_path (&wanted, "%s", path) : NULL;

  if (found == NULL)
    found = try_build_id (&wanted, "");
  if (found == NULL)
    found = try_build_id (&wanted, ".debug");
  if (found == NULL)
    found = try_debuginfod (&wanted, "debuginfod_find_executable");
  return found != NULL ? found : try_debuginfod (&wanted, "debuginfod_find_debuginfo");
}

CprofElfFile *
cprof_find_shared_file (const CprofFileSearch *search, const CprofElfFile *file, const char *name,
                        CprofBuildId build_id)
{
  Wanted wanted = { search, build_id };
  CprofElfFile *found = try_build_id (&wanted, ".debug");
  char real[PATH_MAX];

  if (found == NULL && name[0] == '/')
    found = try_path (&wanted, "%s", name);
  /* A relative name starts at the file itself, not at a link to it under .build-id. */
  else if (found == NULL && realpath (file->path, real) != NULL)
    found = try_path (&wanted, "%.*s%s", (int) (cprof_path_base (real) - real), real, name);
  /* realpath() does not stay under another root. */
  if (found == NULL && name[0] != '/' && search->root != NULL)
    found = try_path (&wanted, "%.*s%s", (int) (cprof_path_base (file->path) - file->path),
                      file->path, name);
  return found != NULL ? found : try_debuginfod (&wanted, "debuginfod_find_debuginfo");
}
