/* The fixed parts of a .cprof file: its header and the headers of its chunks.
 *
 * docs/format.md is the specification. Everything is little-endian. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "cprof needs a little-endian machine"
#endif

/* One process may hold copies from different releases. Hidden symbols keep each from calling the
 * other's internal functions. */
#pragma GCC visibility push(hidden)

#define CPROF_FILE_MAGIC "\211CPROF\r\n"
#define CPROF_FILE_MAGIC_SIZE 8
#define CPROF_FORMAT_VERSION 1
/* The rules by which processes share a file. 0 marks a file that nobody may join. */
#define CPROF_WRITER_PROTOCOL 1

/* Chunks start and end at multiples of this, and the file's header fills the first such page. */
#define CPROF_CHUNK_ALIGN 4096
#define CPROF_CHUNK_MAGIC 0x4b4e4843 /* "CHNK" */
#define CPROF_CHUNK_MAX_SIZE (1u << 30)

/* An unknown time, id or count. */
#define CPROF_FORMAT_UNKNOWN INT64_MIN

typedef enum
{
  CPROF_FILE_COMPLETE = 1 << 0,    /* the owner ended in good order; its children may go on */
  CPROF_FILE_CLOSED = 1 << 1,      /* the owner stopped the recording, for its children too */
  CPROF_FILE_HAS_WAITS = 1 << 2,   /* time off the CPU is recorded */
  CPROF_FILE_LACKS_WAITS = 1 << 4, /* but for a part of the run it is only estimated */
} CprofFileState;

/* Why events are missing. A section counts as one event. */
typedef enum
{
  CPROF_DROP_OTHER, /* the cause is not known, as in a merged trace */
  CPROF_DROP_MAX_SIZE,
  CPROF_DROP_DISK_FULL,
  CPROF_DROP_FILE_LIMIT, /* RLIMIT_FSIZE */
  CPROF_DROP_SYSTEM,     /* no memory, or the file could not be reopened, written or mapped */
  CPROF_DROP_SIGNAL,     /* a signal handler recorded while its thread was in the recorder */
  CPROF_DROP_TOO_DEEP,
  CPROF_DROP_RING_BUSY, /* keep-latest mode had no sealed chunk to reuse */
  CPROF_N_DROP_CAUSES = 16,
} CprofDropCause;

/* Each kind of definition numbers its own, from 1. 0 means none. */
typedef enum
{
  CPROF_ID_SITE,
  CPROF_ID_PROCESS,
  CPROF_ID_THREAD,
  CPROF_ID_MODULE,
  CPROF_ID_FRAME,
  CPROF_ID_STACK,
  CPROF_ID_EVENT,
  CPROF_ID_STRING,
  CPROF_ID_WRITER,      /* of sample chunks that have editions */
  CPROF_ID_THREAD_NAME, /* only counts those that keep-latest mode stored for good */
  CPROF_N_ID_SPACES = 16,
} CprofIdSpace;

typedef struct
{
  char magic[CPROF_FILE_MAGIC_SIZE];
  uint32_t version;
  uint32_t check; /* of the bytes from writer_protocol up to state */
  uint32_t writer_protocol;
  uint32_t ring_chunk_size; /* of event and sample chunks in keep-latest mode, or else 0 */
  uint64_t file_id;         /* random */
  int64_t zero_ns;          /* the time, as records give it, at which the trace starts */
  /* That instant on CLOCK_MONOTONIC and CLOCK_REALTIME, or CPROF_FORMAT_UNKNOWN. */
  int64_t origin_monotonic_ns;
  int64_t origin_wall_ns;
  char boot_id[40]; /* padded with NULs; empty if unknown */
  uint64_t max_size;
  uint64_t ring_length; /* how many chunks keep-latest mode goes round */
  int64_t owner_pid;
  uint64_t owner_birth;
  uint64_t owner_pid_namespace;
  uint64_t inode; /* tells the file that is being written from a copy of it */
  uint64_t reserved[14];

  /* The rest changes while the file is written. A sequential writer leaves it zero. */
  uint32_t state;      /* CprofFileState */
  uint32_t full_cause; /* the CprofDropCause that ended the file's growth, or 0 */
  uint64_t claimed;    /* where the next chunk goes */
  uint64_t size;       /* a file shorter than this was cut */
  uint64_t n_serials;  /* chunks begun, reused ones included */
  uint64_t ring_turn;
  uint64_t n_reused;         /* chunks that keep-latest mode overwrote */
  uint64_t n_unmatched_ends; /* ends that had no begin; not lost data */
  uint64_t overhead_ns;      /* of samplers with editions, which write no OVERHEAD records */
  uint64_t n_dropped[CPROF_N_DROP_CAUSES];
  uint32_t last_id[CPROF_N_ID_SPACES];
} CprofFileHeader;

