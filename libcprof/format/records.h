/* The records that fill a chunk's payload, as the encoder takes them and the decoder gives them. */
#pragma once

#include "format/event-kinds.h"
#include "format/layout.h"

#include <string.h>

/* Beside each kind are the fields of CprofRecord that it has. The first eight have the shortest
 * tags. In a timed record, thread 0 stands for the chunk's own. */
typedef enum
{
  /* time_ns site: an edge that fits no short form. */
  CPROF_RECORD_BEGIN = 0,
  /* time_ns flags: likewise, or one with a CPROF_ENDING flag. */
  CPROF_RECORD_END = 1,
  /* time_ns stack thread weight event flags real */
  CPROF_RECORD_SAMPLE = 2,
  /* time_ns length_ns thread flags: time off the CPU, from time_ns on. */
  CPROF_RECORD_WAIT = 3,
  /* id frame parent: a definition; @parent, the stack of the callers, is lower than @id. */
  CPROF_RECORD_STACK = 4,
  /* time_ns site type real value thread: plots have @real, snapshots have @value. */
  CPROF_RECORD_POINT = 5,
  /* time_ns site flags value: a section that need not nest. An end closes the latest open begin
   * with the same site in the same thread or, with CPROF_SPAN_ASYNC, with the same site name and
   * @value in the same process. */
  CPROF_RECORD_SPAN_BEGIN = 6,
  CPROF_RECORD_SPAN_END = 7,
  /* time_ns length_ns site thread flags value color text: both halves at once. */
  CPROF_RECORD_SPAN = 8,
  /* text color: adds to the innermost open section. */
  CPROF_RECORD_NOTE = 9,
  /* type time_ns thread address stack value site flags length_ns object other_thread other_stack
   * real color text: an event of the CprofEventKind @type, with 0 in the fields that it lacks. */
  CPROF_RECORD_TYPED = 10,
  /* time_ns thread value text: allocations and frees, packed in @text as format/heap-run.h says.
   * @value is the sampling interval. */
  CPROF_RECORD_HEAP_RUN = 11,
  /* parent text: in an edition, defines its next stacks, each called by the one before. @text has
   * a varint with the frame of each. */
  CPROF_RECORD_STACK_RUN = 12,
  /* time_ns flags: the thread tried to end a section that it had not begun. */
  CPROF_RECORD_STRAY_END = 15,

  /* The rest, and stacks, go in name chunks. A process, thread or event may be defined again, and
   * the later record holds. */

  /* id name subsystem file line module address text: @module holds the code. With an @address, the
   * site is the function there, and @name is only a fallback. @text is the signature of the
   * function that @name is the bare name of. */
  CPROF_RECORD_SITE = 16,
  /* id pid flags since_ns birth name cwd real: @real is the cost of one section in nanoseconds. */
  CPROF_RECORD_PROCESS = 17,
  /* id process tid flags since_ns name */
  CPROF_RECORD_THREAD = 18,
  /* id file build_id: the build id is raw bytes. */
  CPROF_RECORD_MODULE = 19,
  /* id module address flags: the address is as in the module's ELF symbol table, and inside the
   * call instruction for a caller. Without a module it is the address at run time, or 0. */
  CPROF_RECORD_FRAME = 20,
  /* frame level n_levels name_string file_string line function_line flags: one link of a frame's
   * inline chain. Level 0 is the real function; the links follow each other in order. */
  CPROF_RECORD_SYMBOL = 21,
  /* id text */
  CPROF_RECORD_STRING = 22,
  /* id name unit n_lost unsampled_ns */
  CPROF_RECORD_EVENT = 23,
  /* name text: a key, which may repeat, and its value. The key "title" is the trace's title. */
  CPROF_RECORD_PROPERTY = 24,
  /* name text: replaces the warning on the key @name, or withdraws it if there is no text. */
  CPROF_RECORD_WARNING = 25,
  /* type value: the total so far for a CprofDropCause. The largest holds, the header's included. */
  CPROF_RECORD_DROPPED = 26,
  /* flags: CprofFileState bits, to be joined with the header's. */
  CPROF_RECORD_STATE = 27,
  /* thread since_ns length_ns value preempted_ns: the stretch for which a sampler watched a thread,
   * and the CPU time that the thread used in it. A later record for the thread replaces it. */
  CPROF_RECORD_LIFE = 28,
  /* value: adds to the CPU time that sampling is thought to have cost the program. */
  CPROF_RECORD_OVERHEAD = 29,
  /* process pid since_ns length_ns value weight text: as CPROF_RECORD_LIFE, for a process. @pid is
   * its parent's, @weight its peak resident bytes, and @text its command line with a NUL after
   * each word. Without @text, the earlier command line holds. */
  CPROF_RECORD_PROCESS_LIFE = 30,
  /* file flags text: the text of the source file that sites call @file. */
  CPROF_RECORD_SOURCE = 31,

  CPROF_N_RECORD_KINDS
} CprofRecordKind;

