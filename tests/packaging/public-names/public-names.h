/* A program that uses every public name, as C and as C++. It must go on compiling and passing
 * unchanged against every later cprof: add to it, but never change a use that is here. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
  ((condition) ? (void) 0                                                                          \
               : (fprintf (stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit (1)))

/* The first of these writes "saved.cprof" for the last. */
void use_recorder (void);
void use_handle (void);
void use_perf (void);
void use_sampling (void);
void use_trace (void);
