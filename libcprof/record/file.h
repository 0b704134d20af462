/* A trace file that is open for writing, and the chunks that are mapped from it.
 *
 * Threads and processes may begin and end chunks at the same time, even in a signal handler. The
 * caller keeps opening and closing apart from everything else. */
#pragma once

#include "format/layout.h"
#include "record/writer.h"

#include <limits.h>
#include <sys/types.h>

#pragma GCC visibility push(hidden)

#define CPROF_JOIN_VARIABLE "CPROF_JOIN"
/* Its value is the file's id in hexadecimal, a colon and the absolute path. */
#define CPROF_JOIN_PREFIX_LENGTH 17

/* Chunks start small, for the sake of short threads and processes, and double up to this. */
#define CPROF_LARGEST_CHUNK_SIZE (256 * 1024)

/* A slot's holder is this bit, plus the pid if the other writers can look that up. */
#define CPROF_RING_HELD (UINT64_C (1) << 32)

/* A place in the keep-latest ring. */
typedef struct
{
  uint64_t offset;        /* of its chunk, or 0 before the first use */
  uint64_t holder;        /* who is filling it, or 0 */
  uint64_t released_turn; /* the header's ring_turn when it was sealed */
} CprofRingSlot;

typedef struct
{
  /* Another thread may count a drop here at any time, so the address stays valid: closing the file
   * maps blank memory over it, and the next file maps its own header there. */
  CprofFileHeader *header;
  int fd;
  dev_t device;
  ino_t inode;
  bool is_owner;
  uint32_t full_cause; /* the CprofDropCause for which events get no more room, or 0 */
  /* Copies, since anyone can change the mapped header. */
  uint64_t max_size;
  uint64_t ring_length;
  uint32_t ring_chunk_size;
  uint64_t owner_pid_namespace;
  CprofChunkHeader *ring; /* the table's chunk, or NULL */
  uint64_t ring_holder;   /* this process, as slots name it */
  char join_value[CPROF_JOIN_PREFIX_LENGTH + PATH_MAX];
} CprofFile;

/* An aligned stretch of the file, of the largest chunk's size, that stays mapped from one of a
 * ring's small chunks to the next. Mapping each by itself would cost more than its events do. */
typedef struct
{
  char *pages; /* or NULL */
  uint64_t offset;
} CprofFileWindow;

typedef struct
{
  CprofChunkHeader *header; /* NULL if there is no chunk */
  CprofFileWindow window;   /* around it, if it is in the ring */
  uint64_t offset;
  uint32_t size;
  uint32_t slot;       /* from 1, in the ring */
  bool has_only_edges; /* set by its writer just before the end */
} CprofChunk;

/* Not a CprofDropCause: the owner has stopped the recording, so nothing is missing from it. */
#define CPROF_FILE_IS_CLOSED CPROF_N_DROP_CAUSES

/* open.c. The first three return 0 or a negative errno. @file starts as zeros. */

int cprof_file_create (CprofFile *file, const char *path, const CprofWriterOptions *options);
/* Returns -ESTALE if that trace is gone or closed, and -EPROTO if a later release owns it. */
int cprof_file_join (CprofFile *file, const char *join_value);
/* Joins the trace at @path if this same process created it, through another copy of the library. */
int cprof_file_join_own (CprofFile *file, const char *path);
/* The owner adds @state to the file's. */
void cprof_file_close (CprofFile *file, CprofFileState state);
/* Whether this process, perhaps before an exec, created the file. */
bool cprof_file_was_created_here (const CprofFile *file);
/* Makes a child's copy of its parent's @file its own. */
void cprof_file_inherit (CprofFile *file);
/* As cprof_writer_wait_for_follower(). */
int cprof_file_wait_for_follower (CprofFile *file);

static inline const char *
cprof_file_path (const CprofFile *file)
{
  return file->join_value + CPROF_JOIN_PREFIX_LENGTH;
}

static inline bool
cprof_file_is_closed (const CprofFile *file)
{
  return __atomic_load_n (&file->header->state, __ATOMIC_RELAXED) & CPROF_FILE_CLOSED;
}

static inline uint32_t
cprof_file_new_id (CprofFile *file, CprofIdSpace space)
{
  return __atomic_add_fetch (&file->header->last_id[space], 1, __ATOMIC_RELAXED);
}

