/* An ITT collector that prints each call. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INTEL_NO_MACRO_BODY
#define INTEL_ITTNOTIFY_API_PRIVATE
#include <ittnotify.h>

#define SAY(...) dprintf (1, __VA_ARGS__)
#define MAX_OBJECTS 32

struct ___itt_counter
{
  const char *name;
  __itt_metadata_type type;
};

/* Without this, the library takes the collector for one of the oldest kind. */
const char *
__itt_api_version (void)
{
  return "test";
}

__itt_domain *
__itt_domain_create (const char *name)
{
  static __itt_domain domains[MAX_OBJECTS];
  static int n;

  domains[n] = (__itt_domain){ .flags = 1, .nameA = strdup (name) };
  return &domains[n++];
}

__itt_string_handle *
__itt_string_handle_create (const char *name)
{
  static __itt_string_handle handles[MAX_OBJECTS];
  static int n;

  handles[n].strA = strdup (name);
  return &handles[n++];
}

__itt_counter
__itt_counter_create_typed (const char *name, const char *domain, __itt_metadata_type type)
{
  static struct ___itt_counter counters[MAX_OBJECTS];
  static int n;

  counters[n] = (struct ___itt_counter){ strdup (name), type };
  return &counters[n++];
}

void
__itt_counter_set_value (__itt_counter id, void *value_ptr)
{
  SAY ("counter %s %g\n", id->name,
       id->type == __itt_metadata_double ? *(double *) value_ptr
                                         : (double) *(unsigned long long *) value_ptr);
}

void
__itt_thread_set_name (const char *name)
{
  SAY ("thread %s\n", name);
}

void
__itt_task_begin (const __itt_domain *domain, __itt_id taskid, __itt_id parentid,
                  __itt_string_handle *name)
{
  SAY ("task %s %s\n", domain->nameA, name->strA);
}

void
__itt_task_end (const __itt_domain *domain)
{
  SAY ("task end %s\n", domain->nameA);
}

/* Numbers ids in the order first seen. */
static int
number_of (__itt_id id)
{
  static __itt_id ids[MAX_OBJECTS];
  static int n;

  for (int i = 0; i < n; i++)
    if (memcmp (&ids[i], &id, sizeof id) == 0)
      return i;
  ids[n] = id;
  return n++;
}

void
__itt_task_begin_overlapped (const __itt_domain *domain, __itt_id taskid, __itt_id parentid,
                             __itt_string_handle *name)
{
  SAY ("overlapped %d %s\n", number_of (taskid), name->strA);
}

void
__itt_task_end_overlapped (const __itt_domain *domain, __itt_id taskid)
{
  SAY ("overlapped %d end\n", number_of (taskid));
}

void
__itt_metadata_str_add (const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                        const char *data, size_t length)
{
  SAY ("%s %.*s\n", key->strA, (int) length, data);
}

void
__itt_metadata_add (const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                    __itt_metadata_type type, size_t count, void *data)
{
  SAY ("%s %x\n", key->strA, *(unsigned int *) data);
}

void
__itt_marker (const __itt_domain *domain, __itt_id id, __itt_string_handle *name, __itt_scope scope)
{
  SAY ("marker %s\n", name->strA);
}

void
__itt_frame_begin_v3 (const __itt_domain *domain, __itt_id *id)
{
  SAY ("frame\n");
}

void
__itt_frame_end_v3 (const __itt_domain *domain, __itt_id *id)
{
  SAY ("frame end\n");
}
