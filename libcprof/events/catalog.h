/* The catalog: everything that a trace's events refer to by number, and the facts about the run.
 *
 * One thread, the reader's, fills it. Entries never move and are never removed, so any other thread
 * may look up a number that it got from a snapshot while the reader goes on. */
#pragma once

#include "events/stored-sources.h"
#include "util/numbers.h"

#include <glib.h>

typedef struct CprofCatalog CprofCatalog;
typedef struct CprofSiteCache CprofSiteCache;

typedef enum
{
  CPROF_SITE_INLINED = 1 << 0,
  CPROF_SITE_KERNEL = 1 << 1,
  CPROF_SITE_TRUNCATED = 1 << 2, /* the "[truncated]" root of a cut stack */
  CPROF_SITE_UNNAMED = 1 << 3,   /* no symbol: the name is "module+0xoffset" or "[unknown]" */
  CPROF_SITE_FRAME = 1 << 4,     /* a frame of a stack; otherwise a section, mark, plot or label */
  /* The catalog sets these two on frames, by name. */
  CPROF_SITE_ALLOCATOR = 1 << 5,
  CPROF_SITE_LOCK = 1 << 6,
  CPROF_SITE_ARTIFICIAL = 1 << 7, /* the compiler wrote it, as an implicit copy constructor */
} CprofSiteFlags;

/* A named place. What is unknown is NULL or 0. Strings are interned: compare them as pointers. */
typedef struct
{
  const char *name;
  const char *subsystem;
  const char *module; /* a path */
  const char *file;
  uint32_t line;
  uint32_t function_line; /* where a frame's function is declared */
  uint32_t flags;
  /* Set by the catalog: the first frame with the same module, name and file, or a section's own
   * number. */
  uint32_t function;
  /* For a section, the build of its module, and the address if it stands for a function. They do
   * not tell sites apart: the first are kept. A stack's are in CprofFrame. */
  const char *build_id;
  uint64_t address;
  /* Of a CPROF_FUNCTION section, whose name is the qualified function: what __func__ gives. JSON
   * and CSV have it as "name", and it may be typed in place of the name. */
  const char *bare_name;
} CprofSite;

static inline gboolean
cprof_site_is_function (const CprofSite *site)
{
  return (site->flags & CPROF_SITE_FRAME) || site->address != 0 || site->bare_name != NULL;
}

/* A call stack: its innermost site, and the stack of the callers, whose number is lower. */
typedef struct
{
  uint32_t parent; /* CPROF_NONE at the root */
  uint32_t site;
  uint32_t depth; /* 0 at the root */
  uint32_t frame; /* for cprof_catalog_frame() */
} CprofStack;

/* One frame as the unwinder saw it: an address, which one site names, or several if calls were
 * inlined there. Its module is that of its sites.
 *
 * A line has many addresses, so interned stacks have none. A stack with addresses is a second entry
 * with the same parent, site and depth, and code that only wants names cannot tell the two apart.
 */
typedef struct
{
  uint64_t address;     /* as in the module's symbol table; in a caller, inside the call */
  const char *build_id; /* in hexadecimal, interned; or NULL */
  uint32_t caller;      /* the stack outside this frame, with its addresses; or CPROF_NONE */
  uint32_t interned;    /* the whole stack without addresses */
} CprofFrame;

/* What a sampler saw of a process. Each number may be CPROF_UNKNOWN, as in an import. */
typedef struct
{
  int64_t parent_pid;
  int64_t start_ns; /* these three as in CprofThread */
  int64_t end_ns;
  int64_t cpu_ns;
  int64_t peak_resident_bytes;
  const char *const *command; /* its words up to a NULL; or NULL */
} CprofProcessLife;

typedef struct
{
  int64_t pid;      /* or CPROF_UNKNOWN */
  const char *name; /* or NULL; may change while a trace is followed */
  /* What the recorder measured one section to cost, or 0. */
  double section_cost_ns;
  CprofProcessLife life; /* may change while a trace is followed */
} CprofProcess;

