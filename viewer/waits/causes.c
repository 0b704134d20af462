/* Keeps the reasons and the path in step with the document's trace. */
#include "waits/causes.h"

#include "common/job.h"

typedef struct
{
  gboolean is_wanted;
  uint32_t thread;
  int64_t from_ns;
  int64_t to_ns;
} Stretch;

typedef struct
{
  CprofTrace *trace;
  Stretch stretch;
  CprofDependencies *dependencies;
  CprofCriticalPath *path;
} Request;

struct _CprofCauses
{
  GObject parent;
  CprofDocument *document;
  CprofJob job;
  Stretch stretch;
  gboolean was_asked; /* about the present trace */
  CprofDependencies *dependencies;
  CprofCriticalPath *path;
};

G_DEFINE_FINAL_TYPE (CprofCauses, cprof_causes, G_TYPE_OBJECT)

static void
work (gpointer data, const CprofProgress *progress)
{
  Request *request = data;
  const Stretch *stretch = &request->stretch;

  if (request->dependencies == NULL)
    request->dependencies = cprof_dependencies_new (request->trace, progress, NULL);
  if (request->dependencies != NULL && stretch->is_wanted)
    request->path = cprof_critical_path_new (request->dependencies, stretch->thread,
                                             stretch->from_ns, stretch->to_ns);
}

static void
forget (CprofCauses *self)
{
  g_clear_pointer (&self->dependencies, cprof_dependencies_unref);
  g_clear_pointer (&self->path, cprof_critical_path_unref);
}

static void
take_answer (gpointer data, gpointer owner)
{
  Request *request = data;
  CprofCauses *self = owner;

  forget (self);
  self->dependencies = g_steal_pointer (&request->dependencies);
  self->path = g_steal_pointer (&request->path);
  g_signal_emit_by_name (self, "changed");
}

static void
free_request (gpointer data)
{
  Request *request = data;

  cprof_trace_unref (request->trace);
  g_clear_pointer (&request->dependencies, cprof_dependencies_unref);
  g_clear_pointer (&request->path, cprof_critical_path_unref);
  g_free (request);
}

/* Stacks are numbered anew in each catalog, but an earlier snapshot of a growing trace will do. */
static gboolean
is_usable (CprofCauses *self)
{
  return self->dependencies != NULL
         && cprof_trace_catalog (cprof_dependencies_trace (self->dependencies))
                == cprof_document_get_catalog (self->document);
}

static void
submit (CprofCauses *self, void (*start) (CprofJob *job, gpointer request))
{
  CprofTrace *trace = cprof_document_get_trace (self->document);
  Request request = { trace, self->stretch };

  if (trace == NULL)
    return;
  cprof_trace_ref (trace);
  if (self->dependencies != NULL && cprof_dependencies_trace (self->dependencies) == trace)
    request.dependencies = cprof_dependencies_ref (self->dependencies);
  self->was_asked = TRUE;
  start (&self->job, g_memdup2 (&request, sizeof request));
}

static void
on_trace_changed (CprofCauses *self)
{
  self->was_asked = FALSE;
  if (self->stretch.is_wanted)
    submit (self, cprof_job_queue);
}

CprofDependencies *
cprof_causes_ask (CprofCauses *self)
{
  if (!self->was_asked)
    submit (self, cprof_job_queue);
  return is_usable (self) ? self->dependencies : NULL;
}

void
cprof_causes_show_path (CprofCauses *self, CprofPathChoice choice)
{
  const CprofSelection *selection = cprof_document_get_selection (self->document);
  const CprofBar *bar = &selection->bar;
  int64_t from_ns, to_ns;

  self->stretch = (Stretch){ choice != CPROF_SHOW_NO_PATH, CPROF_NONE, 0, INT64_MAX };
  if (choice == CPROF_SHOW_PATH_OF_BAR && selection->kind == CPROF_SELECTION_BAR)
    self->stretch = (Stretch){ TRUE, bar->thread, bar->start_ns, bar->end_ns };
  else if (cprof_document_get_range (self->document, &from_ns, &to_ns))
    self->stretch = (Stretch){ self->stretch.is_wanted, CPROF_NONE, from_ns, to_ns };
  submit (self, cprof_job_start);
}

