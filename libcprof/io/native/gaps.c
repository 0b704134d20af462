/* Says what a trace lacks, and how to get it next time. */
#include "events/filter.h"
#include "io/native/advice.h"
#include "io/native/context.h"
#include "io/native/warning-keys.h"
#include "util/text.h"

#include <inttypes.h>

/* Every real recording has a few odd samples. Below these shares they change no conclusion. */
#define MIN_ODD_SHARE 0.01

static const char *const drop_causes[CPROF_N_DROP_CAUSES] = {
  [CPROF_DROP_MAX_SIZE] = "the trace reached its size limit (raise CPROF_MAX_SIZE or --max-size, "
                          "or keep the newest with CPROF_KEEP_LATEST)",
  [CPROF_DROP_DISK_FULL] = "the disk was full (free some space, or record to another disk)",
  [CPROF_DROP_FILE_LIMIT] = "the trace reached the limit on file sizes (raise `ulimit -f`)",
  [CPROF_DROP_SYSTEM] = "memory ran out, or the program could no longer open or map the trace "
                        "(check its limits and permissions)",
  [CPROF_DROP_SIGNAL] = "a signal handler recorded while its thread was already recording (record "
                        "less in handlers)",
  [CPROF_DROP_TOO_DEEP] = "sections nested too deep (look for a begin with no end)",
  [CPROF_DROP_RING_BUSY] = "the flight recorder had no chunk to spare for so many threads (raise "
                           "CPROF_KEEP_LATEST)",
};

/* Sets or, with no @format, withdraws a warning, unless the file has its own on @key. */
G_GNUC_PRINTF (3, 4)
static void
warn (CprofReadContext *self, const char *key, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list args;

  if (g_hash_table_contains (self->stored_keys, key))
    return;
  if (format == NULL)
    {
      cprof_catalog_warn (self->catalog, key, NULL);
      return;
    }
  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  cprof_catalog_warn (self->catalog, key, "%s", text);
}

static const char *
plural (uint64_t n)
{
  return n == 1 ? "" : "s";
}

static void
assess_ending (CprofReadContext *self, CprofScan scan)
{
  CprofRunInfo *info = cprof_catalog_info (self->catalog);
  const CprofChunks *chunks = self->chunks;
  bool is_complete = (self->state & CPROF_FILE_COMPLETE) != 0;

  if (scan == CPROF_SCAN_GROWING || (scan == CPROF_SCAN_GLIMPSE && !is_complete))
    info->state = CPROF_STATE_LIVE;
  else
    info->state = is_complete && !chunks->is_cut ? CPROF_STATE_COMPLETE : CPROF_STATE_CUT;

  if (scan == CPROF_SCAN_GLIMPSE)
    warn (self, CPROF_WARNING_ENDING,
          "The trace is still being written: this is what it holds so far, with open sections as "
          "unfinished. Read it again later, or follow it with `cprof view`.");
  else if (chunks->is_cut)
    cprof_catalog_warn (self->catalog, "cut",
                        "The file is cut short at byte %" PRIu64 ", and only what comes before is "
                        "shown. If it is a copy, copy it again.",
                        chunks->file_size);
  else if (info->state != CPROF_STATE_CUT || chunks->header_status != CPROF_HEADER_OK)
    return;
  else if (chunks->header.writer_protocol == 0 && (self->state & CPROF_FILE_CLOSED))
    return; /* a whole copy of an incomplete trace, with that one's warnings */
  else if (chunks->header.writer_protocol == 0)
    warn (self, CPROF_WARNING_ENDING,
          "The file stops before the end of the recording, and open sections show as unfinished. "
          "If it is a copy, copy it again.");
  else if (cprof_catalog_find_property (self->catalog, "record.cwd") != NULL)
    warn (self, CPROF_WARNING_ENDING,
          "`cprof record` was killed, so its last moments are missing and the kernel's frames may "
          "have no names. Open sections show as unfinished. SIGTERM ends a recording cleanly.");
  else
    warn (self, CPROF_WARNING_ENDING,
          "The program did not close the trace: it was killed, crashed, or left by _exit or exec. "
          "Every finished section is here, and open ones show as unfinished. If it ends that way "
          "on purpose, call cprof_recording_stop() first.");
}

