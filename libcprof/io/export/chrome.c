/* Streams a trace as trace-event JSON.
 *
 * Slices on threads are all X events, since readers order a mix of kinds wrongly at equal times.
 * Times are written from integers, and never pass through a double. */
#include "events/flows.h"
#include "io/export/ids.h"
#include "io/export/measure.h"
#include "io/export/sample-spans.h"
#include "util/json.h"

#include "events/site-cache.h"

#include <math.h>

#define I64 G_GINT64_FORMAT

typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t site;
  uint32_t ending;
  CprofHeldNote note;
} Slice;

/* Slices that nest on one row of the viewer: a real thread, or a made-up one beside it. */
typedef struct
{
  char *ids; /* "pid":1,"tid":2 */
  uint32_t thread;
  char *purpose; /* what a made-up thread shows; NULL for a real one */
  uint64_t depth;
  GArray *open; /* of Slice */
  /* Ended slices of one extent, innermost first. Only the order in the file says which of those is
   * the parent, so they wait until it is known that no other joins them. */
  GArray *tied;
} Lane;

typedef struct
{
  Lane *own;
  Lane *waits;
  gboolean is_lent; /* to its samples, in an export without sections */
} Thread;

/* A site as JSON. */
typedef struct
{
  char *naming;   /* "name":"mark","cat":"gc" */
  char *location; /* "file":"gc.c","line":12, or NULL */
} SiteText;

typedef struct
{
  CprofSink sink;
  CprofExportJob *job;
  CprofOutput *output;
  CprofTimelineTally tally;
  CprofIds *ids;
  CprofSampleSpans *spans;
  GPtrArray *lanes;
  GArray *threads;   /* of Thread */
  GArray *sites;     /* of SiteText */
  GArray *flow_ends; /* or NULL */
  GString *args;     /* of the event being written */
  uint64_t n_events;
  uint64_t n_spans;
  gboolean has_wide_ids;
} Chrome;

static void
clear_site_text (gpointer data)
{
  SiteText *text = data;

  g_free (text->naming);
  g_free (text->location);
}

static const SiteText *
site_text (Chrome *self, uint32_t number)
{
  SiteText *text;

  if (number >= self->sites->len)
    g_array_set_size (self->sites, number + 1);
  text = &g_array_index (self->sites, SiteText, number);
  if (text->naming == NULL)
    {
      const CprofSite *site = cprof_catalog_site (self->job->catalog, number);
      GString *json = g_string_new ("\"name\":");

      cprof_append_json (json, cprof_site_export_name (self->job->catalog, site));
      if (site->subsystem != NULL)
        cprof_append_json (g_string_append (json, ",\"cat\":"), site->subsystem);
      text->naming = g_string_free (json, FALSE);
      if (site->file != NULL)
        {
          json = g_string_new ("\"file\":");
          cprof_append_json (json, site->file);
          g_string_append_printf (json, ",\"line\":%u", site->line);
          text->location = g_string_free (json, FALSE);
        }
    }
  return text;
}

/* Writes @key as it is, and @ns as microseconds. */
static void
write_time (Chrome *self, const char *key, int64_t ns)
{
  char digits[24];
  char *p = digits + sizeof digits;

  for (int place = 0; place < 4 || ns > 0; place++, ns /= 10)
    {
      if (place == 3)
        *--p = '.';
      *--p = (char) ('0' + ns % 10);
    }
  cprof_output_puts (self->output, key);
  cprof_output_write (self->output, p, (size_t) (digits + sizeof digits - p));
}