enum
{
  /* Ends and spans. */
  CPROF_ENDING_CUT = 1 << 0,        /* a time range cut off its start or its end */
  CPROF_ENDING_UNFINISHED = 1 << 1, /* it never ended: the time is the last at which it was open */
  CPROF_SPAN_ASYNC = 1 << 2,
  CPROF_SPAN_RECURSIVE = 1 << 3, /* in CPROF_RECORD_SPAN only */

  CPROF_SAMPLE_UNTIMED = 1 << 0, /* time_ns means nothing */
  CPROF_SAMPLE_REAL = 1 << 1,    /* the weight is in @real */

  CPROF_STRAY_SCOPE = 1 << 0, /* the end of a scope, not CPROF_END() */

  CPROF_WAS_PREEMPTED = 1 << 0,

  CPROF_BLOCKED_ESTIMATED = 1 << 0, /* right on average, but maybe not of this very stretch */
  CPROF_BLOCKED_ON_MUTEX = 1 << 1,
  CPROF_BLOCKED_ON_THREAD = 1 << 2, /* for it to end */
  CPROF_BLOCKED_DEADLOCK = 1 << 3,  /* the other thread waits for this one, maybe through more */
  CPROF_BLOCKED_ONGOING =
      1 << 4, /* in a file only: the wait so far; @value is its samples' event */
  CPROF_BLOCKED_CONTINUED =
      1 << 5, /* more of the call before it, which was shown while it went on */

  CPROF_ALLOC_MAPPED = 1 << 0,    /* by mmap(), and no part of the heap */
  CPROF_ALLOC_CONTINUED = 1 << 1, /* no call: what is left of the block that was freed last */
  CPROF_FREE_TEMPORARY = 1 << 0,  /* by its own thread, which allocated nothing in between */
  CPROF_HEAP_END_EXEC = 1 << 0,
  CPROF_HEAP_END_CUT = 1 << 1,  /* the program ran on unwatched, so its blocks are no leaks */
  CPROF_HEAP_END_LOST = 1 << 2, /* records were lost, so some of its blocks may have been freed */

  CPROF_CONTENTION_IDLE = 1 << 0,      /* it waits for news, not for a lock */
  CPROF_CONTENTION_CONTINUED = 1 << 1, /* the same wait as before, behind another holder */

  CPROF_WAKE_START = 1 << 0, /* the other thread started this one */
  CPROF_WAKE_EXIT = 1 << 1,  /* the other thread ended */

  /* Processes and threads: a sampler saw it from outside, so it may define itself as well. */
  CPROF_TASK_OBSERVED = 1 << 0,

  CPROF_FRAME_KERNEL = 1 << 0,
  CPROF_FRAME_TRUNCATED = 1 << 1, /* the root of a cut stack */

  CPROF_SYMBOL_INLINED = 1 << 0,    /* implied above level 0 */
  CPROF_SYMBOL_UNNAMED = 1 << 1,    /* the name only spells out the address */
  CPROF_SYMBOL_ARTIFICIAL = 1 << 2, /* the compiler wrote the function */

  CPROF_SOURCE_MAY_DIFFER = 1 << 0, /* from the text that was compiled */

  /* A colour is this bit and 0xRRGGBB, or 0 for none. */
  CPROF_COLOR_SET = 1 << 24,
};

/* The kinds of event that a CPROF_RECORD_POINT holds. */
typedef enum
{
  CPROF_POINT_TYPE_SNAPSHOT = CPROF_EVENT_SNAPSHOT,
  CPROF_POINT_TYPE_RESIDENT = CPROF_EVENT_SNAPSHOT_RESIDENT,
  CPROF_POINT_TYPE_HEAP = CPROF_EVENT_SNAPSHOT_HEAP,
  CPROF_POINT_TYPE_PLOT = CPROF_EVENT_PLOT,
  CPROF_POINT_TYPE_PLOT_BYTES = CPROF_EVENT_PLOT_BYTES,
  CPROF_POINT_TYPE_MARK = CPROF_EVENT_MARK,
  CPROF_POINT_TYPE_FRAME = CPROF_EVENT_FRAME,
} CprofPointType;