static void
assess_damage (CprofReadContext *self)
{
  const CprofChunks *chunks = self->chunks;
  uint64_t n_places = chunks->damage.n_places;

  if (chunks->header_status == CPROF_HEADER_DAMAGED
      || chunks->header_status == CPROF_HEADER_FOREIGN)
    cprof_catalog_warn (self->catalog, "header",
                        "The file's header is damaged, so it is not known when the run began, how "
                        "it ended or what it dropped. If it is a copy, copy it again.");
  if (n_places > 0)
    cprof_catalog_warn (self->catalog, "damage",
                        "The file is damaged in %" PRIu64
                        " place%s, first in the chunk at byte %" PRIu64
                        ". What was there is left out; if the file is a copy, copy it again.",
                        n_places, plural (n_places), chunks->damage.first_offset);
  if (self->definitions->n_undefined > 0)
    cprof_catalog_warn (self->catalog, "names",
                        "The file has lost %" PRIu64 " of the names that its events use. They show "
                        "as [lost name], [unknown] or [truncated].",
                        self->definitions->n_undefined);
}

static void
assess_window (CprofReadContext *self)
{
  warn (self, "overwritten",
        "This flight recorder has overwritten older events, and sections that began among them "
        "are cut. Raise CPROF_KEEP_LATEST or --keep-latest to keep more.");
  if (self->has_heap)
    warn (self, "overwritten.heap",
          "The heap's figures count only the blocks that were allocated in the window. Older "
          "blocks are unknown, so the true peak and leaks may be larger.%s",
          self->is_followed ? " A block whose freeing was overwritten unread seems kept." : "");
  if (self->has_locks)
    warn (self, "overwritten.locks",
          "The time lost to locks counts only the waits that ended in the window, and of those "
          "only the part inside it.");
}

static void
assess_drops (CprofReadContext *self)
{
  CprofRunInfo *info = cprof_catalog_info (self->catalog);
  const CprofFileHeader *header = &self->chunks->header;
  g_autoptr (GString) causes = g_string_new (NULL);
  uint64_t total = 0;

  for (unsigned cause = 0; cause < CPROF_N_DROP_CAUSES; cause++)
    {
      uint64_t n = MIN (MAX (self->n_dropped[cause], header->n_dropped[cause]),
                        INT64_MAX / CPROF_N_DROP_CAUSES);

      total += n;
      if (drop_causes[cause] != NULL && (n > 0 || header->full_cause == cause))
        g_string_append_printf (causes, "%s%s", causes->len > 0 ? ", and " : " because ",
                                drop_causes[cause]);
    }
  info->n_dropped = total;
  if (total > 0)
    warn (self, CPROF_WARNING_DROPPED, "The recorder dropped %" PRIu64 " event%s%s.", total,
          plural (total), causes->str);

  if (header->n_reused > 0 && !self->is_followed
      && cprof_catalog_find_property (self->catalog, CPROF_PROPERTY_RANGE) == NULL)
    cprof_catalog_add_property (self->catalog, CPROF_PROPERTY_RANGE, "");
  if (header->ring_chunk_size != 0
      && (self->n_gaps > 0 || self->n_overwritten > 0
          || (header->n_reused > 0 && !self->is_followed)))
    assess_window (self);
  else if (self->n_gaps > 0 && total == 0 && self->chunks->damage.n_places == 0
           && !self->chunks->is_cut)
    warn (self, "gaps",
          "Events are missing in %" PRIu64 " place%s where the file is blank, as after a crash of "
          "the machine. The sections around them have too much self time.",
          self->n_gaps, plural (self->n_gaps));
}

static void
assess_stray_ends (CprofReadContext *self)
{
  uint64_t n_ignored = self->chunks->header.n_unmatched_ends;
  g_autofree char *culprit = cprof_stray_ends_explain (self->stray_ends, self->catalog);

  if (culprit != NULL)
    warn (self, "unmatched-ends", "%s", culprit);
  else if (n_ignored > 0)
    warn (self, "unmatched-ends",
          "CPROF_END() was ignored %" PRIu64
          " time%s, since no CPROF_BEGIN() was open in this trace. "
          "Unless the trace began inside those sections, look for an end too many.",
          n_ignored, plural (n_ignored));
}

static int
percent (double part, double whole)
{
  return (int) (100 * part / whole + 0.5);
}

static bool
was_sampled_with (CprofReadContext *self, const char *method)
{
  return g_strcmp0 (cprof_catalog_find_property (self->catalog, "record.method"), method) == 0;
}

/* The event in which the largest share of samples has some fault. */
typedef struct
{
  const char *event;
  double share;
  gboolean is_of_waits;
} Worst;