/* @naming holds the event's name, and any other members. */
static void
open_event (Chrome *self, char phase, const Lane *lane, const char *naming)
{
  cprof_output_puts (self->output, self->n_events++ > 0 ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
  cprof_output_putc (self->output, phase);
  cprof_output_puts (self->output, "\",");
  cprof_output_puts (self->output, lane->ids);
  cprof_output_putc (self->output, ',');
  cprof_output_puts (self->output, naming);
}

/* Returns self->args, ready for another member. */
static GString *
next_arg (Chrome *self)
{
  return self->args->len > 0 ? g_string_append_c (self->args, ',') : self->args;
}

static void
close_event (Chrome *self)
{
  if (self->args->len > 0)
    {
      cprof_output_puts (self->output, ",\"args\":{");
      cprof_output_write (self->output, self->args->str, self->args->len);
      cprof_output_putc (self->output, '}');
      g_string_truncate (self->args, 0);
    }
  cprof_output_putc (self->output, '}');
}

static void
add_section_args (Chrome *self, const SiteText *site, const CprofNote *note, uint32_t ending)
{
  if (site->location != NULL)
    g_string_append (next_arg (self), site->location);
  if (note->text != NULL)
    cprof_append_json (g_string_append (next_arg (self), "\"annotation\":"), note->text);
  if (note->rgb != CPROF_NO_COLOR)
    g_string_append_printf (next_arg (self), "\"color\":\"#%06x\"", note->rgb & 0xffffff);
  if (ending != CPROF_EDGE_END)
    g_string_append_printf (next_arg (self), "\"%s\":true", cprof_ending_name (ending));
}

static void
clear_slice (gpointer slice)
{
  cprof_held_note_clear (&((Slice *) slice)->note);
}

static uint32_t
process_of (Chrome *self, uint32_t thread)
{
  return cprof_catalog_thread (self->job->catalog, thread)->process;
}

/* Takes @purpose. */
static Lane *
new_lane (Chrome *self, uint32_t thread, char *purpose)
{
  Lane *lane = g_new (Lane, 1);
  int64_t pid = cprof_ids_pid (self->ids, process_of (self, thread));
  int64_t tid = purpose != NULL ? cprof_ids_make_up_tid (self->ids, process_of (self, thread))
                                : cprof_ids_tid (self->ids, thread);

  *lane = (Lane){
    .ids = g_strdup_printf ("\"pid\":%" I64 ",\"tid\":%" I64, pid, tid),
    .thread = thread,
    .purpose = purpose,
    .open = g_array_new (FALSE, FALSE, sizeof (Slice)),
    .tied = g_array_new (FALSE, FALSE, sizeof (Slice)),
  };
  g_array_set_clear_func (lane->open, clear_slice);
  g_array_set_clear_func (lane->tied, clear_slice);
  g_ptr_array_add (self->lanes, lane);
  self->has_wide_ids |= tid > UINT32_MAX;
  return lane;
}

static void
free_lane (gpointer data)
{
  Lane *lane = data;

  g_array_unref (lane->open);
  g_array_unref (lane->tied);
  g_free (lane->ids);
  g_free (lane->purpose);
  g_free (lane);
}

static Thread *
find_thread (Chrome *self, uint32_t thread)
{
  if (thread >= self->threads->len)
    g_array_set_size (self->threads, thread + 1);
  return &g_array_index (self->threads, Thread, thread);
}

static Lane *
own_lane (Chrome *self, uint32_t number)
{
  Thread *thread = find_thread (self, number);

  if (thread->own == NULL)
    thread->own = new_lane (self, number, NULL);
  return thread->own;
}

static void
open_slice (Chrome *self, const Lane *lane, const char *naming, int64_t start_ns, int64_t end_ns)
{
  open_event (self, 'X', lane, naming);
  write_time (self, ",\"ts\":", start_ns);
  write_time (self, ",\"dur\":", end_ns - start_ns);
}

static void
write_tied (Chrome *self, Lane *lane)
{
  for (guint i = lane->tied->len; i-- > 0;)
    {
      const Slice *slice = &g_array_index (lane->tied, Slice, i);
      const SiteText *site = site_text (self, slice->site);
      CprofNote note = cprof_held_note_get (&slice->note);

      open_slice (self, lane, site->naming, slice->start_ns, slice->end_ns);
      add_section_args (self, site, &note, slice->ending);
      close_event (self);
    }
  g_array_set_size (lane->tied, 0);
}

static void
end_slice (Chrome *self, Lane *lane, const CprofEdge *edge)
{
  Slice *slice = &g_array_index (lane->open, Slice, lane->open->len - 1);
  const Slice *inner = (const Slice *) lane->tied->data;

  slice->end_ns = edge->time_ns;
  slice->ending = edge->kind;
  if (lane->tied->len > 0 && (inner->start_ns != slice->start_ns || inner->end_ns != slice->end_ns))
    write_tied (self, lane);
  g_array_append_vals (lane->tied, slice, 1);
  slice->note = (CprofHeldNote){ 0 };
  g_array_set_size (lane->open, lane->open->len - 1);
}

static void
write_edges (gpointer data, gpointer of_lane, const CprofEdge *edges, size_t n_edges)
{
  Chrome *self = data;
  Lane *lane = of_lane;

  for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
    if (edge->kind != CPROF_EDGE_BEGIN)
      {
        if (--lane->depth < CPROF_TIMELINE_MAX_DEPTH)
          end_slice (self, lane, edge);
      }
    else if (lane->depth++ < CPROF_TIMELINE_MAX_DEPTH)
      {
        Slice slice = { .start_ns = edge->time_ns, .site = edge->site };

        write_tied (self, lane);
        g_array_append_val (lane->open, slice);
      }
    else
      self->tally.n_too_deep++;
}

static void
on_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  Chrome *self = (Chrome *) sink;

  self->tally.has_sections = TRUE;
  write_edges (self, own_lane (self, thread), edges, n_edges);
}

