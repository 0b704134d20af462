/* The importer of Perfetto's protobuf.
 *
 * It reads the file twice. The survey learns the tracks, the clocks, the first and last time, and
 * which lanes of events are in time order. The second pass pushes those lanes straight to the sink,
 * and holds and sorts only the others. */
#pragma once

#include "io/import/importer.h"
#include "io/import/protobuf-reader.h"
#include "symbols/names.h"
#include "util/perfetto-schema.h"

/* Events that the sink needs in time order. */
typedef struct
{
  int64_t last_ns;
  gboolean is_used;
  gboolean is_shuffled;
} CprofPftraceLane;

/* What a track's events become. */
typedef enum
{
  CPROF_PFTRACE_IGNORED,
  CPROF_PFTRACE_SECTIONS,
  CPROF_PFTRACE_ASYNCS,
  CPROF_PFTRACE_PLOT,
  /* Only in cprof's own export. */
  CPROF_PFTRACE_OVERLAPS,
  CPROF_PFTRACE_WAITS,
  CPROF_PFTRACE_FRAMES,
  CPROF_PFTRACE_SNAPSHOTS,
} CprofPftraceRole;

typedef struct CprofPftraceOpen CprofPftraceOpen;

typedef struct CprofPftraceTrack
{
  uint64_t uuid;
  struct CprofPftraceTrack *parent;
  const char *name;        /* the catalog's, like every string here; or NULL */
  const char *thread_name; /* these three if it is a thread's; the first id if a process's */
  int64_t pid;
  int64_t tid;

  /* In cprof's own export. */
  gboolean holds_sections; /* for its parent */
  CprofThread *life;       /* only the times are set; or NULL */

  /* Of a counter. */
  gboolean is_bytes;
  gboolean is_incremental;
  gboolean is_built_in;      /* a thread's CPU time or instructions, which every event repeats */
  gboolean echoes_snapshots; /* the instants that follow its values hold them too */
  double multiplier;
  double total;
  uint64_t total_generation; /* of the sequence that added it up */

  /* What the survey saw. */
  CprofPftraceLane edges;
  CprofPftraceLane marks;
  gboolean has_values;
  gboolean has_flows;

  /* Set after the survey. */
  CprofPftraceRole role;
  uint32_t thread;
  uint32_t plot_site;

  uint32_t depth;
  CPROF_LIST (CprofPftraceOpen) open; /* unless its role is sections */
} CprofPftraceTrack;

/* A begin, an end, an instant or a counter's value. */
typedef struct
{
  int64_t time_ns;
  uint64_t order;
  uint64_t byte;
  CprofPftraceTrack *track;
  union
  {
    double value;
    uint64_t number; /* the id of a span, or the bytes of a snapshot */
  };
  CprofNote note;
  uint32_t site;
  uint8_t type;
  uint8_t flags; /* CPROF_ENDING bits and CPROF_SPAN_RECURSIVE */
  uint8_t snapshot_kind;
} CprofPftraceItem;

typedef struct
{
  int64_t time_ns;
  uint64_t id;
  uint32_t order;
  uint32_t thread;
  uint32_t site;
  gboolean is_last;
} CprofPftraceFlowStep;

/* An interned message, which is decoded when first used. */
typedef struct
{
  gboolean is_decoded;
  uint32_t number;
  const char *text;
  size_t length;
  char bytes[];
} CprofPftraceEntry;

/* What samples are of, and what each weighs. */
typedef struct
{
  const char *name; /* or NULL */
  const char *unit;
  double weight;
} CprofPftraceMeasure;

/* A clock of one sequence. */
typedef struct
{
  uint32_t id;
  uint32_t anchor; /* a clock of the whole trace, or 0 */
  gboolean is_incremental;
  uint64_t unit_ns;
  uint64_t now_ns;
  uint64_t to_anchor_ns;
} CprofPftraceClock;

#define CPROF_PFTRACE_N_TABLES 12

typedef struct
{
  uint64_t generation; /* new at each clearing; 0 while its state is missing */
  CprofMap tables[CPROF_PFTRACE_N_TABLES];
  CPROF_LIST (CprofPftraceClock) clocks;
  CprofPftraceTrack *thread; /* the last described */
  uint64_t reference_us;     /* what older writers count their steps from */

  /* The defaults. */
  uint32_t clock;
  CprofPftraceTrack *track;
  GArray *extra_tracks[2]; /* the uuids for whole numbers and for doubles; or NULL */
  CprofPftraceMeasure perf_measure;
  CprofPftraceMeasure stack_measure;
} CprofPftraceSequence;

typedef struct CprofPftraceOutput CprofPftraceOutput;

