/* Decides when a copy is due, and makes it. */
#include "record/saver.h"

#include "base/duration.h"
#include "cli.h"
#include "format/saved.h"
#include "record/save.h"
#include "record/slow-watcher.h"
#include "sampling/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define SUFFIX ".cprof"
#define POLL_US 20000
#define SHORT_POLL_US 2000
/* A copy includes this much of what follows a slow section, unless that would take more than a
 * share of the ring, and so threaten the section itself. */
#define AFTERMATH_NS (250 * CPROF_NS_PER_MS)
#define AFTERMATH_RING_SHARE 8
/* For the collector to write what it has up to now. */
#define COLLECTOR_PATIENCE_NS (200 * CPROF_NS_PER_MS)

struct CprofSaver
{
  CprofRecordJob *job;
  const CprofFileHeader *header;
  int fd;
  GThread *thread; /* NULL until there is work */

  /* Atomic. */
  gboolean is_requested;
  gboolean wants_update;
  gboolean is_ending;

  /* The thread's. */
  CprofSlowWatcher *watcher;
  char *cause_name; /* NULL unless a copy for @cause is due */
  CprofSlowSection cause;
  uint64_t due_ns;
  uint64_t due_turn;
  int64_t next_allowed_ns; /* in the trace's time */
  uint64_t n_caused;
  uint64_t n_passed_over;
  unsigned number; /* of the last copy */
};

static uint64_t
ring_turn (const CprofSaver *self)
{
  return __atomic_load_n (&self->header->ring_turn, __ATOMIC_RELAXED);
}

static void
on_slow (const CprofSlowSection *section, gpointer data)
{
  CprofSaver *self = data;

  if (self->cause_name != NULL || section->end_ns < self->next_allowed_ns)
    {
      self->n_passed_over++;
      return;
    }
  self->cause = *section;
  self->cause.name = self->cause_name = g_strdup (section->name);
  self->next_allowed_ns =
      section->end_ns + MIN (self->job->save_interval_ns, INT64_MAX - section->end_ns);
  self->due_ns = self->header->origin_monotonic_ns + section->end_ns + AFTERMATH_NS;
  self->due_turn = ring_turn (self) + self->header->ring_length / AFTERMATH_RING_SHARE;
  /* The names of new frames can be looked up meanwhile. */
  g_atomic_int_set (&self->wants_update, TRUE);
}

