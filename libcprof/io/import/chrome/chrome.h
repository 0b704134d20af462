/* The importer of trace-event JSON, whose events may come in any order. file.c walks the document;
 * events.c, labels.c and samples.c turn each event into a small record; at the end pair.c, nest.c
 * and async.c sort, pair and push them. */
#pragma once

#include "events/flows.h"
#include "io/import/json-cursor.h"

/* The members of an event, a sample or a stack frame. */
typedef enum
{
  CPROF_CHROME_PH,
  CPROF_CHROME_TS,
  CPROF_CHROME_DUR,
  CPROF_CHROME_TDUR,
  CPROF_CHROME_PID,
  CPROF_CHROME_TID,
  CPROF_CHROME_NAME,
  CPROF_CHROME_CAT,
  CPROF_CHROME_ARGS,
  CPROF_CHROME_ID,
  CPROF_CHROME_ID2,
  CPROF_CHROME_SCOPE,
  CPROF_CHROME_SF,
  CPROF_CHROME_STACK,
  CPROF_CHROME_WEIGHT,
  CPROF_CHROME_BIND_ID,
  CPROF_CHROME_FLOW_IN,
  CPROF_CHROME_FLOW_OUT,
  CPROF_CHROME_OTHER,
  CPROF_CHROME_N_FIELDS,
} CprofChromeField;

typedef struct
{
  uint32_t present; /* a bit for each field; the others hold rubbish */
  CprofJsonValue fields[CPROF_CHROME_N_FIELDS];
  CprofInputPosition place;
  const char *start;
} CprofChromeEvent;

/* A label is the number of a site or, on an end event, of a name. With this bit set it is instead
 * the index of a CprofChromeNote, which holds that number. */
#define CPROF_CHROME_NOTED (1u << 31)
/* The name of an end that has none, and so closes whatever is innermost. */
#define CPROF_CHROME_ANY_NAME (CPROF_CHROME_NOTED - 1)

typedef struct
{
  uint32_t number;
  uint32_t rgb;
  char text[];
} CprofChromeNote;

/* An event's order is its position among the file's events. */
#define CPROF_CHROME_MAX_ORDER (UINT32_MAX / 2 - 1)
#define CPROF_CHROME_NO_END (UINT32_MAX / 2)
#define CPROF_CHROME_UNFINISHED INT64_MAX

typedef struct
{
  int64_t time_ns;
  uint32_t label;
  uint32_t order : 31; /* of a paired begin: the index of its end, or CPROF_CHROME_NO_END */
  uint32_t is_end : 1;
} CprofChromeEdge;

typedef struct
{
  int64_t start_ns;
  int64_t end_ns; /* or CPROF_CHROME_UNFINISHED */
  uint32_t label;
  uint32_t order : 31;
  uint32_t is_unfinished : 1; /* though it has an end */
} CprofChromeSlice;

typedef struct
{
  CprofChromeEdge edge;
  uint64_t id;
  uint32_t thread;
  uint32_t scope : 30; /* ids pair only within one */
  uint32_t is_local : 1;
  uint32_t is_unfinished : 1;
} CprofChromeAsync;

typedef struct
{
  CPROF_LIST (CprofChromeEdge) edges;
  CPROF_LIST (CprofChromeSlice) slices;
  CPROF_LIST (CprofPoint) points;
} CprofChromeThread;

/* Maps events to lines: from event @order on, each is @step lines below the one before. */
typedef struct
{
  uint64_t line;
  uint32_t order;
  uint32_t step;
} CprofChromeLines;

typedef struct
{
  uint32_t name;
  const char *subsystem;
  const char *file;
  uint32_t line;
} CprofChromeSite;

/* A thread, by the text of its two ids. */
typedef struct
{
  uint64_t pid;
  uint64_t tid;
  uint32_t number;
} CprofChromeRecent;

/* A "thread_name" event that has a time. */
typedef struct
{
  CprofImportId pid;
  CprofImportId tid;
  int64_t time_ns;
  const char *name;
  uint32_t order;
  uint32_t thread; /* found once the file is read */
} CprofChromeNaming;

/* An async begin and its end, as indexes of CprofChrome.asyncs. */
typedef struct
{
  uint32_t begin;        /* CPROF_NONE once it has become a slice */
  uint32_t end;          /* or CPROF_NONE */
  gboolean is_nested;    /* inside another of its id and process */
  gboolean is_recursive; /* inside a finished one of its site too */
} CprofChromePair;

typedef struct CprofChromeSamples CprofChromeSamples;

typedef struct
{
  CprofImporter *importer;
  GString *scratch;
  GString *text;

  uint32_t n_events;
  uint64_t n_records;
  CPROF_LIST (CprofChromeLines) lines;
  CPROF_LIST (CprofChromeThread) threads; /* by number in the catalog */
  CprofChromeRecent recent[256];
  CPROF_LIST (CprofChromeAsync) asyncs;
  CPROF_LIST (CprofChromePair) pairs;
  CPROF_LIST (CprofChromeNaming) namings;
  CPROF_LIST (CprofFlowEnd) flows;
  gboolean is_own; /* cprof wrote it */
  GHashTable *given_names;
  CprofChromeSamples *samples;

  CPROF_LIST (CprofChromeSite) sites; /* by number in the catalog */
  const CprofName *last_category;
  GString *notes;
  uint64_t n_without_args;
  uint64_t first_without_args;

  uint64_t n_left_out[128]; /* by phase */
  CprofInputPosition first_left_out;
} CprofChrome;