typedef struct
{
  CprofImporter *importer;
  CprofCatalog *catalog;
  gboolean is_surveying;
  gboolean has_events;
  gboolean is_own; /* cprof wrote it */

  /* The packet being read. */
  uint64_t byte;
  CprofPftraceSequence *sequence;
  gboolean is_damaged;

  CprofMap sequences;
  uint64_t n_generations;
  uint64_t n_lost_generations;
  CprofMap tracks;
  GPtrArray *track_list;
  CprofMap process_names; /* by pid */
  CprofMap thread_tracks; /* by tid: the first */
  /* Names from the process tree, by id, for what no descriptor names. */
  CprofMap listed_processes;
  CprofMap listed_threads;
  CprofPftraceTrack *last_counter;

  uint32_t trace_clock;    /* or 0 */
  CprofMap clocks;         /* those of the whole trace, by id */
  gboolean has_used_clock; /* a time was converted */
  gboolean has_late_clock; /* and a later snapshot may have changed it */
  gboolean are_clocks_known;

  CprofMap sites;        /* the last of each name, plus 1 */
  CprofMap sample_lanes; /* by a hash of the thread's id and the event */
  CprofNameCache demangled;
  GString *text;
  GArray *numbers[2]; /* scratch, of uint64_t */
  uint64_t n_unpacked_bytes;
  uint64_t n_note_bytes;
  GBytes *about; /* the event that holds the facts of the run */
  CprofPftraceOutput *output;
} CprofPftrace;

static inline gboolean
cprof_pftrace_next (CprofPftrace *self, CprofProtobufReader *reader, CprofProtobufField *field)
{
  if (cprof_protobuf_next (reader, field))
    return TRUE;
  self->is_damaged |= reader->is_damaged;
  return FALSE;
}

