/* Reads the code mappings out of /proc/PID/maps. It is safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CPROF_MAPS_BUFFER_SIZE 4224

typedef struct
{
  uint64_t start;
  uint64_t end;
  uint64_t offset;
  uint64_t inode;
  const char *path; /* empty for anonymous memory */
} CprofMapsEntry;

/* Calls @visit for each executable mapping in the file at @path. @buffer has
 * CPROF_MAPS_BUFFER_SIZE bytes. Returns false if the file cannot be opened. */
bool cprof_maps_read (const char *path, char *buffer,
                      void (*visit) (const CprofMapsEntry *entry, void *data), void *data);
/* Finds the one mapping at @address without reading them all. That takes Linux 6.11. */
bool cprof_maps_find (const char *path, uint64_t address, char *buffer, CprofMapsEntry *entry);
