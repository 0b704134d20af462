/* Keeps a cursor in each depth's lane, and moves up and down among them. */
#include "store/walk.h"

typedef struct
{
  const CprofLaneBar *next; /* points at `nothing` once past the range */
  const CprofLaneBar *limit;
  uint64_t limit_index;
  const CprofLaneView *lane;
  /* Of the section that is open there. */
  int64_t end_ns;
  uint32_t word;
  CprofLaneBar room[CPROF_PACK_BARS];
} Cursor;

struct CprofWalk
{
  int64_t to_ns;
  uint32_t first_row;
  uint32_t n_rows;
  Cursor *cursor;
  gboolean is_first; /* the innermost open section starts with its first child, which is next */
  const Cursor *fence;
  int64_t fence_ns;
  /* The first stands for the parent of the first row, and the one past the last row is empty. */
  Cursor cursors[];
};

/* Stands for no bar. Compared as unsigned it ends after every parent, so it is nobody's child. */
static const CprofLaneBar nothing = { -1, -1, 0 };

/* Takes the bars from @index to the end of its pack, or of the range. */
static void
load_bars (Cursor *cursor, uint64_t index, int64_t to_ns)
{
  const CprofLaneView *lane = cursor->lane;
  uint64_t n_bars = lane->n_bars - index;

  cursor->next = &lane->open;
  if (index < lane->n_closed)
    {
      n_bars = MIN (CPROF_PACK_BARS - index % CPROF_PACK_BARS, lane->n_closed - index);
      cursor->next = cprof_pack_open (cprof_lane_view_pack (lane, index), cursor->room)
                     + index % CPROF_PACK_BARS;
      cprof_pack_prefetch (cprof_lane_view_pack (lane, index + 2 * CPROF_PACK_BARS));
    }
  while (n_bars > 0 && cursor->next[n_bars - 1].start_ns > to_ns)
    n_bars--;
  if (n_bars == 0)
    cursor->next = &nothing;
  cursor->limit = cursor->next + n_bars;
  cursor->limit_index = index + n_bars;
}

/* Moves the current cursor and all deeper ones. */
static void
seek (CprofWalk *self, int64_t time_ns)
{
  for (Cursor *cursor = self->cursor; cursor <= self->cursors + self->n_rows; cursor++)
    load_bars (cursor, cprof_lane_view_seek (cursor->lane, time_ns), self->to_ns);
}

CprofWalk *
cprof_walk_new (const CprofTrack *track, uint32_t first_row, int64_t from_ns, int64_t to_ns)
{
  uint32_t n_rows = track->n_lanes - first_row;
  CprofWalk *self = g_malloc (sizeof *self + (n_rows + (size_t) 2) * sizeof (Cursor));

  *self = (CprofWalk){ to_ns, first_row, n_rows, self->cursors + 1, TRUE, NULL, INT64_MAX };
  self->cursors[0].end_ns = INT64_MAX;
  for (uint32_t i = 0; i < n_rows; i++)
    self->cursors[i + 1].lane = &track->lanes[first_row + i];
  self->cursors[n_rows + 1].next = &nothing;
  seek (self, from_ns);
  return self;
}

void
cprof_walk_free (CprofWalk *self)
{
  g_free (self);
}

static inline gboolean
is_child (const CprofLaneBar *bar, const Cursor *parent, gboolean is_first)
{
  return ((uint64_t) bar->end_ns <= (uint64_t) parent->end_ns)
         & (is_first | ((bar->word & CPROF_WORD_FIRST_CHILD) == 0));
}

size_t
cprof_walk_read (CprofWalk *self, CprofEdge *edges, const CprofLaneExtra **note)
{
  const uint32_t note_bit = note != NULL ? CPROF_WORD_HAS_EXTRA : 0;
  const CprofEdge *limit = edges + CPROF_WALK_BATCH - 1;
  gboolean is_first = self->is_first;
  Cursor *cursor = self->cursor;
  CprofEdge *edge = edges;

  if (note != NULL)
    *note = NULL;
  while (edge < limit)
    {
      CprofLaneBar bar = *cursor->next;

      if (!is_child (&bar, cursor - 1, is_first))
        {
          if (cursor == self->cursors + 1)
            break;
          cursor--;
          *edge++ = (CprofEdge){ cursor->end_ns, 0, cprof_word_ending (cursor->word) };
          is_first = FALSE;
          continue;
        }
      if (G_UNLIKELY (bar.start_ns >= self->fence_ns) && cursor == self->fence)
        break;

      *edge++ = (CprofEdge){ bar.start_ns, bar.word & CPROF_WORD_SITE, CPROF_EDGE_BEGIN };
      if (note != NULL && G_UNLIKELY (bar.word & note_bit))
        {
          *note = cprof_lane_view_extra (cursor->lane,
                                         cursor->limit_index - (cursor->limit - cursor->next));
          limit = edge;
        }
      if (G_UNLIKELY (++cursor->next == cursor->limit))
        load_bars (cursor, cursor->limit_index, self->to_ns);
      is_first = (bar.word & CPROF_WORD_HAS_CHILDREN) != 0;
      if (bar.word & (CPROF_WORD_HAS_CHILDREN | note_bit))
        {
          cursor->end_ns = bar.end_ns;
          cursor++->word = bar.word;
          /* Its own children may all lie before the range. */
          is_first &= cursor->next->start_ns == bar.start_ns;
        }
      else
        *edge++ = (CprofEdge){ bar.end_ns, 0, cprof_word_ending (bar.word) };
    }
  self->cursor = cursor;
  self->is_first = is_first;
  return (size_t) (edge - edges);
}

void
cprof_walk_set_fence (CprofWalk *self, uint32_t row, int64_t time_ns)
{
  self->fence = &self->cursors[row - self->first_row + 1];
  self->fence_ns = time_ns;
}

void
cprof_walk_clear_fence (CprofWalk *self)
{
  self->fence = NULL;
  self->fence_ns = INT64_MAX;
}

void
cprof_walk_skip (CprofWalk *self, int64_t end_ns)
{
  seek (self, end_ns + 1);
  self->is_first = FALSE;
}