static void
consider (Worst *worst, const CprofSampledEvent *event, uint64_t n_odd, uint64_t n_samples)
{
  if (n_odd > 0 && n_odd >= MIN_ODD_SHARE * n_samples && n_odd > worst->share * n_samples)
    *worst = (Worst){ event->name, (double) n_odd / n_samples,
                      (event->flags & CPROF_SAMPLED_WAITS) != 0 };
}

static void
assess_losses (CprofReadContext *self, const CprofSampledEvent *event)
{
  g_autofree char *key = g_strconcat (CPROF_WARNING_SAMPLES "lost:", event->name, NULL);

  if (event->n_lost > 0)
    warn (self, key,
          "%" PRId64 " %s sample%s lost because they came faster than they were collected. Record "
          "less often (-F or -c) or with a smaller --stack-size, or raise `ulimit -l`.",
          event->n_lost, event->name, event->n_lost == 1 ? " was" : "s were");
}

static const char *
find_least_named_module (CprofReadContext *self)
{
  const char *worst = NULL;
  gsize most = 0;
  GHashTableIter iter;
  gpointer module, count;

  g_hash_table_iter_init (&iter, self->unnamed_in);
  while (g_hash_table_iter_next (&iter, &module, &count))
    if (GPOINTER_TO_SIZE (count) > most
        || (GPOINTER_TO_SIZE (count) == most && g_strcmp0 (module, worst) < 0))
      {
        worst = module;
        most = GPOINTER_TO_SIZE (count);
      }
  return worst;
}

static void
assess_samples (CprofReadContext *self)
{
  const char *key = CPROF_WARNING_SAMPLES "symbols";
  const char *module = find_least_named_module (self);
  Worst cut = { 0 }, unnamed = { 0 };
  g_autofree char *on_cut = NULL;
  g_autofree char *on_unnamed = NULL;

  for (uint32_t i = 0; i < cprof_catalog_n_events (self->catalog); i++)
    {
      const CprofSampleCounts *tally = cprof_id_table_put (&self->sample_counts, i);
      const CprofSampledEvent *event = cprof_catalog_event (self->catalog, i);

      assess_losses (self, event);
      consider (&cut, event, tally->n_truncated, tally->n_samples);
      consider (&unnamed, event, tally->n_unnamed, tally->n_samples);
    }

  if (cut.event != NULL)
    on_cut = cprof_advise_on_cut_stacks (self->catalog, cut.is_of_waits);
  if (unnamed.event != NULL)
    on_unnamed = cprof_advise_on_unnamed_code (self->catalog, module);

  if (cut.event == NULL)
    warn (self, CPROF_WARNING_SAMPLES "cut", NULL);
  else
    warn (self, CPROF_WARNING_SAMPLES "cut",
          "%d%% of the %s stacks are cut, and hang under [truncated]. %s", percent (cut.share, 1),
          cut.event, on_cut);

  if (unnamed.event == NULL)
    warn (self, key, NULL);
  else
    warn (self, key, "%d%% of the %s samples are in code with no symbols, most of them %s%s. %s",
          percent (unnamed.share, 1), unnamed.event, module != NULL ? "in " : "outside any file",
          module ?: "", on_unnamed);
}

/* Only for a finished original: a live sampler may not have seen a thread yet, and a copy already
 * stores the warning. */
static void
assess_waits (CprofReadContext *self, CprofScan scan)
{
  uint32_t n_threads;

  if (!(self->state & CPROF_FILE_HAS_WAITS) || self->chunks->header.writer_protocol == 0
      || self->chunks->header.n_reused > 0 || scan != CPROF_SCAN_AT_REST
      || !was_sampled_with (self, "perf"))
    return;
  n_threads = cprof_tasks_count_unobserved (self->tasks);
  if (n_threads > 0)
    warn (self, "unobserved",
          "The sampler did not recognise %" PRIu32 " thread%s with sections, whose waiting time "
          "therefore reads as running. cprof_sampling_start() covers neither child processes nor "
          "threads that ended before it, and `cprof record` must run inside a container or "
          "sandbox, not around it.",
          n_threads, plural (n_threads));
}

void
cprof_read_assess (CprofReadContext *self, CprofScan scan)
{
  assess_ending (self, scan);
  assess_damage (self);
  assess_drops (self);
  assess_stray_ends (self);
  assess_samples (self);
  assess_waits (self, scan);
}