static void
add_note (Chrome *self, uint32_t thread, const CprofNote *note)
{
  Lane *lane = own_lane (self, thread);

  if (lane->depth <= CPROF_TIMELINE_MAX_DEPTH)
    cprof_held_note_add (&g_array_index (lane->open, Slice, lane->depth - 1).note, note);
}

static void
open_async (Chrome *self, char phase, const CprofEvent *span, int64_t time_ns)
{
  open_event (self, phase, own_lane (self, span->thread), site_text (self, span->site)->naming);
  if (cprof_catalog_site (self->job->catalog, span->site)->subsystem == NULL)
    cprof_output_puts (self->output, ",\"cat\":\"\"");
  /* Readers pair the two by their id, which a program may have used for several at once. */
  cprof_output_printf (self->output, ",\"id\":\"0x%" G_GINT64_MODIFIER "x\"", self->n_spans);
  write_time (self, ",\"ts\":", time_ns);
}

static void
write_span (Chrome *self, const CprofEvent *span)
{

  self->tally.has_sections = TRUE;
  self->n_spans++;
  open_async (self, 'b', span, span->time_ns);
  add_section_args (self, site_text (self, span->site), &span->note, cprof_ending (span->flags));
  if (span->kind == CPROF_EVENT_ASYNC)
    g_string_append_printf (next_arg (self), "\"id\":\"%" G_GUINT64_FORMAT "\"", span->id);
  close_event (self);
  open_async (self, 'e', span, cprof_event_end_ns (span));
  close_event (self);
}

static void
add_value_arg (Chrome *self, const CprofEvent *point)
{
  GString *args = next_arg (self);
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (args, point->kind == CPROF_EVENT_PLOT ? "\"value\":" : "\"bytes\":");
  if (cprof_point_is_snapshot (point))
    g_string_append_printf (args, "%" G_GUINT64_FORMAT, point->bytes);
  else
    g_string_append (args, g_ascii_dtostr (digits, sizeof digits, point->value));
}

static void
write_counter (Chrome *self, const Lane *lane, const CprofEvent *point)
{
  g_autoptr (GString) naming = g_string_new ("\"name\":");

  cprof_append_json (naming, cprof_point_counter_name (self->job->catalog, point));
  open_event (self, 'C', lane, naming->str);
  write_time (self, ",\"ts\":", point->time_ns);
  add_value_arg (self, point);
  close_event (self);
}

static void
write_point (Chrome *self, const CprofEvent *point)
{
  const Lane *lane = own_lane (self, point->thread);
  gboolean is_plot = point->kind == CPROF_EVENT_PLOT || point->kind == CPROF_EVENT_PLOT_BYTES;

  self->tally.has_points = TRUE;
  if (is_plot && !isfinite (point->value))
    self->tally.n_not_finite++;
  else if (is_plot || cprof_point_is_snapshot (point))
    write_counter (self, lane, point);
  if (is_plot)
    return;

  /* A mark, a frame, or a snapshot's label. */
  open_event (self, 'i', lane, site_text (self, point->site)->naming);
  write_time (self, ",\"s\":\"t\",\"ts\":", point->time_ns);
  if (cprof_point_is_snapshot (point))
    add_value_arg (self, point);
  close_event (self);
}

