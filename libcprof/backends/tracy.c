/* Feeds Tracy through its C API. Its client starts to listen as it loads, so it is never linked. */
#include "backends/target.h"
#include "record/host.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TRACY_ENABLE
#include <tracy/tracy/TracyC.h>

#define LIBRARY "libTracyClient.so"
#define DEFAULT_PORT "8086"
/* Tracy's own limit. */
#define MAX_CALLSTACK_DEPTH 62
#define WAIT_STEP_US 10000

#define FOR_EACH_FUNCTION(action)                                                                  \
  action (connected) action (emit_frame_mark) action (emit_message) action (emit_plot)             \
      action (emit_plot_config) action (emit_zone_begin) action (emit_zone_begin_callstack)        \
          action (emit_zone_color) action (emit_zone_end) action (emit_zone_text)                  \
              action (set_thread_name)

/* The types come from Tracy's header, so a change in its API fails the build. */
#define DECLARE(name) __typeof__ (___tracy_##name) *(name);
#define LOAD(name) tracy.name = find ("___tracy_" #name, &missing);

typedef struct ___tracy_source_location_data Location;

typedef union
{
  TracyCZoneCtx zone;
  uint64_t token;
} Token;

_Static_assert(sizeof (Token) == sizeof (uint64_t), "a zone must fit in a token");

static struct
{
  FOR_EACH_FUNCTION (DECLARE)
} tracy;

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

static bool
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
      return false;
    }

  FOR_EACH_FUNCTION (LOAD)
  if (missing != NULL)
    cprof_host_warn (LIBRARY " has no %s; it needs TRACY_ENABLE, and the version that cprof was "
                             "built with",
                     missing);
  return missing == NULL;
}

static void
wait_for_viewer (void)
{
  const char *wait = cprof_host_getenv ("CPROF_WAIT");
  const char *port = cprof_host_getenv ("TRACY_PORT");

  if (wait == NULL || strcmp (wait, "0") == 0)
    return;
  cprof_host_warn ("waiting for Tracy: run `tracy-profiler -a localhost -p %s`",
                   port != NULL ? port : DEFAULT_PORT);
  while (!tracy.connected ())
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

/* In a forked child, Tracy's destructors would crash on the threads that it does not have. This
 * runs just ahead of them, when the program's own exit handlers are done. */
static void
leave_early_in_child (int status, void *unused)
{
  if (getpid () == starter_pid)
    return;
  fflush (NULL);
  _exit (status);
}

/* Tracy and the exit handler point into this code, which may be a plugin. */
static void
stay_loaded (void)
{
  Dl_info info;

  if (dladdr (&tracy, &info) != 0)
    dlopen (info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static bool
start (void)
{
  if (!load ())
    return false;
  stay_loaded ();
  starter_pid = getpid ();
  on_exit (leave_early_in_child, NULL);
  read_callstack_depth ();
  wait_for_viewer ();

  for (size_t type = 0; type < sizeof memory_graphs / sizeof *memory_graphs; type++)
    {
      memory_graphs[type] = cprof_target_memory_graph (type);
      tracy.emit_plot_config (memory_graphs[type], TracyPlotFormatMemory, true, true, 0);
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

static uint64_t
begin (void *location)
{
  Token token = {
    callstack_depth > 0 ? tracy.emit_zone_begin_callstack (location, callstack_depth, true)
                        : tracy.emit_zone_begin (location, true),
  };

  return token.token;
}

static void
end (void *location, uint64_t token)
{
  tracy.emit_zone_end ((Token){ .token = token }.zone);
}

static void
note (void *location, uint64_t token, const CprofRecord *record)
{
  TracyCZoneCtx zone = (Token){ .token = token }.zone;
  uint32_t rgb = record->color & 0xffffff;

  if (record->text.length > 0)
    tracy.emit_zone_text (zone, record->text.data, record->text.length);
  /* To Tracy, black means no colour. */
  if (record->color != 0)
    tracy.emit_zone_color (zone, rgb != 0 ? rgb : 1);
}

__attribute__ ((format (printf, 1, 2))) static void
message (const char *format, ...)
{
  char text[1024];
  va_list args;

  va_start (args, format);
  vsnprintf (text, sizeof text, format, args);
  va_end (args);
  tracy.emit_message (text, strlen (text), 0);
}

static void
point (const char *name, const CprofRecord *record)
{
  if (record->type == CPROF_POINT_TYPE_FRAME)
    tracy.emit_frame_mark (NULL);
  else if (record->type == CPROF_POINT_TYPE_MARK)
    message ("%s", name);
  else if (cprof_target_memory_graph (record->type) == NULL)
    tracy.emit_plot (name, record->real);
  else
    {
      /* A point of a graph has no label, so that goes in a message. */
      tracy.emit_plot (memory_graphs[record->type], (double) record->value);
      message ("%s: %" PRIu64 " bytes (%s)", name, record->value, memory_graphs[record->type]);
    }
}

static void
event (void *location, const CprofRecord *record)
{
  const char *name = ((const Location *) location)->name;
  const char *edge = record->kind == CPROF_RECORD_SPAN_BEGIN ? "begin" : "end";

  if (record->kind == CPROF_RECORD_POINT)
    point (name, record);
  else if (record->flags & CPROF_SPAN_ASYNC)
    message ("%s %s #%" PRIu64, edge, name, record->value);
  else
    message ("%s %s", edge, name);
}

static void
thread_name (const char *name)
{
  tracy.set_thread_name (name);
}

const CprofTarget cprof_tracy_target = { start, prepare, begin, end, note, event, thread_name };