CprofCriticalPath *
cprof_causes_get_path (CprofCauses *self)
{
  return self->path;
}

void
cprof_causes_copy (CprofCauses *self, CprofDependencies **dependencies, CprofCriticalPath **path)
{
  gboolean has_wait = cprof_selection_is_wait (cprof_document_get_trace (self->document),
                                               cprof_document_get_selection (self->document));

  *dependencies = has_wait && cprof_causes_ask (self) != NULL
                      ? cprof_dependencies_ref (self->dependencies)
                      : NULL;
  *path = self->path != NULL ? cprof_critical_path_ref (self->path) : NULL;
}

static void
cprof_causes_finalize (GObject *object)
{
  CprofCauses *self = CPROF_CAUSES (object);

  cprof_job_cancel (&self->job);
  forget (self);
  G_OBJECT_CLASS (cprof_causes_parent_class)->finalize (object);
}

static void
cprof_causes_class_init (CprofCausesClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cprof_causes_finalize;
  g_signal_new ("changed", CPROF_TYPE_CAUSES, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);
}

static void
cprof_causes_init (CprofCauses *self)
{
  static const CprofJobClass job_class = { work, take_answer, free_request };

  cprof_job_init (&self->job, &job_class, self);
}

CprofCauses *
cprof_causes_of (CprofDocument *document)
{
  CprofCauses *self = g_object_get_data (G_OBJECT (document), "causes");

  if (self != NULL)
    return self;
  self = g_object_new (CPROF_TYPE_CAUSES, NULL);
  self->document = document;
  g_object_set_data_full (G_OBJECT (document), "causes", self, g_object_unref);
  g_signal_connect_object (document, "trace-changed", G_CALLBACK (on_trace_changed), self,
                           G_CONNECT_SWAPPED);
  return self;
}

gboolean
cprof_selection_is_wait (const CprofTrace *trace, const CprofSelection *selection)
{
  const CprofTrack *track = trace != NULL && selection->kind == CPROF_SELECTION_BAR
                                ? cprof_trace_track_by_id (trace, selection->bar.track_id)
                                : NULL;

  return track != NULL && track->kind == CPROF_TRACK_WAITS;
}

/* Finds the last bar of @row that starts by @time_ns. */
static gboolean
find_bar (const CprofTrack *track, uint32_t row, int64_t time_ns, CprofBar *bar)
{
  uint64_t index = cprof_track_seek (track, row, time_ns);

  if (index < cprof_track_n_bars (track, row))
    {
      cprof_track_get_bar (track, row, index, bar);
      if (bar->start_ns <= time_ns)
        return TRUE;
    }
  if (index > 0)
    cprof_track_get_bar (track, row, index - 1, bar);
  return index > 0;
}

CprofSelection
cprof_selection_of_waker (const CprofTrace *trace, const CprofWake *wake)
{
  const CprofTrack *sections = cprof_trace_thread_track (trace, wake->thread, CPROF_TRACK_SECTIONS);
  const CprofTrack *waits = cprof_trace_thread_track (trace, wake->thread, CPROF_TRACK_WAITS);
  CprofBar bar;

  for (uint32_t row = sections != NULL ? sections->n_rows : 0; row-- > 0;)
    if (find_bar (sections, row, wake->time_ns, &bar) && bar.end_ns >= wake->time_ns)
      return cprof_selection_of_bar (trace, &bar);
  if (waits == NULL)
    return cprof_selection_of_site (CPROF_NONE, CPROF_NONE);
  if (!find_bar (waits, 0, wake->time_ns, &bar))
    cprof_track_get_bar (waits, 0, 0, &bar);
  return cprof_selection_of_bar (trace, &bar);
}