/* The CprofDropCause to blame when a name could not be written. */
static inline unsigned
cprof_file_failure (const CprofFile *file)
{
  unsigned cause = __atomic_load_n (&file->full_cause, __ATOMIC_RELAXED);

  return cause != 0 ? cause : CPROF_DROP_SYSTEM;
}

static inline void
cprof_file_count_drop (CprofFile *file, unsigned cause)
{
  if (cause < CPROF_N_DROP_CAUSES)
    __atomic_fetch_add (&file->header->n_dropped[cause], 1, __ATOMIC_RELAXED);
}

/* file.c */

/* Returns the descriptor, opening the file again if the host has closed it, or -1. */
int cprof_file_fd (CprofFile *file);
/* Maps a chunk of @wanted_size, or failing that of at least @min_size, with the fixed fields of
 * @fields; in keep-latest mode the size is the ring's. The caller publishes it. Returns 0, a
 * CprofDropCause or CPROF_FILE_IS_CLOSED. */
unsigned cprof_file_begin_chunk (CprofFile *file, CprofChunk *chunk, const CprofChunkHeader *fields,
                                 size_t min_size, size_t wanted_size);
/* Seals and unmaps a chunk, if there is one. */
void cprof_file_end_chunk (CprofFile *file, CprofChunk *chunk, int64_t end_ns);
/* As the two above, but the second reuses the window that the first leaves mapped. If the second is
 * left out or fails, call cprof_chunk_forget(). */
void cprof_file_seal_chunk (CprofFile *file, CprofChunk *chunk, int64_t end_ns);
unsigned cprof_file_begin_next_chunk (CprofFile *file, CprofChunk *chunk,
                                      const CprofChunkHeader *fields, size_t min_size,
                                      size_t wanted_size);
/* Seals a chunk under a thread that may be writing to it, and leaves that thread blank memory. */
void cprof_file_confiscate_chunk (CprofFile *file, const CprofChunk *chunk);
/* Unmaps a chunk, if there is one, without touching it. */
void cprof_chunk_forget (CprofChunk *chunk);
/* Cuts the mapping of a chunk off from the file. */
void cprof_chunk_blank (const CprofChunk *chunk);

/* For ring.c and edition.c. */
unsigned cprof_file_grow (CprofFile *file, int fd, CprofChunk *chunk, CprofChunkKind kind,
                          size_t min_size, size_t wanted_size);
bool cprof_chunk_map (CprofChunk *chunk, int fd);
/* Maps @chunk, whose place is set, and gives it @fields and a new serial. */
bool cprof_file_start_chunk (CprofFile *file, int fd, CprofChunk *chunk,
                             const CprofChunkHeader *fields);

/* ring.c */

/* Sets the ring's shape in the header of a new file. */
void cprof_ring_plan (CprofFileHeader *header, uint64_t keep_latest_bytes);
/* Maps the table, which the creator adds as the first chunk. Returns 0 or a negative errno. */
int cprof_ring_open (CprofFile *file, bool create);
/* Sets the offset, the size and the slot of @chunk. Returns 0 or a CprofDropCause. */
unsigned cprof_ring_take (CprofFile *file, int fd, CprofChunk *chunk);
void cprof_ring_release (CprofFile *file, const CprofChunk *chunk);
/* Makes @slot count as sealed just now. */
void cprof_ring_touch (CprofFile *file, uint32_t slot);
bool cprof_ring_holder_has_died (const CprofFile *file, uint64_t holder);
/* Whether one more process, or name of a thread, is past the few that are stored for good. Names
 * that came and went for ever would fill the file. */
bool cprof_ring_has_many_processes (const CprofFile *file);
bool cprof_ring_has_many_thread_names (CprofFile *file);

/* install.c: how a new file takes a path. */

typedef struct
{
  int fd;
  char path[PATH_MAX]; /* absolute, with links followed */
  char temporary[PATH_MAX];
} CprofDraft;

/* Creates an empty file beside @path. Both return 0 or a negative errno. */
int cprof_draft_open (CprofDraft *draft, const char *path);
/* Moves the draft to its path if @status is 0, keeping what was there as PATH.old, or else removes
 * it. The descriptor stays open. */
int cprof_draft_install (CprofDraft *draft, int status);
uint64_t cprof_random_id (void);

#pragma GCC visibility pop
