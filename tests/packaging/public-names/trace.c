/* Every name in cprof-trace.h. */
#include "public-names.h"

#include <cprof-trace.h>

/* A program that was compiled earlier has these numbers in it. */
static void
use_constants (void)
{
  const CprofTraceError errors[] = {
    CPROF_TRACE_ERROR_EMPTY,     CPROF_TRACE_ERROR_FOREIGN,   CPROF_TRACE_ERROR_NEWER,
    CPROF_TRACE_ERROR_INVALID,   CPROF_TRACE_ERROR_TOO_LARGE, CPROF_TRACE_ERROR_ARGUMENT,
    CPROF_TRACE_ERROR_CANCELLED,
  };
  const CprofTraceFlags flags[] = {
    CPROF_TRACE_BY_LINE,  CPROF_TRACE_BOTTOM_UP,       CPROF_TRACE_DARK,
    CPROF_TRACE_COMPRESS, CPROF_TRACE_NO_SAMPLE_SPANS, CPROF_TRACE_DROP_COMMON_FRAMES,
  };
  const CprofTraceNodeStatus statuses[] = {
    CPROF_TRACE_NODE_INLINED, CPROF_TRACE_NODE_ALLOCATOR, CPROF_TRACE_NODE_LOCK,
    CPROF_TRACE_NODE_KERNEL,  CPROF_TRACE_NODE_TRUNCATED,
  };
  const CprofTraceSource sources[] = { CPROF_TRACE_SOURCE_AUTO, CPROF_TRACE_SOURCE_SECTIONS,
                                       CPROF_TRACE_SOURCE_SAMPLES };

  for (unsigned i = 0; i < G_N_ELEMENTS (errors); i++)
    CHECK ((unsigned) errors[i] == i);
  for (unsigned i = 0; i < G_N_ELEMENTS (flags); i++)
    CHECK ((unsigned) flags[i] == 1U << i);
  for (unsigned i = 0; i < G_N_ELEMENTS (statuses); i++)
    CHECK ((unsigned) statuses[i] == 1U << i);
  for (unsigned i = 0; i < G_N_ELEMENTS (sources); i++)
    CHECK ((unsigned) sources[i] == i);
}

static gboolean
go_on (double fraction, gpointer data)
{
  return fraction <= 1 && data != NULL;
}

static CprofTraceWalkStep
find_mark (const CprofTraceNode *node, gpointer is_found)
{
  CHECK (node->start <= node->end && node->self <= node->total && node->status == 0);
  CHECK (strcmp (node->unit, "nanoseconds") == 0 && node->color != node->label_color);
  if (strcmp (node->name, "mark") != 0)
    return node->depth < 3 ? CPROF_TRACE_WALK_CONTINUE : CPROF_TRACE_WALK_SKIP_CHILDREN;

  CHECK (strcmp (node->subsystem, "gc") == 0 && strstr (node->file, "recorder.c")
         && node->line > 0);
  CHECK (node->function == NULL);
  CHECK (node->module == NULL || node->module[0] == '/');
  *(gboolean *) is_found = TRUE;
  return CPROF_TRACE_WALK_STOP;
}

static void
set_options (CprofTraceOptions *options)
{
  static const char *const threads[] = { "ma*", NULL };

  memset (options, 0, sizeof *options);
  options->from_ns = options->to_ns = options->stretch_ns = 0;
  options->event = options->color_file = options->table = NULL;
  options->threads = threads;
  options->source = CPROF_TRACE_SOURCE_SECTIONS;
  options->flags = 0;
  options->color_by = "name";
  options->title = "title";
  options->progress = go_on;
  options->progress_data = options;
}

void
use_trace (void)
{
  CprofTraceWalkFunc visit = find_mark;
  g_autoptr (CprofTrace) trace = NULL;
  g_autoptr (GError) error = NULL;
  gboolean is_found = FALSE;
  CprofTraceOptions options;

  use_constants ();
  set_options (&options);
  trace = cprof_trace_load ("saved.cprof", &options, NULL);
  CHECK (trace != NULL && cprof_trace_title (trace) != NULL);
  cprof_trace_unref (cprof_trace_ref (trace));
  g_strfreev (cprof_trace_dup_warnings (trace));
  g_strfreev (cprof_trace_dup_events (trace));

  CHECK (cprof_trace_walk (trace, &options, visit, &is_found, NULL) && is_found);
  CHECK (cprof_trace_export (trace, "folded", "out.folded", &options, NULL, NULL));
  CHECK (!cprof_trace_convert ("saved.cprof", "nothing", "out", NULL, NULL, &error));
  CHECK (error->domain == CPROF_TRACE_ERROR && error->domain == cprof_trace_error_quark ());
}