/* Any bytes, with no NUL at the end. @data is NULL where there is none. */
typedef struct
{
  const char *data;
  size_t length;
} CprofBytes;

static inline CprofBytes
cprof_bytes (const char *text)
{
  return (CprofBytes){ text, text != NULL ? strlen (text) : 0 };
}

/* Only the fields of its kind are encoded, and the decoder leaves the others as they were. */
typedef struct
{
  uint32_t kind;
  uint32_t flags;
  uint32_t type;
  uint32_t color;
  uint32_t id;
  uint32_t site;
  union
  {
    uint32_t process;
    uint32_t other_thread;
  };
  uint32_t thread;
  uint32_t module;
  union
  {
    uint32_t frame;
    uint32_t object;
  };
  uint32_t stack;
  union
  {
    uint32_t parent;
    uint32_t other_stack;
  };
  uint32_t event;
  uint32_t level;
  uint32_t n_levels;
  uint32_t name_string;
  uint32_t file_string;
  uint32_t line;
  uint32_t function_line;
  int64_t time_ns;
  uint64_t length_ns;
  uint64_t weight;
  uint64_t value;
  uint64_t address;
  uint64_t since_ns; /* the earliest time at which the pid or tid is known to mean this task */
  uint64_t birth;    /* the start time in /proc/PID/stat, or 0 */
  double real;
  /* These four may be CPROF_FORMAT_UNKNOWN. */
  int64_t pid;
  int64_t tid;
  int64_t n_lost;
  union
  {
    int64_t unsampled_ns;
    int64_t preempted_ns;
  };
  CprofBytes name;
  CprofBytes text;
  CprofBytes file;
  union
  {
    CprofBytes subsystem;
    CprofBytes cwd;
    CprofBytes build_id;
    CprofBytes unit;
  };
} CprofRecord;

/* Returns the CprofIdSpace of the definitions of @kind, or -1. */
static inline int
cprof_record_id_space (uint32_t kind)
{
  /* Each entry is the id space plus 1, so that 0 means a kind with no id. */
  static const uint8_t spaces[CPROF_N_RECORD_KINDS] = {
    [CPROF_RECORD_SITE] = CPROF_ID_SITE + 1,     [CPROF_RECORD_PROCESS] = CPROF_ID_PROCESS + 1,
    [CPROF_RECORD_THREAD] = CPROF_ID_THREAD + 1, [CPROF_RECORD_MODULE] = CPROF_ID_MODULE + 1,
    [CPROF_RECORD_FRAME] = CPROF_ID_FRAME + 1,   [CPROF_RECORD_STACK] = CPROF_ID_STACK + 1,
    [CPROF_RECORD_EVENT] = CPROF_ID_EVENT + 1,   [CPROF_RECORD_STRING] = CPROF_ID_STRING + 1,
  };

  return spaces[kind] - 1;
}

/* What records are stored as differences from. It starts each chunk as { base_ns }. */
typedef struct
{
  int64_t time_ns;
  uint64_t weight;
  uint32_t event;
} CprofCodecState;

/* A section that is open at the start of a chunk. */
typedef struct
{
  int64_t begin_ns;
  uint32_t site;
} CprofOpenSection;

/* A packed form of edge: a tag in the low bits of its first byte, then the site, then the step in
 * time. Page faults are much of what a short section costs, so those get the fewest bytes. */
typedef struct
{
  uint8_t size;
  uint8_t tag;
  uint8_t tag_bits;
  uint8_t site_bits;
  uint8_t step_bits;
} CprofEdgeForm;

/* clang-format off */
#define CPROF_TINY_END    ((CprofEdgeForm){ 1, 0x00, 2,  0,  6 })
#define CPROF_SHORT_END   ((CprofEdgeForm){ 2, 0x02, 2,  0, 14 })
#define CPROF_WIDE_END    ((CprofEdgeForm){ 4, 0x07, 5,  0, 27 })
#define CPROF_TINY_BEGIN  ((CprofEdgeForm){ 2, 0x01, 2,  8,  6 })
#define CPROF_SHORT_BEGIN ((CprofEdgeForm){ 3, 0x03, 3, 11, 10 })
#define CPROF_WIDE_BEGIN  ((CprofEdgeForm){ CPROF_WIDE_BEGIN_SIZE, 0x17, 5, 15, 20 })
/* clang-format on */
/* No packed edge is longer. */
#define CPROF_WIDE_BEGIN_SIZE 5

/* The low bits of any other record, whose kind follows in the same varint. */
#define CPROF_RECORD_TAG 0xf
