/* The instances of one section: the slowest, and totals by annotation and by thread. */
#pragma once

#include "events/match.h"
#include "store/trace.h"

/* cprof_find_section() finds one in a trace by its site, thread and start. */
typedef struct
{
  uint32_t site;
  uint32_t thread;
  int64_t start_ns;
  int64_t length_ns;
  const char *note; /* its annotation, or NULL */
  CprofEdgeKind ending;
} CprofInstance;

/* The finished instances of one annotation or one thread. */
typedef struct
{
  CprofInstance slowest; /* has that annotation or thread */
  uint64_t n_calls;
  int64_t total_ns;
} CprofInstanceGroup;

/* It never changes, so threads may share it. Each list has the longest first. */
typedef struct
{
  uint64_t n_instances;
  GArray *slowest;   /* of CprofInstance */
  GArray *by_note;   /* of CprofInstanceGroup; empty if none has an annotation */
  GArray *by_thread; /* of CprofInstanceGroup */
} CprofInstances;

void cprof_instances_unref (CprofInstances *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofInstances, cprof_instances_unref)

typedef gboolean (*CprofInstanceTest) (const CprofInstance *instance, gpointer data);

/* Lists the sections of @match that @filter and @keeps, each unless NULL, keep, with at most
 * @max_slowest in `slowest`. Returns NULL only if @progress stops it. */
CprofInstances *cprof_instances_of_trace (const CprofTrace *trace, const CprofFilter *filter,
                                          const CprofMatch *match, CprofInstanceTest keeps,
                                          gpointer data, guint max_slowest,
                                          const CprofProgress *progress, GError **error);

/* A sink that does the same while a file is read. Its memory follows @max_slowest and the number of
 * different annotations. @name is as in events/resolve.h, and must outlive it. */
typedef struct CprofInstanceFinder CprofInstanceFinder;

CprofInstanceFinder *cprof_instance_finder_new (CprofCatalog *catalog, const char *name,
                                                guint max_slowest);
CprofSink *cprof_instance_finder_input (CprofInstanceFinder *self);
/* Fails where the name does not resolve. */
CprofInstances *cprof_instance_finder_finish (CprofInstanceFinder *self, GError **error);
void cprof_instance_finder_free (CprofInstanceFinder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofInstanceFinder, cprof_instance_finder_free)