/* The copies of an earlier run are passed over. */
static char *
choose_path (CprofSaver *self)
{
  const char *output = self->job->output;
  size_t length = strlen (output) - (g_str_has_suffix (output, SUFFIX) ? strlen (SUFFIX) : 0);

  for (;;)
    {
      g_autofree char *path =
          g_strdup_printf ("%.*s-%u" SUFFIX, (int) length, output, ++self->number);

      if (!g_file_test (path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return g_steal_pointer (&path);
    }
}

static void
await_collector (CprofSaver *self, uint64_t last_turn)
{
  uint64_t end_ns = cprof_now_ns () + COLLECTOR_PATIENCE_NS;

  g_atomic_int_set (&self->wants_update, TRUE);
  while (g_atomic_int_get (&self->wants_update) && !g_atomic_int_get (&self->is_ending)
         && cprof_now_ns () < end_ns && ring_turn (self) <= last_turn)
    g_usleep (SHORT_POLL_US);
}

static CprofRecord
property (const char *key, const char *value)
{
  return (CprofRecord){ .kind = CPROF_RECORD_PROPERTY,
                        .name = cprof_bytes (key),
                        .text = cprof_bytes (value) };
}

static char *
dup_reason (const CprofSlowSection *section)
{
  if (section == NULL)
    return g_strdup ("SIGUSR1 asked for it");
  return g_strdup_printf ("%s %s %s, over its limit of %s", section->name,
                          section->is_open ? "had not ended after" : "took",
                          cprof_format_duration (section->end_ns - section->start_ns).text,
                          cprof_format_duration (section->limit_ns).text);
}

/* @section is NULL for a copy that was asked for. */
static gboolean
save (CprofSaver *self, const CprofSlowSection *section)
{
  g_autofree char *path = choose_path (self);
  g_autofree char *reason = dup_reason (section);
  CprofRecord facts[4] = { property (CPROF_KEY_SAVED_REASON, reason) };
  char tid[24], range[48];
  int result;

  if (section != NULL)
    {
      g_snprintf (tid, sizeof tid, "%" PRId64, section->tid);
      g_snprintf (range, sizeof range, "%" PRId64 " %" PRId64, section->start_ns, section->end_ns);
      facts[1] = property (CPROF_KEY_SAVED_SECTION, section->name);
      facts[2] = property (CPROF_KEY_SAVED_TID, tid);
      facts[3] = property (CPROF_KEY_SAVED_RANGE, range);
    }
  await_collector (self, ring_turn (self) + self->header->ring_length / AFTERMATH_RING_SHARE);
  result = cprof_save_copy (self->fd, path, facts, section != NULL ? G_N_ELEMENTS (facts) : 1);
  /* Afterwards, since the ring could come round meanwhile; but before the copy is announced. */
  if (result == 0 && self->job->with_source)
    cprof_record_store_source_in_copy (path);
  cprof_record_show_saved (self->job, path, reason, section != NULL ? section->name : NULL, result);
  self->number -= result != 0;
  return result == 0;
}

static void
save_cause (CprofSaver *self)
{
  self->n_caused += save (self, &self->cause);
  g_clear_pointer (&self->cause_name, g_free);
  if (self->n_caused < self->job->save_limit)
    return;
  cprof_cli_message ("that is the last copy that --save-limit allows; SIGUSR1 still saves one");
  g_clear_pointer (&self->watcher, cprof_slow_watcher_free);
}

static gpointer
run (gpointer data)
{
  CprofSaver *self = data;

  for (gboolean is_last = FALSE; !is_last;)
    {
      g_usleep (self->cause_name != NULL ? SHORT_POLL_US : POLL_US);
      is_last = g_atomic_int_get (&self->is_ending);
      /* Reading on could take longer than the ring does to come round. */
      if (self->watcher != NULL && self->cause_name == NULL)
        cprof_slow_watcher_run (self->watcher);
      if (self->cause_name != NULL
          && (is_last || cprof_now_ns () >= self->due_ns || ring_turn (self) > self->due_turn))
        {
          save_cause (self);
          is_last = FALSE;
        }
      if (g_atomic_int_compare_and_exchange (&self->is_requested, TRUE, FALSE))
        save (self, NULL);
    }
  return NULL;
}

/* It inherits the mask that keeps the watched signals for their descriptor. */
static void
start_thread (CprofSaver *self)
{
  g_autoptr (GError) error = NULL;

  if (self->thread == NULL
      && (self->thread = g_thread_try_new ("cprof-save", run, self, &error)) == NULL)
    cprof_cli_message ("cannot save copies: %s", error->message);
}

CprofSaver *
cprof_saver_new (CprofRecordJob *job, CprofWriter *writer)
{
  int fd = open (cprof_writer_path (writer), O_RDONLY | O_CLOEXEC);
  CprofSaver *self;

  if (fd < 0)
    return NULL;
  self = g_new (CprofSaver, 1);
  *self = (CprofSaver){ .job = job, .header = cprof_writer_header (writer), .fd = fd };
  if (job->slow_rules != NULL)
    {
      self->watcher = cprof_slow_watcher_new (fd, job->slow_rules, on_slow, self);
      start_thread (self);
    }
  return self;
}

static void
take_request (CprofSaver *self)
{
  if (!self->job->signals.is_save_requested)
    return;
  self->job->signals.is_save_requested = FALSE;
  g_atomic_int_set (&self->is_requested, TRUE);
  start_thread (self);
}

void
cprof_saver_serve (CprofSaver *self, CprofSession *session)
{
  if (self == NULL)
    return;
  take_request (self);
  if (!g_atomic_int_get (&self->wants_update))
    return;
  cprof_session_update (session);
  g_atomic_int_set (&self->wants_update, FALSE);
}

static void
say_what_was_missed (CprofSaver *self)
{
  const GArray *rules = self->job->slow_rules;

  if (self->n_passed_over > 0)
    cprof_cli_message ("%" PRIu64 " more slow section%s came too soon after a copy to get one; see "
                       "--save-interval",
                       self->n_passed_over, self->n_passed_over == 1 ? "" : "s");
  /* Once the watcher has stopped, a name may have been missed. */
  for (guint i = 0; self->watcher != NULL && i < rules->len; i++)
    if (!g_array_index (rules, CprofSlowRule, i).was_met)
      {
        g_autofree char *message =
            g_strdup_printf ("--save-slow: the program recorded no section called \"%s\"",
                             g_array_index (rules, CprofSlowRule, i).name);

        cprof_record_warn (message, self->job);
      }
}

void
cprof_saver_finish (CprofSaver *self)
{
  if (self == NULL)
    return;
  take_request (self);
  g_atomic_int_set (&self->is_ending, TRUE);
  if (self->thread != NULL)
    g_thread_join (self->thread);
  say_what_was_missed (self);
  g_clear_pointer (&self->watcher, cprof_slow_watcher_free);
  close (self->fd);
  g_free (self);
}