_Static_assert(offsetof (CprofFileHeader, state) == 256, "the format is frozen");
_Static_assert(sizeof (CprofFileHeader) == 512, "the format is frozen");

typedef enum
{
  CPROF_CHUNK_NAMES = 1,   /* definitions and facts */
  CPROF_CHUNK_EVENTS = 2,  /* one thread's edges, and other timed records */
  CPROF_CHUNK_SAMPLES = 3, /* timed records, but no edges or notes, that each name their thread */
  CPROF_CHUNK_RING = 4,    /* the writers' table for keep-latest mode; readers skip it */
} CprofChunkKind;

/* In keep-latest mode, later threads are defined in their own event chunks. */
#define CPROF_N_LASTING_THREAD_NAMES 256

/* A name chunk's `sequence`. Keep-latest mode reuses all but the lasting ones. */
typedef enum
{
  CPROF_NAMES_LASTING,
  CPROF_NAMES_EDITION, /* of a sampler */
  CPROF_NAMES_IN_RING, /* of a process, whose events are of no use without them */
} CprofNamesKind;

/* A flag in an event chunk's `sealed`, whose bit 0 is always set. The chunk has only plain begins
 * and ends, so a reader that wants other times or threads may skip it. */
#define CPROF_SEAL_ONLY_EDGES 2

typedef struct
{
  uint32_t magic; /* written last, and cleared first when the chunk is reused */
  uint32_t check; /* of the bytes from kind up to used */
  uint32_t kind;
  uint32_t size;     /* with this header and the padding */
  uint64_t serial;   /* from 1; unique in the file, and rising within a thread or a writer */
  int64_t base_ns;   /* what the first time in the payload counts from */
  uint64_t sequence; /* from 0 within the thread; a gap means that events are missing */
  /* These six are for event chunks. */
  uint32_t process;
  uint32_t thread;
  union
  {
    int64_t pid;
    /* In a sample chunk: the serial of its edition, or 0. With one, `thread` is the id of its
     * writer, and `sequence` counts that writer's chunks. */
    uint64_t edition;
  };
  union
  {
    int64_t tid;
    int64_t horizon_ns; /* with an edition: the latest end of a record in the earlier chunks */
  };
  uint32_t depth;     /* sections open at base_ns */
  uint32_t open_size; /* bytes at the payload's start that list the innermost of those */

  /* The rest changes until the chunk is sealed. */
  uint32_t used; /* bytes of payload, the list of open sections included */
  uint32_t sealed;
  /* These two hold once it is sealed. */
  uint64_t payload_check;
  int64_t end_ns; /* no record is later, and what is still open was open until then; 0 if unknown */
} CprofChunkHeader;

_Static_assert(offsetof (CprofChunkHeader, used) == 72, "the format is frozen");
_Static_assert(sizeof (CprofChunkHeader) == 96, "the format is frozen");

typedef enum
{
  CPROF_HEADER_OK,
  CPROF_HEADER_EMPTY,
  CPROF_HEADER_FOREIGN,
  CPROF_HEADER_NEWER,
  CPROF_HEADER_CUT,     /* the file ends inside it */
  CPROF_HEADER_DAMAGED, /* its fields mean nothing, though the chunks may be intact */
} CprofHeaderStatus;

uint64_t cprof_format_checksum (const void *data, size_t size);

/* Clears @header, and sets the magic, the version, and the origins to unknown. */
void cprof_file_header_init (CprofFileHeader *header);
/* Sets the check, once the fixed fields are filled. */
void cprof_file_header_finish (CprofFileHeader *header);
/* Copies the header out of the first @size bytes of a file, with zeros for what is missing. */
CprofHeaderStatus cprof_file_header_read (CprofFileHeader *header, const void *data, size_t size);

/* Returns the size of the smallest chunk that holds @payload_size bytes. */
static inline size_t
cprof_chunk_size_for (size_t payload_size)
{
  return (sizeof (CprofChunkHeader) + payload_size + CPROF_CHUNK_ALIGN - 1)
         & ~(size_t) (CPROF_CHUNK_ALIGN - 1);
}

static inline uint8_t *
cprof_chunk_payload (const CprofChunkHeader *chunk)
{
  return (uint8_t *) (chunk + 1);
}

/* Sets the check and then the magic, once the fixed fields are filled. */
void cprof_chunk_publish (CprofChunkHeader *chunk);
/* Marks a chunk, whose payload follows it in memory, as final. */
void cprof_chunk_seal (CprofChunkHeader *chunk, int64_t end_ns);
/* Whether @chunk is a chunk's header, with lengths that agree. The file may still be too short. */
bool cprof_chunk_is_valid (const CprofChunkHeader *chunk);
/* False if @chunk is sealed and the chunk->used bytes at @payload are not what was written. */
bool cprof_chunk_is_intact (const CprofChunkHeader *chunk, const void *payload);

#pragma GCC visibility pop