static void
write_wait (Chrome *self, const CprofEvent *wait)
{
  Thread *thread = find_thread (self, wait->thread);
  char naming[32];

  if (thread->waits == NULL)
    thread->waits = new_lane (self, wait->thread, g_strdup ("off the CPU"));
  g_snprintf (naming, sizeof naming, "\"name\":\"%s\"", cprof_wait_name (wait));
  open_slice (self, thread->waits, naming, wait->time_ns, cprof_event_end_ns (wait));
  close_event (self);
}

static gpointer
new_sample_lane (gpointer data, uint32_t number, uint32_t event)
{
  static const char *const only_samples[] = { "folded", "perf-script", "cpuprofile",
                                              "pprof",  "gperftools",  NULL };
  Chrome *self = data;
  const char *format = cprof_catalog_info (self->job->catalog)->format;
  const char *name = cprof_measure_name (self->job->catalog, event);
  Thread *thread = find_thread (self, number);

  /* Spans and sections would overlap, and sections may yet come. */
  if (thread->is_lent || cprof_catalog_event_is (self->job->catalog, event, CPROF_SAMPLED_WAITS)
      || (self->sink.edges != NULL && (format == NULL || !g_strv_contains (only_samples, format))))
    return new_lane (self, number, g_strconcat (name, " samples", NULL));
  thread->is_lent = TRUE;
  return own_lane (self, number);
}

static void
write_sample (Chrome *self, const CprofEvent *sample)
{

  if (!cprof_measure_is_wanted (self->job->catalog, self->job->options, sample->event))
    return;
  self->tally.has_samples = TRUE;
  cprof_sample_spans_add (self->spans, sample);
}

static void
on_event (CprofSink *sink, const CprofEvent *event)
{
  Chrome *self = (Chrome *) sink;

  switch (event->kind)
    {
    case CPROF_EVENT_NOTE:
      add_note (self, event->thread, &event->note);
      break;
    case CPROF_EVENT_OVERLAP:
    case CPROF_EVENT_ASYNC:
      write_span (self, event);
      break;
    case CPROF_EVENT_SNAPSHOT:
    case CPROF_EVENT_SNAPSHOT_RESIDENT:
    case CPROF_EVENT_SNAPSHOT_HEAP:
    case CPROF_EVENT_PLOT:
    case CPROF_EVENT_PLOT_BYTES:
    case CPROF_EVENT_MARK:
    case CPROF_EVENT_FRAME:
      write_point (self, event);
      break;
    case CPROF_EVENT_SAMPLE:
      write_sample (self, event);
      break;
    case CPROF_EVENT_WAIT:
      write_wait (self, event);
      break;
    case CPROF_EVENT_ALLOC:
    case CPROF_EVENT_FREE:
    case CPROF_EVENT_HEAP_COUNT:
    case CPROF_EVENT_HEAP_END:
    case CPROF_EVENT_BLOCKED_CALL:
    case CPROF_EVENT_CONTENTION:
    case CPROF_EVENT_WAKE:
      break;
    case CPROF_EVENT_FLOW_OUT:
    case CPROF_EVENT_FLOW_IN:
      cprof_flow_ends_add (&self->flow_ends, event);
      break;
    }
}

/* An arrow needs a slice at each end, and a flow may lie outside any section. */
static void
write_flow_end (Chrome *self, const CprofFlowEnd *end, const char *naming, guint number)
{
  const Lane *lane = own_lane (self, end->thread);

  open_slice (self, lane, naming, end->time_ns, end->time_ns);
  g_string_append_printf (next_arg (self), "\"id\":\"%" G_GUINT64_FORMAT "\"", end->id);
  close_event (self);
  open_event (self, end->is_in ? 'f' : 's', lane, naming);
  cprof_output_printf (self->output, ",\"id\":%u%s", number, end->is_in ? ",\"bp\":\"e\"" : "");
  write_time (self, ",\"ts\":", end->time_ns);
  close_event (self);
}

/* Each gets an id of its own, since readers chain all that share one. */
static void
write_flows (Chrome *self)
{
  g_autoptr (GArray) flows = cprof_flow_ends_pair (self->flow_ends, self->job->catalog);
  g_autoptr (GString) naming = g_string_new (NULL);

  for (guint i = 0; i < flows->len; i++)
    {
      const CprofFlow *flow = &g_array_index (flows, CprofFlow, i);

      g_string_assign (naming, "\"cat\":\"" CPROF_FLOW_CATEGORY "\",\"name\":");
      cprof_append_json (naming, cprof_flow_name (self->job->catalog, flow));
      write_flow_end (self, &flow->out, naming->str, i + 1);
      write_flow_end (self, &flow->in, naming->str, i + 1);
      self->tally.has_points = TRUE;
    }
}

