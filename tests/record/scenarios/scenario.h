/* Programs that record in some way, for the tests to run. They need only libc, so that they can be
 * built for another machine. */
#pragma once

#include <cprof.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRACE "t.cprof"

#define CHECK(condition) ((condition) ? (void) 0 : fail (#condition, __FILE__, __LINE__))

/* Defines a scenario, which `scenario NAME [ARGUMENT]` runs. */
#define SCENARIO(name)                                                                             \
  static void scenario_##name (const char *argument);                                              \
  static __attribute__ ((constructor)) void add_##name (void)                                      \
  {                                                                                                \
    add_scenario (#name, scenario_##name);                                                         \
  }                                                                                                \
  static void scenario_##name (const char *argument)

#define NOINLINE __attribute__ ((noinline))

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined __SANITIZE_ADDRESS__ || __has_feature(address_sanitizer)
#define HAS_ASAN true
#else
#define HAS_ASAN false
#endif
#if defined __SANITIZE_THREAD__ || __has_feature(thread_sanitizer)
#define HAS_TSAN true
#else
#define HAS_TSAN false
#endif
#if HAS_ASAN || HAS_TSAN
#define HAS_SANITIZER true
#else
#define HAS_SANITIZER false
#endif

#ifdef __GLIBC__
#define HAS_GLIBC(minor) (__GLIBC_MINOR__ >= (minor))
#else
#define HAS_GLIBC(minor) false
#endif

void add_scenario (const char *name, void (*run) (const char *argument));
void fail (const char *condition, const char *file, int line) __attribute__ ((noreturn));
/* Ends the program with the status that makes the test skip. */
void skip (const char *reason) __attribute__ ((noreturn));
bool is_emulated (void);

void start (void);
void stop (void);
/* Records @n empty sections called "tick". */
void tick (long n);
int64_t now_ns (void);

pthread_t spawn (void *(*run) (void *), void *data);
void join (pthread_t thread);
/* Checks that the child exits with 0. */
void reap (pid_t child);
/* Replaces the process by the scenario @name. */
void become (const char *name) __attribute__ ((noreturn));
/* Runs the scenario @name in a child, to its end. */
void run_child (const char *name);
/* The path of a file that was built beside the program. */
const char *built (const char *name);

int count_descriptors (void);
int count_mappings (void);
long resident_kib (void);
