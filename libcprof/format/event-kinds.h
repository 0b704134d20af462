/* The kinds of event: everything with a time, other than the begins and ends of nested sections.
 *
 * A row here is all that a kind needs to be read, written, filtered, merged, stored and replayed.
 */
#pragma once

#include <stdint.h>

/* The fields that a kind has beside its time and its thread, and how it is handled. The fields are
 * named as in CprofEvent. */
typedef enum
{
  CPROF_HAS_LENGTH = 1 << 0,
  CPROF_HAS_SITE = 1 << 1,
  CPROF_HAS_STACK = 1 << 2,
  CPROF_HAS_FLAGS = 1 << 3,
  CPROF_HAS_EVENT = 1 << 4, /* a sampled event */
  CPROF_HAS_VALUE = 1 << 5,
  CPROF_HAS_BYTES = 1 << 6,
  CPROF_HAS_ID = 1 << 7,
  CPROF_HAS_OBJECT = 1 << 8,
  CPROF_HAS_OTHER = 1 << 9, /* other_thread and other_stack */
  CPROF_HAS_NOTE = 1 << 10,

  /* A thread's events of this kind come in time order, and do not overlap. */
  CPROF_IN_ORDER = 1 << 16,
  /* Its flags say how it ended, so a time range that cuts it adds CPROF_ENDING_CUT. */
  CPROF_HAS_ENDING = 1 << 17,
  /* It concerns the whole process, so a choice of threads keeps it. */
  CPROF_FOR_ALL_THREADS = 1 << 18,

  CPROF_SPAN_TRAITS = CPROF_HAS_LENGTH | CPROF_HAS_SITE | CPROF_HAS_FLAGS | CPROF_HAS_ENDING
                      | CPROF_HAS_ID | CPROF_HAS_NOTE,
} CprofEventTraits;

/* Each row is a name, the `type` in a POINT or TYPED record, the kind of record, and the traits.
 * Files keep the number, so it never changes. A new kind takes the next one, and a TYPED record.
 * docs/format.md says what the fields of each kind mean. */
/* clang-format off */
#define CPROF_EVENT_KINDS(X)                                                                       \
  X (SNAPSHOT,           0, POINT,  CPROF_HAS_SITE | CPROF_HAS_BYTES)                              \
  X (SNAPSHOT_RESIDENT,  1, POINT,  CPROF_HAS_SITE | CPROF_HAS_BYTES)                              \
  X (SNAPSHOT_HEAP,      2, POINT,  CPROF_HAS_SITE | CPROF_HAS_BYTES)                              \
  X (PLOT,               3, POINT,  CPROF_HAS_SITE | CPROF_HAS_VALUE)                              \
  X (PLOT_BYTES,         4, POINT,  CPROF_HAS_SITE | CPROF_HAS_VALUE)                              \
  X (MARK,               5, POINT,  CPROF_HAS_SITE | CPROF_IN_ORDER)                               \
  X (FRAME,              6, POINT,  CPROF_HAS_SITE | CPROF_IN_ORDER)                               \
  X (NOTE,               7, NOTE,   CPROF_HAS_NOTE)                                                \
  X (OVERLAP,            8, SPAN,   CPROF_SPAN_TRAITS)                                             \
  X (ASYNC,              9, SPAN,   CPROF_SPAN_TRAITS)                                             \
  X (SAMPLE,            10, SAMPLE, CPROF_HAS_STACK | CPROF_HAS_EVENT | CPROF_HAS_VALUE)           \
  X (WAIT,              11, WAIT,   CPROF_HAS_LENGTH | CPROF_HAS_FLAGS | CPROF_IN_ORDER)           \
  X (ALLOC,             12, TYPED,  CPROF_HAS_ID | CPROF_HAS_BYTES | CPROF_HAS_STACK               \
                                    | CPROF_HAS_SITE | CPROF_HAS_FLAGS | CPROF_HAS_VALUE)          \
  X (FREE,              13, TYPED,  CPROF_HAS_ID | CPROF_HAS_FLAGS | CPROF_FOR_ALL_THREADS)        \
  X (BLOCKED_CALL,      14, TYPED,  CPROF_HAS_LENGTH | CPROF_HAS_SITE | CPROF_HAS_STACK            \
                                    | CPROF_HAS_OBJECT | CPROF_HAS_ID | CPROF_HAS_NOTE             \
                                    | CPROF_HAS_OTHER | CPROF_HAS_FLAGS)                           \
  X (CONTENTION,        15, TYPED,  CPROF_HAS_LENGTH | CPROF_HAS_SITE | CPROF_HAS_STACK            \
                                    | CPROF_HAS_OBJECT | CPROF_HAS_ID | CPROF_HAS_OTHER            \
                                    | CPROF_HAS_FLAGS)                                             \
  X (WAKE,              16, TYPED,  CPROF_HAS_LENGTH | CPROF_HAS_FLAGS | CPROF_HAS_OTHER)          \
  X (FLOW_OUT,          17, TYPED,  CPROF_HAS_ID | CPROF_HAS_SITE)                                 \
  X (FLOW_IN,           18, TYPED,  CPROF_HAS_ID | CPROF_HAS_SITE)                                 \
  X (HEAP_COUNT,        19, TYPED,  CPROF_HAS_ID | CPROF_HAS_BYTES | CPROF_HAS_VALUE)              \
  X (HEAP_END,          20, TYPED,  CPROF_HAS_FLAGS | CPROF_FOR_ALL_THREADS)
/* clang-format on */

#define CPROF_EVENT_KIND_CONSTANT(name, number, record, traits) CPROF_EVENT_##name = (number),
#define CPROF_EVENT_KIND_PLACE(name, number, record, traits) CPROF_EVENT_PLACE_OF_##name,
#define CPROF_EVENT_KIND_TRAITS(name, number, record, traits) [number] = (traits),

/* A sink that shows events switches on this with no default, so it cannot forget a kind. */
typedef enum
{
  CPROF_EVENT_KINDS (CPROF_EVENT_KIND_CONSTANT)
} CprofEventKind;

/* Counted apart, so that the count is no case of a switch. */
enum
{
  CPROF_EVENT_KINDS (CPROF_EVENT_KIND_PLACE) CPROF_N_EVENT_KINDS
};

/* Returns CprofEventTraits. */
static inline uint32_t
cprof_event_traits (CprofEventKind kind)
{
  static const uint32_t traits[CPROF_N_EVENT_KINDS] = { CPROF_EVENT_KINDS (
      CPROF_EVENT_KIND_TRAITS) };

  return traits[kind];
}
