/* Feeds Tracy through its C API. Its client starts to listen as it loads, so it is never linked. */
#include "backends/target.h"
#include "backends/tracy-exit.h"
#include "backends/tracy-port.h"
#include "backends/tracy-threads.h"
#include "record/host.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBRARY "libTracyClient.so"
/* Tracy sends the length of a string in 16 bits. */
#define MAX_NAME_LENGTH 65000

#define LOAD(name) cprof_tracy.name = find ("___tracy_" #name, &missing);

CprofTracyApi cprof_tracy;

/* Tracy tells graphs apart by the address of their name, so each comes from one place. */
static const char *memory_graphs[CPROF_POINT_TYPE_HEAP + 1];

/* Looks in the whole process, so that a program that has Tracy already keeps one client. */
static void *
find (const char *name, const char **missing)
{
  void *function = dlsym (RTLD_DEFAULT, name);

  if (function == NULL)
    *missing = name;
  return function;
}

/* Returns the handle of the client, or NULL. */
static void *
load (void)
{
  static const char *const paths[] = {
    LIBRARY,
    CPROF_BACKEND_PREFIX "/lib/" LIBRARY,
    CPROF_BACKEND_PREFIX "/lib64/" LIBRARY,
  };
  const char *missing = NULL;
  void *library = NULL;

  for (size_t i = 0; i < sizeof paths / sizeof *paths && library == NULL; i++)
    library = dlopen (paths[i], RTLD_NOW | RTLD_GLOBAL);
  if (library == NULL)
    {
      cprof_host_warn ("cannot load " LIBRARY "; add its folder to LD_LIBRARY_PATH (%s)",
                       dlerror ());
      return NULL;
    }

  CPROF_TRACY_FUNCTIONS (LOAD)
  if (missing != NULL)
    cprof_host_warn (LIBRARY " has no %s; it needs TRACY_ENABLE, and the version that cprof was "
                             "built with",
                     missing);
  return missing == NULL ? library : NULL;
}

/* Tracy and the exit handler point into this code, which may be a plugin. */
static void
stay_loaded (void)
{
  Dl_info info;

  if (dladdr (&cprof_tracy, &info) != 0)
    dlopen (info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static bool
start (void)
{
  int port = cprof_tracy_port_prepare ();
  void *client = load ();

  if (client == NULL)
    return false;
  stay_loaded ();
  cprof_tracy_threads_start ();
  cprof_tracy_exit_start ();
  cprof_tracy_zones_start (client);
  cprof_tracy_port_wait (port);

  for (size_t type = 0; type < sizeof memory_graphs / sizeof *memory_graphs; type++)
    {
      memory_graphs[type] = cprof_target_memory_graph (type);
      cprof_tracy.emit_plot_config (memory_graphs[type], TracyPlotFormatMemory, true, true, 0);
    }
  return true;
}

/* Returns NULL if memory runs out. */
static const char *
shortened (const char *name)
{
  return strlen (name) > MAX_NAME_LENGTH ? strndup (name, MAX_NAME_LENGTH) : name;
}

static void *
prepare (const CprofTargetSite *site)
{
  CprofTracySite *prepared = calloc (1, sizeof *prepared);

  if (prepared == NULL)
    return NULL;
  prepared->location.name = shortened (site->name) ?: "";
  prepared->location.function = site->subsystem != NULL ? site->subsystem : prepared->location.name;
  prepared->location.file = site->file != NULL ? site->file : "";
  prepared->location.line = site->line;
  return prepared;
}

/* The token is the zone's depth, from 1; or 0 if Tracy did not get it. */
static uint64_t
begin (void *site, const void *caller)
{
  CprofTracyThread *thread = cprof_tracy_thread_enter ();
  uint64_t depth = 0;

  if (thread == NULL)
    return 0;
  if (cprof_tracy_thread_reserve (thread))
    {
      thread->zones[thread->n_zones] = cprof_tracy_zone_begin (site, caller);
      depth = ++thread->n_zones;
    }
  cprof_tracy_thread_leave (thread);
  return depth;
}

/* Returns NULL unless the zone at @depth is the innermost: a thread's exit may have ended it. */
static CprofTracyThread *
enter_zone (uint64_t depth)
{
  CprofTracyThread *thread = depth != 0 ? cprof_tracy_thread_enter () : NULL;

  if (thread == NULL || thread->n_zones == depth)
    return thread;
  cprof_tracy_thread_leave (thread);
  return NULL;
}

static void
end (void *site, uint64_t depth)
{
  CprofTracyThread *thread = enter_zone (depth);

  if (thread == NULL)
    return;
  cprof_tracy_zone_end (thread->zones[--thread->n_zones]);
  cprof_tracy_thread_leave (thread);
}

static void
note (void *site, uint64_t depth, const CprofRecord *record)
{
  CprofTracyThread *thread = enter_zone (depth);
  uint32_t rgb = record->color & 0xffffff;

  if (thread == NULL)
    return;
  if (record->text.length > 0)
    cprof_tracy_zone_set_text (thread->zones[depth - 1], record->text.data, record->text.length);
  /* To Tracy, black means no colour. */
  if (record->color != 0)
    cprof_tracy_zone_set_color (thread->zones[depth - 1], rgb != 0 ? rgb : 1);
  cprof_tracy_thread_leave (thread);
}

__attribute__ ((format (printf, 1, 2))) static void
message (const char *format, ...)
{
  char text[1024];
  va_list args;

  va_start (args, format);
  vsnprintf (text, sizeof text, format, args);
  va_end (args);
#ifdef CPROF_TRACY_HAS_LOG
  cprof_tracy.emit_logString (TracyMessageSeverityInfo, 0, 0, strlen (text), text);
#else
  cprof_tracy.emit_message (text, strlen (text), 0);
#endif
}

static void
point (const char *name, const CprofRecord *record)
{
  if (record->type == CPROF_POINT_TYPE_FRAME)
    cprof_tracy.emit_frame_mark (NULL);
  else if (record->type == CPROF_POINT_TYPE_MARK)
    message ("%s", name);
  else if (cprof_target_memory_graph (record->type) == NULL)
    cprof_tracy.emit_plot (name, record->real);
  else
    {
      /* A point of a graph has no label, so that goes in a message. */
      cprof_tracy.emit_plot (memory_graphs[record->type], (double) record->value);
      message ("%s: %" PRIu64 " bytes (%s)", name, record->value, memory_graphs[record->type]);
    }
}

static void
event (void *site, const CprofRecord *record)
{
  const char *name = ((const CprofTracySite *) site)->location.name;
  const char *edge = record->kind == CPROF_RECORD_SPAN_BEGIN ? "begin" : "end";
  CprofTracyThread *thread = cprof_tracy_thread_enter ();

  if (thread == NULL)
    return;
  if (record->kind == CPROF_RECORD_POINT)
    point (name, record);
  else if (record->flags & CPROF_SPAN_ASYNC)
    message ("%s %s #%" PRIu64, edge, name, record->value);
  else
    message ("%s %s", edge, name);
  cprof_tracy_thread_leave (thread);
}

const CprofTarget cprof_tracy_target = {
  start, prepare, begin, end, note, event, cprof_tracy_thread_set_name
};
