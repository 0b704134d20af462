/* A sink that keeps only each thread's open sections. */
#include "record/slow-watcher.h"

#include "events/resolve.h"
#include "io/native/reader.h"
#include "sampling/thread.h"

#include <errno.h>
#include <signal.h>

#define NO_LIMIT INT64_MAX
/* A section that hangs is reported once it is this far past its limit. */
#define OVERDUE_NS ((int64_t) (2 * CPROF_NS_PER_S))
#define OVERDUE_CHECK_NS ((int64_t) (100 * CPROF_NS_PER_MS))
/* A catalog forgets nothing, so reading starts afresh after this many new threads and sites. */
#define MAX_NEW_ENTRIES 4096

typedef struct
{
  int64_t start_ns;
  uint32_t site;
} Open;

typedef struct
{
  Open *open;
  size_t depth;
  size_t capacity;
} Thread;

struct CprofSlowWatcher
{
  CprofSink sink;
  int fd;
  GArray *rules;
  CprofSlowFunc func;
  gpointer data;

  CprofCatalog *catalog;
  CprofNativeReader *reader;
  GArray *limits; /* of int64_t, by site; 0 until it is looked up */
  uint32_t n_sites_seen;
  GArray *threads;    /* of Thread */
  int64_t least_ns;   /* of the rules' limits */
  int64_t from_ns;    /* what ended before was seen by an earlier reader */
  int64_t checked_ns; /* for overdue sections */
  size_t max_entries; /* or 0 before the reader's first run */
};

static int64_t
limit_of (CprofSlowWatcher *self, uint32_t site)
{
  int64_t *limit_ns;

  if (site >= self->limits->len)
    g_array_set_size (self->limits, site + 1);
  limit_ns = &g_array_index (self->limits, int64_t, site);
  if (*limit_ns != 0)
    return *limit_ns;

  *limit_ns = NO_LIMIT;
  for (guint i = 0; i < self->rules->len; i++)
    {
      CprofSlowRule *rule = &g_array_index (self->rules, CprofSlowRule, i);

      if (!cprof_resolve_may_fit (self->catalog, CPROF_RESOLVE_SECTION, rule->name, site))
        continue;
      rule->was_met = TRUE;
      *limit_ns = MIN (*limit_ns, rule->limit_ns);
    }
  return *limit_ns;
}

static void
judge (CprofSlowWatcher *self, uint32_t thread, Open section, int64_t end_ns, gboolean is_open)
{
  int64_t limit_ns = limit_of (self, section.site);

  if (end_ns - section.start_ns > limit_ns && end_ns > self->from_ns)
    self->func (&(CprofSlowSection){ cprof_catalog_site (self->catalog, section.site)->name,
                                     cprof_catalog_thread (self->catalog, thread)->tid,
                                     section.start_ns, end_ns, limit_ns, is_open },
                self->data);
}

static void
on_edges (CprofSink *sink, uint32_t number, const CprofEdge *edges, size_t n_edges)
{
  CprofSlowWatcher *self = (CprofSlowWatcher *) sink;
  Thread *thread;

  if (number >= self->threads->len)
    g_array_set_size (self->threads, number + 1);
  thread = &g_array_index (self->threads, Thread, number);

  for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
    if (edge->kind == CPROF_EDGE_BEGIN)
      {
        if (thread->depth == thread->capacity)
          thread->open = g_renew (Open, thread->open, thread->capacity = 2 * thread->depth + 8);
        thread->open[thread->depth++] = (Open){ edge->time_ns, edge->site };
      }
    else if (edge->time_ns - thread->open[--thread->depth].start_ns > self->least_ns
             && edge->kind != CPROF_EDGE_END_UNFINISHED)
      judge (self, number, thread->open[thread->depth], edge->time_ns, FALSE);
}

static void
on_span (CprofSink *sink, const CprofEvent *span)
{
  if (cprof_ending (span->flags) != CPROF_EDGE_END_UNFINISHED)
    judge ((CprofSlowWatcher *) sink, span->thread, (Open){ span->time_ns, span->site },
           cprof_event_end_ns (span), FALSE);
}