typedef struct
{
  uint32_t process;
  int64_t tid;      /* or CPROF_UNKNOWN */
  const char *name; /* or NULL; may change while a trace is followed */
  /* The stretch for which a sampler watched it, and the CPU time that it used in that stretch. All
   * three are CPROF_UNKNOWN, or none is. Where waits are recorded, they fill the rest of it. */
  int64_t start_ns;
  int64_t end_ns;
  int64_t cpu_ns;
  int64_t preempted_ns; /* in that stretch, where waits are not recorded; or CPROF_UNKNOWN */
} CprofThread;

/* What the weights of a sampled event mean. */
typedef enum
{
  CPROF_SAMPLED_TIME = 1 << 0, /* nanoseconds */
  CPROF_SAMPLED_BYTES = 1 << 1,
  CPROF_SAMPLED_WAITS = 1 << 2,      /* time off the CPU, which starts at the sample's time */
  CPROF_SAMPLED_CPU_TIME = 1 << 3,   /* time on it, which ends there */
  CPROF_SAMPLED_HEAP = 1 << 7,       /* see heap-events.h */
  CPROF_SAMPLED_PREEMPTION = 1 << 8, /* waits, all of them with the thread ready to run */
} CprofSampledFlags;

/* What samples were taken on. The reader updates the counts. */
typedef struct
{
  const char *name;
  const char *unit;
  int64_t n_lost;       /* or CPROF_UNKNOWN */
  int64_t unsampled_ns; /* CPU or waiting time that no sample stands for, or CPROF_UNKNOWN */
  uint32_t flags;       /* CprofSampledFlags, which the catalog sets */
} CprofSampledEvent;

typedef enum
{
  CPROF_STATE_COMPLETE, /* its owner closed it, or it was imported whole */
  CPROF_STATE_LIVE,     /* still being written */
  CPROF_STATE_CUT,      /* its owner died, or the file stops short */
} CprofState;

/* Facts about the whole run, which the reader writes straight into. */
typedef struct
{
  const char *format; /* "cprof", or the name of an importer, such as "chrome" */
  const char *title;  /* the command line, or NULL */
  CprofState state;
  uint64_t n_dropped;      /* events that the recorder could not store */
  gboolean has_waits;      /* time off the CPU was recorded, so no wait means running */
  gboolean lacks_sections; /* no section will come, so a sink need keep no waits for one */
  /* Time 0 of the trace on other clocks, or CPROF_UNKNOWN, and the boot that the first counts from,
   * or NULL. */
  int64_t origin_monotonic_ns;
  int64_t origin_wall_ns;
  const char *boot_id;
  /* The CPU time that sampling is thought to have cost the program, or CPROF_UNKNOWN. */
  int64_t overhead_ns;
} CprofRunInfo;

/* A free-form fact, such as "record.cwd" or "calibration.round". A key may repeat. */
typedef struct
{
  const char *key;
  const char *value;
} CprofProperty;

CprofCatalog *cprof_catalog_new (void);
/* A view shares everything with @catalog but the stacks, of which it starts with none. So a thread
 * that is not the reader's can make stacks: it may call cprof_catalog_intern_stack() on its view.
 */
CprofCatalog *cprof_catalog_new_view (CprofCatalog *catalog);
CprofCatalog *cprof_catalog_ref (CprofCatalog *catalog);
void cprof_catalog_unref (CprofCatalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofCatalog, cprof_catalog_unref)

/* For the reader's thread. */

/* Returns the catalog's one copy of @text, with what is not UTF-8 replaced by U+FFFD. A negative
 * @length means up to the NUL. NULL gives NULL. */
const char *cprof_catalog_intern (CprofCatalog *catalog, const char *text, gssize length);
/* These three return the number of an equal entry, added if need be. They copy the strings. */
uint32_t cprof_catalog_intern_site (CprofCatalog *catalog, const CprofSite *site);
uint32_t cprof_catalog_intern_stack (CprofCatalog *catalog, uint32_t parent, uint32_t site);
uint32_t cprof_catalog_intern_event (CprofCatalog *catalog, const char *name, const char *unit);
/* The stack that holds only "[truncated]": cut stacks hang under it. */
uint32_t cprof_catalog_intern_truncated (CprofCatalog *catalog);
/* Makes @catalog keep the frames that are added from now on. Reports and exports save that work. */
void cprof_catalog_keep_frames (CprofCatalog *catalog);
gboolean cprof_catalog_keeps_frames (CprofCatalog *catalog);
/* Returns a new stack whose innermost frame is @frame, or its interned one if frames are not kept.
 * It does not look for an equal entry, so remember the result. */
