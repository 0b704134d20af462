/* How much more memory this process can take before the machine swaps or it is killed. */
#pragma once

#include <stdint.h>

/* The least of what the machine has available and what the process's control groups and resource
 * limits leave, or UINT64_MAX if none is known. @root is the folder with proc and sys in it: "/".
 */
uint64_t cprof_memory_headroom (const char *root);
/* The same under the process's own limits alone, which count untouched pages too. */
uint64_t cprof_memory_address_headroom (const char *root);
/* How much of its own memory the process holds, or 0 if that is unknown. */
uint64_t cprof_memory_held (const char *root);
