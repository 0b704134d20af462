/* Feeds Tracy through its C API. Its client starts to listen as it loads, so it is never linked. */
#include "backends/target.h"
#include "backends/tracy-stacks.h"
#include "backends/tracy-threads.h"
#include "record/host.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY "libTracyClient.so"
#define DEFAULT_PORT "8086"
/* Tracy's own limit. */
#define MAX_CALLSTACK_DEPTH 62
#define WAIT_STEP_US 10000

#define LOAD(name) cprof_tracy.name = find ("___tracy_" #name, &missing);

typedef struct ___tracy_source_location_data Location;

CprofTracyApi cprof_tracy;

static int callstack_depth;
static pid_t starter_pid;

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

static bool
is_switched_on (const char *variable)
{
  const char *value = cprof_host_getenv (variable);

  return value != NULL && value[0] == '1';
}

/* Kept to this machine, the client listens on ::1 alone, and Tracy's tools look at 127.0.0.1. */
static void
prefer_ipv4 (void)
{
  if (is_switched_on ("TRACY_ONLY_LOCALHOST") && cprof_host_getenv ("TRACY_ONLY_IPV4") == NULL)
    cprof_host_setenv ("TRACY_ONLY_IPV4", "1");
}

static void
wait_for_viewer (void)
{
  const char *wait = cprof_host_getenv ("CPROF_WAIT");
  const char *port = cprof_host_getenv ("TRACY_PORT");
  bool is_ipv6_only =
      is_switched_on ("TRACY_ONLY_LOCALHOST") && !is_switched_on ("TRACY_ONLY_IPV4");

  if (wait == NULL || strcmp (wait, "0") == 0)
    return;
  cprof_host_warn ("waiting for Tracy: run `tracy-profiler -a %s -p %s`",
                   is_ipv6_only ? "::1" : "127.0.0.1", port != NULL ? port : DEFAULT_PORT);
  while (!cprof_tracy.connected ())
    usleep (WAIT_STEP_US);
}

static void
read_callstack_depth (void)
{
  const char *text = cprof_host_getenv ("CPROF_TRACY_CALLSTACK");
  char *end;
  long depth;

  if (text == NULL)
    return;
  depth = strtol (text, &end, 10);
  if (*end == '\0' && depth >= 0 && depth <= MAX_CALLSTACK_DEPTH)
    callstack_depth = (int) depth;
  else
    cprof_host_warn ("CPROF_TRACY_CALLSTACK=%s is not a depth from 0 to %d; ignoring it", text,
                     MAX_CALLSTACK_DEPTH);
}

/* This runs just ahead of Tracy's destructors, when the program's own exit handlers are done. In a
 * forked child they would crash on the threads that it does not have. */
static void
on_program_exit (int status, void *unused)
{
  if (getpid () == starter_pid)
    {
      cprof_tracy_threads_stop ();
      return;
    }
  fflush (NULL);
  _exit (status);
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
  void *client;

  prefer_ipv4 ();
  client = load ();
  if (client == NULL)
    return false;
  stay_loaded ();
  starter_pid = getpid ();
  cprof_tracy_threads_start ();
  on_exit (on_program_exit, NULL);
  read_callstack_depth ();
  if (callstack_depth > 0)
    cprof_tracy_stacks_start (client);
  wait_for_viewer ();

  for (size_t type = 0; type < sizeof memory_graphs / sizeof *memory_graphs; type++)
    {
      memory_graphs[type] = cprof_target_memory_graph (type);
      cprof_tracy.emit_plot_config (memory_graphs[type], TracyPlotFormatMemory, true, true, 0);
    }
  return true;
}

static void *
prepare (const CprofTargetSite *site)
{
  Location *location = malloc (sizeof *location);

  if (location != NULL)
    *location = (Location){
      .name = site->name,
      .function = site->subsystem != NULL ? site->subsystem : site->name,
      .file = site->file != NULL ? site->file : "",
      .line = site->line,
    };
  return location;
}

static TracyCZoneCtx
begin_with_stack (const Location *location, const void *caller)
{
  TracyCZoneCtx zone;

  cprof_tracy_stacks_set_top (caller);
  zone = cprof_tracy.emit_zone_begin_callstack (location, callstack_depth, true);
  cprof_tracy_stacks_set_top (NULL);
  return zone;
}

/* The token is the zone's depth, from 1; or 0 if Tracy did not get it. */
static uint64_t
begin (void *location, const void *caller)
{
  CprofTracyThread *thread = cprof_tracy_thread_enter ();
  uint64_t depth = 0;

  if (thread == NULL)
    return 0;
  if (cprof_tracy_thread_reserve (thread))
    {
      thread->zones[thread->n_zones] = callstack_depth > 0
                                           ? begin_with_stack (location, caller)
                                           : cprof_tracy.emit_zone_begin (location, true);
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
end (void *location, uint64_t depth)
{
  CprofTracyThread *thread = enter_zone (depth);

  if (thread == NULL)
    return;
  cprof_tracy.emit_zone_end (thread->zones[--thread->n_zones]);
  cprof_tracy_thread_leave (thread);
}

static void
note (void *location, uint64_t depth, const CprofRecord *record)
{
  CprofTracyThread *thread = enter_zone (depth);
  uint32_t rgb = record->color & 0xffffff;

  if (thread == NULL)
    return;
  if (record->text.length > 0)
    cprof_tracy.emit_zone_text (thread->zones[depth - 1], record->text.data, record->text.length);
  /* To Tracy, black means no colour. */
  if (record->color != 0)
    cprof_tracy.emit_zone_color (thread->zones[depth - 1], rgb != 0 ? rgb : 1);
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
event (void *location, const CprofRecord *record)
{
  const char *name = ((const Location *) location)->name;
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
