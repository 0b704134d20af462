/* Tells allocator and lock functions by their names. */
#pragma once

#include <stdint.h>

/* Returns CPROF_SITE_ALLOCATOR, CPROF_SITE_LOCK or 0. */
uint32_t cprof_frame_kind (const char *name);
