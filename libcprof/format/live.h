/* How the writers and the readers of a file that is still growing find out about each other. */
#pragma once

#include "format/layout.h"

#include <sys/types.h>

#pragma GCC visibility push(hidden)

/* Each role is a shared lock on one byte, which belongs to the open file: it needs only read
 * access, and lasts until the last descriptor or mapping of that open file is gone. */
typedef enum
{
  CPROF_ROLE_WRITER = 0,
  CPROF_ROLE_FOLLOWER = 1, /* taking it releases a program that CPROF_WAIT holds */
} CprofRole;

/* Returns 0 or a negative errno. */
int cprof_live_take_role (int fd, CprofRole role);
/* Whether anyone has @role through another open file than @fd. */
bool cprof_live_has_role (int fd, CprofRole role);

/* Whether the file may still grow. Ask first and read afterwards, or the end may be missed. */
bool cprof_live_is_written (int fd);

typedef enum
{
  CPROF_COPY_OK,
  CPROF_COPY_REUSED, /* it is no longer that chunk, and what was copied is worthless */
  CPROF_COPY_FAILED, /* the file is too short, or cannot be read */
} CprofCopyStatus;

/* Reads the header of the chunk at @offset, such that its changing fields agree with each other.
 * Returns false if there is no valid one, as in a hole that a writer has yet to fill. */
bool cprof_live_read_chunk (int fd, uint64_t offset, CprofChunkHeader *chunk);
/* Copies the payload of @chunk, as read at @offset, from byte @start up to chunk->used. */
CprofCopyStatus cprof_live_copy_payload (int fd, uint64_t offset, const CprofChunkHeader *chunk,
                                         uint32_t start, void *dest);

/* Returns the start time of a process, which tells it from others that had its pid, or 0 if it has
 * ended or /proc does not say. Pid 0 is the caller. */
uint64_t cprof_live_process_birth (pid_t pid);
/* Fills @boot_id as the file's header has it. */
void cprof_live_boot_id (char boot_id[40]);
/* Reads a small file as a string. Returns its length, which is 0 on failure. */
size_t cprof_live_read_text (const char *path, char *text, size_t size);

#pragma GCC visibility pop
