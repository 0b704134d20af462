/* Merges another tally, or a digest, into a section tally. */
#include "analysis/section-tally-private.h"

typedef struct
{
  uint32_t number;
  Site sums;
} UsedSite;

struct CprofDigest
{
  GArray *sites; /* of UsedSite */
  GArray *paths; /* of CprofPath, whose top is the segment's parent */
  uint64_t n_sections;
  uint64_t ns; /* of the outermost ones, as are their waits */
  Waited waited;
  size_t size_bytes;
};

/* All but the total, which the caller may have to count once. */
static void
merge_site (Site *stats, const Site *other)
{
  if (other->end_max_ns > stats->end_max_ns)
    {
      stats->end_max_ns = other->end_max_ns;
      stats->slowest_thread = other->slowest_thread;
      stats->slowest_start_ns = other->slowest_start_ns;
    }
  stats->inverse_min_ns = MAX (stats->inverse_min_ns, other->inverse_min_ns);
  stats->self_ns += other->self_ns;
  stats->sum_ns += other->sum_ns;
  add_waited (&stats->self_waited, other->self_waited);
  stats->n_cut += other->n_cut;
  stats->n_unfinished += other->n_unfinished;
  cprof_histogram_merge (&stats->lengths, &other->lengths);
}

void
cprof_section_tally_merge (CprofSectionTally *self, const CprofSectionTally *other)
{
  for (guint i = 0; i < other->sites->len; i++)
    {
      const Site *sums = &g_array_index (other->sites, Site, i);

      merge_site (find_site (self, i), sums);
      add_total (&find_site (self, i)->total, &sums->total);
    }
  if (self->paths != NULL)
    cprof_path_table_graft (self->paths, CPROF_NONE, other->paths->paths);
}

CprofSectionTally *
cprof_section_tally_new_for_digest (CprofCatalog *catalog, uint32_t thread, uint32_t n_path_slots)
{
  CprofSectionTally *self = cprof_section_tally_new (catalog, TRUE);
  Thread *state = find_thread (self, self->current_thread = thread);

  cprof_path_table_reserve (self->paths, n_path_slots);
  /* A dummy open section stands for the segment's parent, and collects the time of its children. */
  make_room (state, 1);
  state->open[state->n_open++] = (Open){ .path = CPROF_NONE, .path_hash = CPROF_PATH_TOP_HASH };
  return self;
}

static void
clear_used_site (gpointer data)
{
  cprof_histogram_clear (&((UsedSite *) data)->sums.lengths);
}

CprofDigest *
cprof_section_tally_take_digest (CprofSectionTally *self)
{
  CprofDigest *digest = g_atomic_rc_box_new (CprofDigest);
  const Thread *state = find_thread (self, self->current_thread);

  *digest = (CprofDigest){
    .sites = g_array_new (FALSE, FALSE, sizeof (UsedSite)),
    .paths = g_array_ref (self->paths->paths),
    .n_sections = state->n_begun,
    .ns = state->open[0].children_ns,
    .waited = state->open[0].children_waited,
    .size_bytes = self->paths->paths->len * sizeof (CprofPath),
  };
  g_array_set_clear_func (digest->sites, clear_used_site);
  for (guint i = 0; i < self->sites->len; i++)
    {
      Site *sums = find_site (self, i);

      if (sums->lengths.n_values + sums->n_cut + sums->n_unfinished == 0)
        continue;
      g_array_append_vals (digest->sites, &(UsedSite){ i, *sums }, 1);
      digest->size_bytes += sizeof (UsedSite) + cprof_histogram_size_bytes (&sums->lengths);
      sums->lengths = (CprofHistogram){ 0 };
    }
  return digest;
}

void
cprof_section_tally_add_digest (CprofSectionTally *self, uint32_t thread, const CprofDigest *digest)
{
  Thread *state = cprof_section_tally_switch_thread (self, thread);
  Open *parent = state->n_open > 0 ? &state->open[state->n_open - 1] : NULL;

  for (guint i = 0; i < digest->sites->len; i++)
    {
      const UsedSite *used = &g_array_index (digest->sites, UsedSite, i);
      Site *stats = find_site (self, used->number);

      merge_site (stats, &used->sums);
      add_once (state, stats, &used->sums.total);
    }
  state->n_begun += digest->n_sections;
  if (parent != NULL)
    {
      parent->children_ns += digest->ns;
      add_waited (&parent->children_waited, digest->waited);
    }
  if (self->paths != NULL)
    cprof_path_table_graft (self->paths, parent != NULL ? parent->path : CPROF_NONE, digest->paths);
}

double
cprof_digest_section_bytes (const CprofDigest *digest)
{
  return (double) digest->size_bytes / (double) digest->n_sections;
}

CprofDigest *
cprof_digest_ref (CprofDigest *digest)
{
  return g_atomic_rc_box_acquire (digest);
}

static void
clear_digest (gpointer data)
{
  g_array_unref (((CprofDigest *) data)->sites);
  g_array_unref (((CprofDigest *) data)->paths);
}

void
cprof_digest_unref (CprofDigest *digest)
{
  g_atomic_rc_box_release_full (digest, clear_digest);
}
