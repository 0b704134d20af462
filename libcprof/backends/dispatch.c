/* Passes each event to every target (another profiler), with that target's data for the site. */
#include "backends/target.h"
#include "record/table.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct
{
  CprofTargetSite site;
  void *data[CPROF_MAX_TARGETS];
} Shared;

static const CprofTarget *targets[CPROF_MAX_TARGETS];
static size_t n_targets;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CprofByteTable shared_sites;

/* Other threads, and destructors, go on recording while a target's library shuts down. */
static void
stop (void)
{
  __atomic_store_n (&n_targets, 0, __ATOMIC_RELAXED);
}

static size_t
count_targets (void)
{
  return __atomic_load_n (&n_targets, __ATOMIC_RELAXED);
}

/* Returns the string after @text in a key, or NULL if it is empty. */
static const char *
after (const char **text)
{
  *text += strlen (*text) + 1;
  return **text != '\0' ? *text : NULL;
}

static Shared *
add_site (CprofBytes key, uint32_t line)
{
  Shared fresh = { .site.line = line };
  Shared *shared =
      cprof_byte_table_add (&shared_sites, key, &fresh, sizeof fresh, &fresh.site.name);
  const char *text;

  if (shared == NULL)
    return NULL;
  text = shared->site.name;
  shared->site.subsystem = after (&text);
  shared->site.file = after (&text);
  for (size_t i = 0; i < count_targets (); i++)
    shared->data[i] = targets[i]->prepare (&shared->site);
  return shared;
}

/* The bare name of a function would not tell classes or a template's instances apart. */
static const char *
name_of (const CprofCallSite_ *site)
{
  if (site->line & CPROF_HAS_FUNCTION_)
    return ((const CprofFunctionSite_ *) site)->function;
  return site->name != NULL ? site->name : "(unnamed)";
}

/* Returns NULL if memory runs out. */
static Shared *
share (CprofCallSite_ *site)
{
  uint64_t *word = &site->state[CPROF_SITE_BACKEND_WORD];
  Shared *shared = (Shared *) (uintptr_t) __atomic_load_n (word, __ATOMIC_ACQUIRE);
  char *key;
  int length;

  if (shared != NULL)
    return shared;

  length = asprintf (&key, "%s%c%s%c%s%c%u", name_of (site), 0,
                     site->subsystem != NULL ? site->subsystem : "", 0,
                     site->file != NULL ? site->file : "", 0, (unsigned) site->line);
  if (length < 0)
    return NULL;

  pthread_mutex_lock (&lock);
  shared = cprof_byte_table_find (&shared_sites, (CprofBytes){ key, length });
  if (shared == NULL)
    shared = add_site ((CprofBytes){ key, length }, site->line);
  pthread_mutex_unlock (&lock);
  free (key);
  __atomic_store_n (word, (uintptr_t) shared, __ATOMIC_RELEASE);
  return shared;
}

static void *
data_of (const Shared *shared, size_t target)
{
  return shared != NULL ? shared->data[target] : NULL;
}

/* A context holds the shared site, and then the token. */
static void *
data_in (const CprofBackendContext *context, size_t target)
{
  return data_of ((const Shared *) (uintptr_t) context->words[0], target);
}

static void
on_begin (CprofCallSite_ *site, const void *caller, CprofBackendContext *context)
{
  *context = (CprofBackendContext){ { (uintptr_t) share (site) } };
  for (size_t i = 0; i < count_targets (); i++)
    if (data_in (context, i) != NULL)
      context->words[1] |= targets[i]->begin (data_in (context, i), caller);
}

static void
on_end (const CprofBackendContext *context)
{
  for (size_t i = count_targets (); i-- > 0;)
    if (data_in (context, i) != NULL)
      targets[i]->end (data_in (context, i), context->words[1]);
}

static void
on_note (const CprofBackendContext *context, const CprofRecord *record)
{
  for (size_t i = 0; i < count_targets (); i++)
    if (data_in (context, i) != NULL)
      targets[i]->note (data_in (context, i), context->words[1], record);
}

static void
on_event (CprofCallSite_ *site, const CprofRecord *record)
{
  const Shared *shared = share (site);

  for (size_t i = 0; i < count_targets (); i++)
    if (data_of (shared, i) != NULL)
      targets[i]->event (data_of (shared, i), record);
}

static void
on_thread_name (const char *name)
{
  for (size_t i = 0; i < count_targets (); i++)
    targets[i]->thread_name (name);
}

const CprofBackend *
cprof_target_add (const CprofTarget *target)
{
  static const CprofBackend backend = { on_begin, on_end, on_note, on_event, on_thread_name };

  if (target->start ())
    {
      targets[n_targets++] = target;
      /* Registered after the target's own clean-up, so it runs before it. */
      atexit (stop);
    }
  return n_targets > 0 ? &backend : NULL;
}