uint32_t cprof_catalog_add_frame (CprofCatalog *catalog, const CprofFrame *frame);
/* These two always add, since ids are reused: the reader knows which are the same. */
uint32_t cprof_catalog_add_process (CprofCatalog *catalog, int64_t pid);
uint32_t cprof_catalog_add_thread (CprofCatalog *catalog, uint32_t process, int64_t tid);
void cprof_catalog_name_process (CprofCatalog *catalog, uint32_t process, const char *name);
void cprof_catalog_name_thread (CprofCatalog *catalog, uint32_t thread, const char *name);
void cprof_catalog_set_thread_life (CprofCatalog *catalog, uint32_t thread, int64_t start_ns,
                                    int64_t end_ns, int64_t cpu_ns, int64_t preempted_ns);
/* Copies the command, or keeps the earlier one if @life has none. */
void cprof_catalog_set_process_life (CprofCatalog *catalog, uint32_t process,
                                     const CprofProcessLife *life);
void cprof_catalog_add_property (CprofCatalog *catalog, const char *key, const char *value);
/* Sets the warning about @key, replacing an earlier one, or withdraws it if @format is NULL. A
 * warning says what is missing from the trace and how to mend it. */
void cprof_catalog_warn (CprofCatalog *catalog, const char *key, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* For any thread. */

/* The catalog behind a view, or @catalog itself. */
CprofCatalog *cprof_catalog_base (CprofCatalog *catalog);
/* For events/site-cache.h. */
CprofSiteCache *cprof_catalog_site_cache (CprofCatalog *catalog);
CprofStoredSources *cprof_catalog_sources (CprofCatalog *catalog);
CprofRunInfo *cprof_catalog_info (CprofCatalog *catalog);
const CprofSite *cprof_catalog_site (CprofCatalog *catalog, uint32_t site);
const CprofStack *cprof_catalog_stack (CprofCatalog *catalog, uint32_t stack);
/* Returns the innermost frame of @stack, or NULL if it has no addresses. */
const CprofFrame *cprof_catalog_frame (CprofCatalog *catalog, uint32_t stack);
/* Returns @stack, which may be CPROF_NONE, without its addresses. */
uint32_t cprof_catalog_interned_stack (CprofCatalog *catalog, uint32_t stack);
CprofProcess *cprof_catalog_process (CprofCatalog *catalog, uint32_t process);
const CprofThread *cprof_catalog_thread (CprofCatalog *catalog, uint32_t thread);
CprofSampledEvent *cprof_catalog_event (CprofCatalog *catalog, uint32_t event);
const CprofProperty *cprof_catalog_property (CprofCatalog *catalog, uint32_t property);
uint32_t cprof_catalog_n_sites (CprofCatalog *catalog);
uint32_t cprof_catalog_n_stacks (CprofCatalog *catalog);
uint32_t cprof_catalog_n_processes (CprofCatalog *catalog);
uint32_t cprof_catalog_n_threads (CprofCatalog *catalog);
uint32_t cprof_catalog_n_events (CprofCatalog *catalog);
uint32_t cprof_catalog_n_properties (CprofCatalog *catalog);
/* Whether @event has any of these CprofSampledFlags. */
static inline gboolean
cprof_catalog_event_is (CprofCatalog *catalog, uint32_t event, uint32_t flags)
{
  return (cprof_catalog_event (catalog, event)->flags & flags) != 0;
}

/* Returns the last value of @key, or NULL. */
const char *cprof_catalog_find_property (CprofCatalog *catalog, const char *key);
/* Returns a copy of the warnings in the order first given; g_strfreev() it. */
char **cprof_catalog_dup_warnings (CprofCatalog *catalog);
/* The same, with each one's key before it. */
char **cprof_catalog_dup_keys_and_warnings (CprofCatalog *catalog);
