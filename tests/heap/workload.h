/* A program whose allocations are known: `workload MODE`. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

/* A function that tests find by name in a stack. */
#ifdef __clang__
#define PLACE static __attribute__ ((noinline))
#else
#define PLACE static __attribute__ ((noipa))
#endif
#define CHECK(condition) ((condition) ? (void) 0 : exit (100 + __LINE__ % 100))

/* workload-stacks.c */
void workload_spell (void);
void workload_odd_stacks (void);
