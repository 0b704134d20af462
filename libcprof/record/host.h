/* Dealings with the host process: its signals, its memory, its environment and its stderr. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef struct
{
  sigset_t signals;
  int cancel_state;
  int saved_errno;
} CprofShield;

/* Between these two, no signal handler runs on the thread and it cannot be cancelled, so it may
 * hold a lock. The second also restores errno. */
void cprof_shield_raise (CprofShield *shield);
void cprof_shield_lower (const CprofShield *shield);

/* Returns zeroed pages for munmap(), or NULL. Unlike malloc, it is safe in a signal handler. */
void *cprof_host_map (size_t size);
/* Puts @fd from its start, or zeros if @fd is -1, in the place of a mapping that other threads may
 * be writing to. */
bool cprof_host_remap (void *address, size_t size, int fd);

/* As open(), but close-on-exec and away from the low numbers, which a daemon expects to get next
 * and which a program with no stdout would print to. */
int cprof_host_open (const char *path, int flags);
/* Writes all of @data, without risking SIGXFSZ. Returns 0 or a negative errno. */
int cprof_host_write (int fd, const void *data, size_t size, uint64_t offset);
/* The size past which writing a file would raise SIGXFSZ. */
uint64_t cprof_host_file_limit (void);

/* Returns NULL if the variable is unset or empty, or if the program is setuid. */
const char *cprof_host_getenv (const char *name);
/* Sets a variable, or unsets it if @value is NULL, unless threads may exist. */
void cprof_host_setenv (const char *name, const char *value);
/* Returns the size in a variable, or 0 if it is unset. Warns if it is malformed. */
uint64_t cprof_host_getenv_size (const char *name);

/* A program under ThreadSanitizer may link a plain build of the library. The sanitizer then sees
 * its calls to libc, but not the atomics that order them, unless these two tell it. */
void __tsan_acquire (void *address) __attribute__ ((weak, visibility ("default")));
void __tsan_release (void *address) __attribute__ ((weak, visibility ("default")));

static inline void
cprof_host_releasing (void *object)
{
  if (__tsan_release != NULL)
    __tsan_release (object);
}

static inline void
cprof_host_acquired (void *object)
{
  if (__tsan_acquire != NULL)
    __tsan_acquire (object);
}

/* Prints "cprof: " and a line on standard error. */
void cprof_host_warn (const char *format, ...) __attribute__ ((format (printf, 1, 2)));

#pragma GCC visibility pop
