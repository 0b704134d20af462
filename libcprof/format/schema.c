/* The fields of each kind of record. A later release may only append to a list. */
#include "format/schema.h"

_Static_assert(sizeof (CprofRecord) <= 256, "a field's offset is one byte");

/* clang-format off */
#define FIELD(coding, name) { CPROF_FIELD_##coding, offsetof (CprofRecord, name) }
#define U32(name) FIELD (U32, name)
#define U64(name) FIELD (U64, name)
#define OPTIONAL(name) FIELD (OPTIONAL, name)
#define BYTES(name) FIELD (BYTES, name)
#define REAL FIELD (REAL, real)
#define TIME FIELD (TIME, time_ns)

const CprofField cprof_record_fields[CPROF_N_RECORD_KINDS][CPROF_MAX_FIELDS + 1] = {
  [CPROF_RECORD_BEGIN] =      { TIME, U32 (site) },
  [CPROF_RECORD_END] =        { TIME, U32 (flags) },
  [CPROF_RECORD_SAMPLE] =     { TIME, U32 (stack), U32 (thread), FIELD (WEIGHT, weight),
                                FIELD (EVENT, event), U32 (flags), REAL },
  [CPROF_RECORD_WAIT] =       { TIME, U64 (length_ns), U32 (thread), U32 (flags) },
  [CPROF_RECORD_STACK] =      { U32 (id), U32 (frame), U32 (parent) },
  [CPROF_RECORD_POINT] =      { TIME, U32 (site), U32 (type), REAL, U64 (value), U32 (thread) },
  [CPROF_RECORD_SPAN_BEGIN] = { TIME, U32 (site), U32 (flags), U64 (value) },
  [CPROF_RECORD_SPAN_END] =   { TIME, U32 (site), U32 (flags), U64 (value) },
  [CPROF_RECORD_SPAN] =       { TIME, U64 (length_ns), U32 (site), U32 (thread), U32 (flags),
                                U64 (value), U32 (color), BYTES (text) },
  [CPROF_RECORD_NOTE] =       { BYTES (text), U32 (color) },
  [CPROF_RECORD_TYPED] =      { U32 (type), FIELD (OFFSET, time_ns), U32 (thread), U64 (address),
                                U32 (stack), U64 (value), U32 (site), U32 (flags), U64 (length_ns),
                                U32 (object), U32 (other_thread), U32 (other_stack), REAL,
                                U32 (color), BYTES (text) },
  [CPROF_RECORD_HEAP_RUN] =   { FIELD (OFFSET, time_ns), U32 (thread), U64 (value), BYTES (text) },
  [CPROF_RECORD_STRAY_END] =  { FIELD (OFFSET, time_ns), U32 (flags) },
  [CPROF_RECORD_STACK_RUN] =  { U32 (parent), BYTES (text) },
  [CPROF_RECORD_SITE] =       { U32 (id), BYTES (name), BYTES (subsystem), BYTES (file), U32 (line),
                                U32 (module), U64 (address), BYTES (text) },
  [CPROF_RECORD_PROCESS] =    { U32 (id), OPTIONAL (pid), U32 (flags), U64 (since_ns), U64 (birth),
                                BYTES (name), BYTES (cwd), REAL },
  [CPROF_RECORD_THREAD] =     { U32 (id), U32 (process), OPTIONAL (tid), U32 (flags),
                                U64 (since_ns), BYTES (name) },
  [CPROF_RECORD_MODULE] =     { U32 (id), BYTES (file), BYTES (build_id) },
  [CPROF_RECORD_FRAME] =      { U32 (id), U32 (module), U64 (address), U32 (flags) },
  [CPROF_RECORD_SYMBOL] =     { U32 (frame), U32 (level), U32 (n_levels), U32 (name_string),
                                U32 (file_string), U32 (line), U32 (function_line), U32 (flags) },
  [CPROF_RECORD_STRING] =     { U32 (id), BYTES (text) },
  [CPROF_RECORD_EVENT] =      { U32 (id), BYTES (name), BYTES (unit), OPTIONAL (n_lost),
                                OPTIONAL (unsampled_ns) },
  [CPROF_RECORD_PROPERTY] =   { BYTES (name), BYTES (text) },
  [CPROF_RECORD_WARNING] =    { BYTES (name), BYTES (text) },
  [CPROF_RECORD_DROPPED] =    { U32 (type), U64 (value) },
  [CPROF_RECORD_STATE] =      { U32 (flags) },
  [CPROF_RECORD_LIFE] =       { U32 (thread), U64 (since_ns), U64 (length_ns), U64 (value),
                                OPTIONAL (preempted_ns) },
  [CPROF_RECORD_OVERHEAD] =   { U64 (value) },
  [CPROF_RECORD_PROCESS_LIFE] = { U32 (process), OPTIONAL (pid), U64 (since_ns), U64 (length_ns),
                                  U64 (value), U64 (weight), BYTES (text) },
  [CPROF_RECORD_SOURCE] =     { BYTES (file), U32 (flags), BYTES (text) },
};
/* clang-format on */