static gboolean
is_alive (CprofSlowWatcher *self, uint32_t number)
{
  const CprofThread *thread = cprof_catalog_thread (self->catalog, number);
  int64_t pid = cprof_catalog_process (self->catalog, thread->process)->pid;

  return pid > 0 && pid <= G_MAXINT && thread->tid > 0 && thread->tid <= G_MAXINT
         && (tgkill ((pid_t) pid, (pid_t) thread->tid, 0) == 0 || errno != ESRCH);
}

/* Reports each open section once: in the check that first finds it overdue. */
static void
check_open_sections (CprofSlowWatcher *self, int64_t now_ns)
{
  for (uint32_t i = 0; i < self->threads->len; i++)
    {
      const Thread *thread = &g_array_index (self->threads, Thread, i);

      for (size_t depth = 0; depth < thread->depth; depth++)
        {
          Open section = thread->open[depth];
          int64_t limit_ns = limit_of (self, section.site);

          if (now_ns - section.start_ns - OVERDUE_NS > limit_ns
              && self->checked_ns - section.start_ns - OVERDUE_NS <= limit_ns && is_alive (self, i))
            judge (self, i, section, now_ns, TRUE);
        }
    }
  self->checked_ns = now_ns;
}

static void
clear_thread (gpointer thread)
{
  g_free (((Thread *) thread)->open);
}

static void
start_reading (CprofSlowWatcher *self)
{
  self->catalog = cprof_catalog_new ();
  self->reader = cprof_native_reader_new (self->fd, NULL, self->catalog, &self->sink);
  cprof_native_reader_skip_samples (self->reader);
  self->limits = g_array_new (FALSE, TRUE, sizeof (int64_t));
  self->threads = g_array_new (FALSE, TRUE, sizeof (Thread));
  g_array_set_clear_func (self->threads, clear_thread);
  self->max_entries = self->n_sites_seen = 0;
}

static void
stop_reading (CprofSlowWatcher *self)
{
  cprof_native_reader_free (self->reader);
  cprof_catalog_unref (self->catalog);
  g_array_unref (self->limits);
  g_array_unref (self->threads);
}

CprofSlowWatcher *
cprof_slow_watcher_new (int fd, GArray *rules, CprofSlowFunc func, gpointer data)
{
  CprofSlowWatcher *self = g_new (CprofSlowWatcher, 1);

  *self = (CprofSlowWatcher){
    .sink = { on_edges, on_span,
              ~(CPROF_KIND (CPROF_EVENT_OVERLAP) | CPROF_KIND (CPROF_EVENT_ASYNC)) },
    .fd = fd,
    .rules = rules,
    .func = func,
    .data = data,
    .least_ns = NO_LIMIT,
  };
  for (guint i = 0; i < rules->len; i++)
    self->least_ns = MIN (self->least_ns, g_array_index (rules, CprofSlowRule, i).limit_ns);
  start_reading (self);
  return self;
}

void
cprof_slow_watcher_free (CprofSlowWatcher *self)
{
  stop_reading (self);
  g_free (self);
}

void
cprof_slow_watcher_run (CprofSlowWatcher *self)
{
  int64_t now_ns = (int64_t) cprof_now_ns ();
  gboolean has_news;
  size_t n_entries;

  cprof_native_reader_read (self->reader, CPROF_SCAN_GROWING, &has_news, NULL, NULL);
  if (cprof_catalog_info (self->catalog)->origin_monotonic_ns < 0)
    return;
  now_ns -= cprof_catalog_info (self->catalog)->origin_monotonic_ns;

  /* So that a rule counts as met though its sections are all quick. */
  while (self->n_sites_seen < cprof_catalog_n_sites (self->catalog))
    limit_of (self, self->n_sites_seen++);
  if (now_ns >= self->checked_ns + OVERDUE_CHECK_NS)
    check_open_sections (self, now_ns);

  n_entries = cprof_catalog_n_threads (self->catalog) + cprof_catalog_n_sites (self->catalog);
  if (self->max_entries == 0)
    self->max_entries = 2 * n_entries + MAX_NEW_ENTRIES;
  else if (n_entries > self->max_entries)
    {
      stop_reading (self);
      start_reading (self);
      self->from_ns = now_ns;
    }
}