static void
write_name (Chrome *self, const Lane *lane, const char *naming, const char *name)
{
  if (name == NULL)
    return;
  open_event (self, 'M', lane, naming);
  cprof_append_json (g_string_append (self->args, "\"name\":"), name);
  close_event (self);
}

static char *
dup_lane_name (Chrome *self, const Lane *lane)
{
  const CprofThread *thread = cprof_catalog_thread (self->job->catalog, lane->thread);
  const char *name = thread->name != NULL ? thread->name : "thread";

  if (lane->purpose == NULL)
    return cprof_ids_dup_thread_name (self->ids, lane->thread);
  if (thread->tid == CPROF_UNKNOWN)
    return g_strdup_printf ("%s: %s", name, lane->purpose);
  return g_strdup_printf ("%s %" I64 ": %s", name, thread->tid, lane->purpose);
}

static CprofSink *
new_stream (CprofExportJob *job)
{
  static const CprofSpanTarget target = { new_sample_lane, write_edges };
  Chrome *self = g_new (Chrome, 1);

  *self = (Chrome){
    .sink = cprof_timeline_limit (job, (CprofSink){ on_edges, on_event }),
    .job = job,
    .output = job->output,
    .ids = cprof_ids_new (job->catalog, INT64_MIN, INT64_MAX),
    .lanes = g_ptr_array_new_with_free_func (free_lane),
    .threads = g_array_new (FALSE, TRUE, sizeof (Thread)),
    .sites = g_array_new (FALSE, TRUE, sizeof (SiteText)),
    .args = g_string_new (NULL),
  };
  g_array_set_clear_func (self->sites, clear_site_text);
  self->spans = cprof_sample_spans_new (job, &self->tally, TRUE, &target, self);
  cprof_output_puts (self->output, "{\"traceEvents\":[");
  return &self->sink;
}

static gboolean
end_stream (CprofSink *stream, GError **error)
{
  Chrome *self = (Chrome *) stream;
  g_autoptr (GHashTable) named = g_hash_table_new (NULL, NULL);
  g_autofree char *title = cprof_export_dup_title (self->job);

  write_flows (self);
  if (!cprof_sample_spans_finish (self->spans, error)
      || !cprof_timeline_conclude (self->job, &self->tally, error))
    return FALSE;

  for (guint i = 0; i < self->lanes->len; i++)
    {
      Lane *lane = self->lanes->pdata[i];
      uint32_t process = process_of (self, lane->thread);
      g_autofree char *name = dup_lane_name (self, lane);
      g_autofree char *process_name = cprof_ids_dup_process_name (self->ids, process);

      write_tied (self, lane);
      write_name (self, lane, "\"name\":\"thread_name\"", name);
      if (g_hash_table_add (named, GUINT_TO_POINTER (process)))
        write_name (self, lane, "\"name\":\"process_name\"", process_name);
    }
  if (self->has_wide_ids)
    cprof_export_warn (self->job, "Perfetto joins the threads of a JSON trace whose ids pass 32 "
                                  "bits; the perfetto format keeps them apart");

  cprof_append_json (self->args, title);
  cprof_output_printf (self->output,
                       "\n],\n\"displayTimeUnit\":\"ns\",\n"
                       "\"otherData\":{\"generator\":\"cprof\",\"title\":%s}}\n",
                       self->args->str);
  return TRUE;
}

static void
free_stream (CprofSink *stream)
{
  Chrome *self = (Chrome *) stream;

  cprof_sample_spans_free (self->spans);
  cprof_ids_free (self->ids);
  g_ptr_array_unref (self->lanes);
  g_array_unref (self->threads);
  g_array_unref (self->sites);
  g_clear_pointer (&self->flow_ends, g_array_unref);
  g_string_free (self->args, TRUE);
  g_free (self);
}

const CprofWriterClass cprof_chrome_writer = { new_stream, end_stream, free_stream };
