/* The records that a sampler sends, as perf_event_open(2) lays them out for CPROF_SAMPLE_TYPE. The
 * kernel and the preloaded timers both write them. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#define CPROF_SAMPLE_TYPE                                                                          \
  (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN                 \
   | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

#define CPROF_COMM_SIZE 16

/* Follows the header of a sample, and ends every other record. */
typedef struct
{
  uint32_t pid;
  uint32_t tid;
  uint64_t time_ns;
} CprofPerfOrigin;

/* After it come the kernel's addresses; the ABI and, unless that is none, the registers; the room
 * for the stack and, unless that is 0, the stack and how much of the room it fills. */
typedef struct
{
  struct perf_event_header header;
  CprofPerfOrigin origin;
  uint64_t period;
  uint64_t n_kernel_addresses;
} CprofPerfSample;

/* After it comes the path, padded with NULs. */
typedef struct
{
  struct perf_event_header header;
  uint32_t pid;
  uint32_t tid;
  uint64_t start;
  uint64_t size;
  uint64_t offset;
  union
  {
    struct
    {
      uint64_t device;
      uint64_t inode;
      uint64_t generation;
    };
    struct
    {
      uint8_t build_id_size;
      uint8_t padding[3];
      uint8_t build_id[20];
    };
  };
  uint32_t protection;
  uint32_t flags;
} CprofPerfMapping;

/* After it comes the name, padded with NULs. */
typedef struct
{
  struct perf_event_header header;
  uint32_t pid;
  uint32_t tid;
} CprofPerfComm;

/* A fork or an exit. */
typedef struct
{
  struct perf_event_header header;
  uint32_t pid;
  uint32_t parent_pid;
  uint32_t tid;
  uint32_t parent_tid;
  uint64_t time_ns;
} CprofPerfTask;

typedef struct
{
  struct perf_event_header header;
  uint64_t id;
  uint64_t n_lost;
} CprofPerfLost;

/* The preloaded library's own records, numbered clear of the kernel's. */
#define CPROF_PERF_RECORD_LOCK_STACK 61
#define CPROF_PERF_RECORD_COMMAND 62
#define CPROF_PERF_RECORD_STATUS 63
/* A longer command line is cut. */
#define CPROF_MAX_COMMAND_BYTES 16384

/* After it comes the process's cmdline or its status, from /proc. */
typedef struct
{
  struct perf_event_header header;
  uint64_t text_length;
  uint64_t thread_cpu_ns;
  uint64_t process_cpu_ns;
} CprofPerfProcess;

/* Where in a record of this type and size its origin lies. */
static inline uint64_t
cprof_perf_origin_offset (const struct perf_event_header *header)
{
  return header->type == PERF_RECORD_SAMPLE ? sizeof *header
                                            : header->size - sizeof (CprofPerfOrigin);
}
