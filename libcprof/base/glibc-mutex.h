/* The first fields of glibc's mutex, which its static initializers have fixed for good. */
#pragma once

#include <stdint.h>

typedef struct
{
  /* 0: free. 1: taken. 2: wanted by others too. In a robust or priority-inheriting mutex, the owner
   * and FUTEX_WAITERS. */
  uint32_t word;
  uint32_t count;
  uint32_t owner;
  uint32_t n_users;
  uint32_t kind;
} __attribute__ ((may_alias)) CprofGlibcMutex;
