/* Feeds VTune, or any other collector, through Intel's ITT API. */
#include "backends/target.h"
#include "record/host.h"

/* For __itt_api_version(). */
#define INTEL_ITTNOTIFY_API_PRIVATE
#include <ittnotify.h>
#include <pthread.h>
#include <stdlib.h>

#define DEFAULT_DOMAIN "cprof"

typedef struct
{
  const char *text;
  __itt_domain *domain;
  __itt_string_handle *name;
  __itt_counter counter; /* made at the first plot of this name */
} Site;

static __itt_domain *default_domain;
static __itt_string_handle *annotation_key;
static __itt_string_handle *color_key;
static __itt_counter memory_counters[CPROF_POINT_TYPE_HEAP + 1];

static bool
start (void)
{
  /* This call loads the collector; making a domain does not. */
  if (__itt_api_version_ptr != NULL)
    __itt_api_version_ptr ();
  default_domain = __itt_domain_create (DEFAULT_DOMAIN);
  if (default_domain == NULL || __itt_task_begin_ptr == NULL)
    {
      cprof_host_warn ("no ITT collector is loaded; run the program under VTune, or name one in "
                       "INTEL_LIBITTNOTIFY64");
      return false;
    }

  annotation_key = __itt_string_handle_create ("annotation");
  color_key = __itt_string_handle_create ("color");
  for (size_t type = 0; type < sizeof memory_counters / sizeof *memory_counters; type++)
    memory_counters[type] = __itt_counter_create_typed (cprof_target_memory_graph (type),
                                                        DEFAULT_DOMAIN, __itt_metadata_u64);
  return true;
}

static void *
prepare (const CprofTargetSite *source)
{
  Site *site = malloc (sizeof *site);

  if (site != NULL)
    *site = (Site){
      .text = source->name,
      .domain =
          source->subsystem != NULL ? __itt_domain_create (source->subsystem) : default_domain,
      .name = __itt_string_handle_create (source->name),
    };
  return site;
}

static uint64_t
begin (void *data, const void *caller)
{
  const Site *site = data;

  __itt_task_begin (site->domain, __itt_null, __itt_null, site->name);
  return 0;
}

static void
end (void *data, uint64_t token)
{
  const Site *site = data;

  __itt_task_end (site->domain);
}

/* Metadata with no id goes to the thread's innermost task. */
static void
note (void *data, uint64_t token, const CprofRecord *record)
{
  const Site *site = data;
  uint32_t rgb = record->color & 0xffffff;

  if (record->text.length > 0)
    __itt_metadata_str_add (site->domain, __itt_null, annotation_key, record->text.data,
                            record->text.length);
  if (record->color != 0)
    __itt_metadata_add (site->domain, __itt_null, color_key, __itt_metadata_u32, 1, &rgb);
}

static void
plot (Site *site, double value)
{
  __itt_counter counter = __atomic_load_n (&site->counter, __ATOMIC_ACQUIRE);

  /* Threads that race here get the same counter, since ITT keeps them by name. */
  if (counter == NULL)
    {
      counter = __itt_counter_create_typed (site->text, DEFAULT_DOMAIN, __itt_metadata_double);
      __atomic_store_n (&site->counter, counter, __ATOMIC_RELEASE);
    }
  __itt_counter_set_value (counter, &value);
}

static void
next_frame (void)
{
  static bool is_in_frame;

  if (__atomic_exchange_n (&is_in_frame, true, __ATOMIC_RELAXED))
    __itt_frame_end_v3 (default_domain, NULL);
  __itt_frame_begin_v3 (default_domain, NULL);
}

static void
point (Site *site, const CprofRecord *record)
{
  bool is_memory = cprof_target_memory_graph (record->type) != NULL;
  uint64_t bytes = record->value;

  if (is_memory)
    __itt_counter_set_value (memory_counters[record->type], &bytes);

  if (record->type == CPROF_POINT_TYPE_FRAME)
    next_frame ();
  else if (is_memory || record->type == CPROF_POINT_TYPE_MARK)
    __itt_marker (site->domain, __itt_null, site->name, __itt_scope_track);
  else
    plot (site, record->real);
}

static void
event (void *data, const CprofRecord *record)
{
  Site *site = data;
  __itt_id id;

  if (record->kind == CPROF_RECORD_POINT)
    {
      point (site, record);
      return;
    }

  /* An async section is known by its name and number, and a handle's by its name and thread. */
  id = __itt_id_make (site, record->flags & CPROF_SPAN_ASYNC ? record->value : pthread_self ());
  if (record->kind == CPROF_RECORD_SPAN_BEGIN)
    {
      __itt_id_create (site->domain, id);
      __itt_task_begin_overlapped (site->domain, id, __itt_null, site->name);
    }
  else
    {
      __itt_task_end_overlapped (site->domain, id);
      __itt_id_destroy (site->domain, id);
    }
}

static void
thread_name (const char *name)
{
  __itt_thread_set_name (name);
}

const CprofTarget cprof_itt_target = { start, prepare, begin, end, note, event, thread_name };
