/* Finds the files that belong to a module, in the debug folders and through debuginfod. */
#pragma once

#include "symbols/elf-file.h"

/* All zero searches this machine, and tells the download watcher, if any, of downloads. */
typedef struct
{
  /* Another process's root folder, such as /proc/PID/root, to search as well. May be NULL. */
  const char *root;
  /* Called before a download and at least once a second during it, with a size of 0 while that is
   * unknown. Returning false gives the download up. May be NULL. */
  bool (*on_download) (uint64_t n_bytes_done, uint64_t n_bytes, void *data);
  void *data;
  CprofElfAccess access;
} CprofFileSearch;

/* Has @watcher called during the downloads of searches that have no on_download, with the same
 * sizes, at most once in @interval_s. Set it before any thread searches. */
void cprof_watch_downloads (void (*watcher) (uint64_t n_bytes_done, uint64_t n_bytes),
                            unsigned interval_s);

/* These return NULL if they find no file that is known to match. */

/* The separate debug file of @file, which was loaded from @path. */
CprofElfFile *cprof_find_debug_file (const CprofFileSearch *search, const CprofElfFile *file,
                                     const char *path);
/* The program with @build_id that was loaded from @path, or else a copy or its debug file. */
CprofElfFile *cprof_find_program_file (const CprofFileSearch *search, const char *path,
                                       CprofBuildId build_id);
/* The file that dwz moved shared entries to, which @file refers to as @name. */
CprofElfFile *cprof_find_shared_file (const CprofFileSearch *search, const CprofElfFile *file,
                                      const char *name, CprofBuildId build_id);