/* Returns a field of @event, which is absent if it has none. */
static inline const CprofJsonValue *
cprof_chrome_field (const CprofChromeEvent *event, CprofChromeField field)
{
  static const CprofJsonValue absent = { { "", 0 }, CPROF_JSON_ABSENT };

  return event->present & (1u << field) ? &event->fields[field] : &absent;
}

static inline const CprofChromeNote *
cprof_chrome_note (const CprofChrome *self, uint32_t label)
{
  if (!(label & CPROF_CHROME_NOTED))
    return NULL;
  return (const void *) (self->notes->str + (size_t) (label & ~CPROF_CHROME_NOTED) * 4);
}

/* Returns the site or the name that @label stands for. */
static inline uint32_t
cprof_chrome_number (const CprofChrome *self, uint32_t label)
{
  return label & CPROF_CHROME_NOTED ? cprof_chrome_note (self, label)->number : label;
}

static inline uint32_t
cprof_chrome_edge_name (const CprofChrome *self, const CprofChromeEdge *edge)
{
  uint32_t number = cprof_chrome_number (self, edge->label);

  return edge->is_end ? number : self->sites.items[number].name;
}

/* parse.c */
/* Reads the object at the cursor, if the window holds it. */
gboolean cprof_chrome_parse_event (CprofJsonCursor *json, CprofChromeEvent *event);

/* events.c */
void cprof_chrome_add_event (CprofChrome *self, const CprofChromeEvent *event);
/* Reads a time in microseconds, or counts @event as skipped. */
gboolean cprof_chrome_time (CprofChrome *self, const CprofChromeEvent *event, int64_t *time_ns);
uint32_t cprof_chrome_thread (CprofChrome *self, const CprofChromeEvent *event);
/* Adds a thread that no event names. It may move self->threads. */
uint32_t cprof_chrome_add_thread (CprofChrome *self, uint32_t process, int64_t tid,
                                  const char *name);
/* The "id" or "id2" of @event, as a number. */
uint64_t cprof_chrome_id (const CprofChromeEvent *event, gboolean *is_local);
void cprof_chrome_leave_out (CprofChrome *self, const CprofChromeEvent *event, char phase);
/* Counts the end that was event @order as skipped. */
void cprof_chrome_skip_end (CprofChrome *self, uint32_t order);
/* Applies the names of metadata events, and warns of the kinds left out. */
void cprof_chrome_finish_events (CprofChrome *self);

/* labels.c */
/* Returns NULL for a value that is absent, null or empty. */
CprofName *cprof_chrome_name (CprofChrome *self, const CprofJsonValue *value);
uint32_t cprof_chrome_site (CprofChrome *self, CprofName *name, const CprofName *subsystem,
                            const CprofName *file, uint32_t line);
/* @is_unfinished is set if the arguments say so. */
uint32_t cprof_chrome_label (CprofChrome *self, const CprofChromeEvent *event, gboolean is_end,
                             gboolean *is_unfinished);
/* Returns a label with the site of a begin, and the notes of both it and its end. */
uint32_t cprof_chrome_join_labels (CprofChrome *self, uint32_t begin_label, uint32_t end_label);
/* Joins the notes of a section's two labels. The text lasts until the next call. */
CprofNote cprof_chrome_join_notes (CprofChrome *self, uint32_t begin_label, uint32_t end_label);

/* samples.c */
CprofChromeSamples *cprof_chrome_samples_new (void);
void cprof_chrome_samples_free (CprofChromeSamples *samples);
void cprof_chrome_add_sample (CprofChrome *self, const CprofChromeEvent *event);
void cprof_chrome_add_profile (CprofChrome *self, const CprofChromeEvent *event);
/* @whole is an object as in a .cpuprofile file, and @event gives its thread and place. */
void cprof_chrome_add_whole_profile (CprofChrome *self, const CprofChromeEvent *event,
                                     const CprofJsonValue *whole);
void cprof_chrome_add_frame (CprofChrome *self, const CprofJsonValue *id,
                             const CprofJsonValue *frame);
void cprof_chrome_push_samples (CprofChrome *self);

/* flows.c */
void cprof_chrome_add_flow (CprofChrome *self, const CprofChromeEvent *event, char phase,
                            int64_t time_ns);
/* Adds the flows of a slice with a "bind_id", at its start. */
void cprof_chrome_add_bound_flows (CprofChrome *self, const CprofChromeEvent *event,
                                   int64_t time_ns);
void cprof_chrome_push_flows (CprofChrome *self);

/* pair.c */
gboolean cprof_chrome_edge_precedes (const void *a, const void *b);
/* @by_name is scratch space with an entry for each name. It is all zero before and after. */
void cprof_chrome_pair (CprofChrome *chrome, CprofChromeThread *thread, uint32_t *by_name);

/* nest.c */
gboolean cprof_chrome_slice_precedes (const void *a, const void *b);
void cprof_chrome_push_sections (CprofChrome *chrome);

/* async.c */
/* Fills chrome->pairs, in the order in which they end. */
void cprof_chrome_pair_asyncs (CprofChrome *chrome);
void cprof_chrome_push_asyncs (CprofChrome *chrome);

/* async-stacks.c */
/* Turns the pairs that form a thread's call stack into sections. */
void cprof_chrome_find_async_stacks (CprofChrome *chrome);

/* reused-ids.c */
/* Gives each thread that used an id its own events and name. */
void cprof_chrome_split_threads (CprofChrome *chrome);
