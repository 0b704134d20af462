/* Splices a row's runs from its last answer and from queries for the rest, which is exact because
 * runs do not depend on the range. */
#include "store/run-cache.h"

#include "store/lane.h"

/* More than any screen shows. */
#define MAX_ROWS 256

typedef struct
{
  CprofQuery query;
  GArray *runs;
} Answer;

struct CprofRunCache
{
  CprofTrace *trace;
  GHashTable *answers; /* by lane */
  GArray *fresh;
};

static void
free_answer (gpointer data)
{
  g_array_unref (((Answer *) data)->runs);
  g_free (data);
}

CprofRunCache *
cprof_run_cache_new (CprofTrace *trace)
{
  CprofRunCache *self = g_new (CprofRunCache, 1);

  self->trace = cprof_trace_ref (trace);
  self->answers = g_hash_table_new_full (NULL, NULL, NULL, free_answer);
  self->fresh = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  return self;
}

void
cprof_run_cache_free (CprofRunCache *self)
{
  g_hash_table_unref (self->answers);
  g_array_unref (self->fresh);
  cprof_trace_unref (self->trace);
  g_free (self);
}

static Answer *
find_answer (CprofRunCache *self, const CprofLaneView *lane)
{
  Answer *answer = g_hash_table_lookup (self->answers, lane);

  if (answer != NULL)
    return answer;
  if (g_hash_table_size (self->answers) == MAX_ROWS)
    g_hash_table_remove_all (self->answers);
  answer = g_new0 (Answer, 1);
  answer->runs = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  g_hash_table_insert (self->answers, (gpointer) lane, answer);
  return answer;
}

/* Appends those of @source that touch @query's range and come after the last of @runs. */
static void
splice (GArray *runs, const GArray *source, const CprofQuery *query)
{
  const CprofRun *all = (const CprofRun *) (void *) source->data;
  uint64_t next = runs->len > 0 ? g_array_index (runs, CprofRun, runs->len - 1).index + 1 : 0;
  guint first = 0, end = source->len;

  while (first < end && (all[first].end_ns < query->from_ns || all[first].index < next))
    first++;
  while (first < end && all[end - 1].start_ns > query->to_ns)
    end--;
  if (first < end)
    g_array_append_vals (runs, all + first, end - first);
}

static void
splice_fresh (CprofRunCache *self, const CprofTrack *track, CprofQuery part, int64_t from_ns,
              int64_t to_ns, GArray *runs)
{
  part.from_ns = from_ns;
  part.to_ns = to_ns;
  cprof_track_query (track, &part, self->fresh);
  splice (runs, self->fresh, &part);
}

void
cprof_run_cache_query (CprofRunCache *self, const CprofTrack *track, const CprofQuery *query,
                       GArray *runs)
{
  const CprofQuery *old;
  Answer *answer;

  if (track->kind != CPROF_TRACK_SECTIONS || query->n_rows != 1
      || query->first_row >= track->n_rows)
    {
      cprof_track_query (track, query, runs);
      return;
    }

  answer = find_answer (self, &track->lanes[query->first_row]);
  old = &answer->query;
  if (old->bucket_ns != query->bucket_ns || old->crowd_ns != query->crowd_ns
      || old->from_ns > query->to_ns || old->to_ns < query->from_ns)
    cprof_track_query (track, query, runs);
  else
    {
      g_array_set_size (runs, 0);
      if (query->from_ns < old->from_ns)
        splice_fresh (self, track, *query, query->from_ns, old->from_ns, runs);
      splice (runs, answer->runs, query);
      if (query->to_ns > old->to_ns)
        splice_fresh (self, track, *query, old->to_ns, query->to_ns, runs);
      /* The wider answer stays, so that the pointer's small queries cost the next frame nothing. */
      if (query->from_ns >= old->from_ns && query->to_ns <= old->to_ns)
        return;
    }
  answer->query = *query;
  g_array_append_vals (g_array_set_size (answer->runs, 0), runs->data, runs->len);
}