/* Runs a statement with @field, a CprofProtobufField, set to each field of @message. */
#define CPROF_PFTRACE_FOREACH(self, field, message)                                                \
  for (CprofProtobufReader field##_reader = cprof_protobuf_reader (message);                       \
       cprof_pftrace_next ((self), &field##_reader, &(field));)

static inline CprofSlice
cprof_pftrace_entry_bytes (const CprofPftraceEntry *entry)
{
  return (CprofSlice){ entry->bytes, entry->length };
}

/* Returns the catalog's copy, or NULL for no text. */
static inline const char *
cprof_pftrace_text (CprofPftrace *self, CprofSlice text)
{
  return text.length > 0 ? cprof_catalog_intern (self->catalog, text.start, (gssize) text.length)
                         : NULL;
}

static inline void
cprof_pftrace_keep (CprofMap *map, uint64_t key, const void *pointer)
{
  if (!cprof_map_set_pointer (map, key, (void *) pointer))
    g_error ("out of memory");
}

/* Counts something in the current packet as skipped, in the second pass only. */
static inline void
cprof_pftrace_skip (CprofPftrace *self, const char *noun, const char *cause)
{
  if (!self->is_surveying)
    cprof_importer_skip (self->importer, (CprofInputPosition){ self->byte }, noun, cause);
}

/* A uuid for a track that an older writer implies by two numbers. */
static inline uint64_t
cprof_pftrace_made_up_uuid (uint64_t first, uint64_t second)
{
  return (first + 1) * 0x9e3779b97f4a7c15u + second * 0xc2b2ae3d27d4eb4fu;
}

/* packets.c */
/* Reads the file from its start up to @stop_offset. */
void cprof_pftrace_read_packets (CprofPftrace *trace, uint64_t stop_offset);

/* sequences.c */
/* Makes the sequence @id the current one. Returns FALSE if it is new. */
gboolean cprof_pftrace_choose_sequence (CprofPftrace *self, uint64_t id);
void cprof_pftrace_clear_state (CprofPftrace *self);
/* Whether the current sequence has lost nothing since it was cleared. */
gboolean cprof_pftrace_has_state (const CprofPftrace *self);
/* Notes that any sequence may have lost packets. */
void cprof_pftrace_lose_states (CprofPftrace *self);
void cprof_pftrace_forget_sequences (CprofPftrace *self);
void cprof_pftrace_set_defaults (CprofPftrace *self, CprofSlice message);
void cprof_pftrace_add_interned (CprofPftrace *self, CprofSlice message);
/* These look in the table that is field @table of the interned data. They return NULL for an iid of
 * 0, and for one that is not defined, which they count. */
CprofPftraceEntry *cprof_pftrace_entry (CprofPftrace *self, unsigned table, uint64_t iid);
const char *cprof_pftrace_interned_text (CprofPftrace *self, unsigned table, uint64_t iid);
/* Returns the field @number of @message, or one of all zeros. Of several, the last. */
CprofProtobufField cprof_pftrace_field (CprofPftrace *self, CprofSlice message, unsigned number);
/* Sets @numbers to the values of the repeated field @number. */
void cprof_pftrace_numbers (CprofPftrace *self, CprofSlice message, unsigned number,
                            CprofWireType type, GArray *numbers);

/* clocks.c */
void cprof_pftrace_add_snapshot (CprofPftrace *self, CprofSlice message);
/* Returns the time on the trace's clock, or CPROF_UNKNOWN. A @clock of 0 is the usual one. It
 * advances an incremental clock, so call it once for a packet. */
int64_t cprof_pftrace_time (CprofPftrace *self, uint32_t clock, uint64_t timestamp);
/* Returns @time_ns on the Unix clock, or CPROF_UNKNOWN. */
int64_t cprof_pftrace_wall_time (CprofPftrace *self, int64_t time_ns);
void cprof_pftrace_forget_clocks (CprofPftrace *self);

/* tracks.c */
/* Returns the track @uuid, which is added if need be. */
CprofPftraceTrack *cprof_pftrace_track (CprofPftrace *self, uint64_t uuid);
void cprof_pftrace_describe_track (CprofPftrace *self, CprofSlice message);
/* These two take a descriptor that is not part of a track's. */
void cprof_pftrace_describe_process (CprofPftrace *self, CprofSlice message);
void cprof_pftrace_describe_thread (CprofPftrace *self, CprofSlice message);
/* Takes the names of processes and threads, which a trace of samples has nowhere else. */
void cprof_pftrace_add_process_tree (CprofPftrace *self, CprofSlice message);
/* Returns a thread's number in the catalog. Either id may be CPROF_UNKNOWN. */
uint32_t cprof_pftrace_thread (CprofPftrace *self, int64_t pid, int64_t tid);
/* Gives each track that has events its role and its thread. */
void cprof_pftrace_place_tracks (CprofPftrace *self);

/* events.c */
void cprof_pftrace_add_event (CprofPftrace *self, CprofSlice message, int64_t time_ns);

/* notes.c */
/* Sets the note of @item, and what else the annotations of @event say. The text is self->text. */
void cprof_pftrace_annotate (CprofPftrace *self, CprofSlice event, CprofPftraceItem *item);

/* own.c */
/* Keeps @event if it is the one that cprof ends its export with. */
void cprof_pftrace_notice_about (CprofPftrace *self, CprofSlice event);
/* Puts the facts of that event in the catalog. */
void cprof_pftrace_apply_about (CprofPftrace *self);
/* Adds what it says of the sampled events, once those are known. */
void cprof_pftrace_apply_unsampled (CprofPftrace *self);
/* Sets the life of a thread's track, unless its times are impossible. */
void cprof_pftrace_read_life (CprofPftrace *self, CprofSlice message, CprofPftraceTrack *track);
/* Returns the role of a track of cprof's export that is neither a thread's nor a counter. */
CprofPftraceRole cprof_pftrace_own_role (const CprofPftraceTrack *track);
/* Returns whether an annotation is one that cprof's export gives a meaning to. */
gboolean cprof_pftrace_take_own (CprofSlice name, const CprofProtobufField *value,
                                 CprofPftraceItem *item);

/* stacks.c */
/* These return CPROF_NONE for a stack that is missing or empty. */
uint32_t cprof_pftrace_interned_stack (CprofPftrace *self, uint64_t iid);
uint32_t cprof_pftrace_inline_stack (CprofPftrace *self, CprofSlice message);

/* samples.c */
CprofPftraceMeasure cprof_pftrace_perf_measure (CprofPftrace *self, CprofSlice defaults);
CprofPftraceMeasure cprof_pftrace_stack_measure (CprofPftrace *self, CprofSlice defaults);
void cprof_pftrace_add_perf_sample (CprofPftrace *self, CprofSlice message, int64_t time_ns);
void cprof_pftrace_add_stack_sample (CprofPftrace *self, CprofSlice message, int64_t time_ns);
void cprof_pftrace_add_streaming_profile (CprofPftrace *self, CprofSlice message);
/* Adds the call stack that an event on @track carries. */
void cprof_pftrace_add_event_stack (CprofPftrace *self, CprofSlice event,
                                    const CprofPftraceTrack *track, int64_t time_ns);

/* output.c */
CprofPftraceOutput *cprof_pftrace_output_new (CprofImporter *importer);
void cprof_pftrace_output_add (CprofPftraceOutput *self, const CprofPftraceItem *item);
/* The time is on the trace's clock. With no @lane, the sample is held. */
void cprof_pftrace_output_add_sample (CprofPftraceOutput *self, CprofEvent sample,
                                      const CprofPftraceLane *lane);
void cprof_pftrace_output_add_flow (CprofPftraceOutput *self, CprofPftraceFlowStep step);
/* Pushes what was held, ends what is open on @tracks, and frees @self. */
void cprof_pftrace_output_finish (CprofPftraceOutput *self, GPtrArray *tracks);

static inline void
cprof_pftrace_survey (CprofPftrace *self, CprofPftraceLane *lane, int64_t time_ns)
{
  lane->is_shuffled |= lane->is_used && time_ns < lane->last_ns;
  lane->is_used = TRUE;
  lane->last_ns = time_ns;
  cprof_importer_keep_time (self->importer, time_ns);
}
