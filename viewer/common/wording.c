/* Names threads, tracks, bars and numbers for people. */
#include "common/wording.h"

#include "base/duration.h"
#include "events/heap-events.h"
#include "events/site-cache.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <inttypes.h>
#include <math.h>

#define MAX_TEXT_BYTES 600
#define NARROW_SPACE "\u202f"

char *
cprof_word_text (const char *text)
{
  g_autofree char *start = NULL;
  g_autofree char *printable = NULL;

  if (strnlen (text, MAX_TEXT_BYTES + 1) <= MAX_TEXT_BYTES)
    return cprof_text_printable (text);
  start = g_strndup (text, g_utf8_find_prev_char (text, text + MAX_TEXT_BYTES) - text);
  printable = cprof_text_printable (start);
  return g_strconcat (printable, "…", NULL);
}

char *
cprof_word_site (CprofCatalog *catalog, uint32_t site)
{
  const char *name = site != CPROF_NONE ? cprof_site_label (catalog, site) : NULL;

  return cprof_word_text (name != NULL && *name != '\0' ? name : _ ("(no name)"));
}

char *
cprof_word_signature (CprofCatalog *catalog, uint32_t site)
{
  const char *name = site != CPROF_NONE ? cprof_catalog_site (catalog, site)->name : NULL;

  if (name == NULL || g_str_equal (name, cprof_site_label (catalog, site)))
    return NULL;
  return cprof_word_text (name);
}

char *
cprof_word_full_name (CprofCatalog *catalog, uint32_t site)
{
  const char *subsystem = cprof_catalog_site (catalog, site)->subsystem;
  g_autofree char *prefix = subsystem != NULL ? cprof_word_text (subsystem) : NULL;
  g_autofree char *name = cprof_word_site (catalog, site);

  return prefix != NULL ? g_strconcat (prefix, "/", name, NULL) : g_steal_pointer (&name);
}

char *
cprof_word_location (const CprofSite *site)
{
  const char *path = site->file != NULL ? site->file : site->module;
  g_autofree char *base = NULL;
  g_autofree char *name = NULL;

  if (path == NULL)
    return NULL;
  base = g_path_get_basename (path);
  name = cprof_word_text (base);
  if (site->file == NULL || site->line == 0)
    return g_steal_pointer (&name);
  return g_strdup_printf ("%s:%u", name, site->line);
}

static char *
name_or_number (const char *name, const char *kind, int64_t number)
{
  if (name != NULL && *name != '\0')
    return cprof_word_text (name);
  return number != CPROF_UNKNOWN ? g_strdup_printf ("%s %" PRId64, kind, number) : g_strdup (kind);
}

char *
cprof_word_process (CprofCatalog *catalog, uint32_t process)
{
  const CprofProcess *entry = cprof_catalog_process (catalog, process);

  return name_or_number (entry->name, _ ("Process"), entry->pid);
}

char *
cprof_word_thread (CprofCatalog *catalog, uint32_t thread)
{
  const CprofThread *entry = cprof_catalog_thread (catalog, thread);

  return name_or_number (entry->name, _ ("Thread"), entry->tid);
}

char *
cprof_word_thread_and_id (CprofCatalog *catalog, uint32_t thread)
{
  const CprofThread *entry = cprof_catalog_thread (catalog, thread);
  g_autofree char *name = cprof_word_thread (catalog, thread);

  if (entry->name == NULL || *entry->name == '\0' || entry->tid == CPROF_UNKNOWN)
    return g_steal_pointer (&name);
  return g_strdup_printf ("%s (%" PRId64 ")", name, entry->tid);
}

char *
cprof_word_event (const char *name)
{
  static const char *const heap_titles[CPROF_N_HEAP_MEASURES] = {
    [CPROF_HEAP_BYTES] = N_ ("Heap allocated"),
    [CPROF_HEAP_CALLS] = N_ ("Heap calls"),
    [CPROF_HEAP_PEAK] = N_ ("Heap at peak"),
    [CPROF_HEAP_LEAKED] = N_ ("Heap kept"),
  };
  g_autofree char *title = NULL;
  CprofHeapMeasure measure;
  const char *pool;

  if (g_str_equal (name, "cpu-clock"))
    return g_strdup (_ ("CPU samples"));
  if (cprof_heap_event_parse (name, &measure, &pool))
    title = g_strjoin (" · ", _ (heap_titles[measure]), pool, NULL);
  return cprof_word_text (title ?: name);
}

char *
cprof_word_source (CprofCatalog *catalog, uint32_t source)
{
  if (source == CPROF_SOURCE_SECTIONS)
    return g_strdup (_ ("Sections"));
  if (cprof_catalog_event_is (catalog, source, CPROF_SAMPLED_PREEMPTION))
    return g_strdup (_ ("Preempted stacks"));
  if (cprof_catalog_event_is (catalog, source, CPROF_SAMPLED_WAITS))
    return g_strdup (_ ("Waiting stacks"));
  return cprof_word_event (cprof_catalog_event (catalog, source)->name);
}

const char *
cprof_word_snapshot_kind (CprofEventKind kind)
{
  if (kind == CPROF_EVENT_SNAPSHOT_RESIDENT)
    return _ ("Resident memory");
  return kind == CPROF_EVENT_SNAPSHOT_HEAP ? _ ("Heap in use") : _ ("Snapshots");
}

char *
cprof_word_track (const CprofTrack *track)
{
  static const char *const names[] = {
    [CPROF_TRACK_ASYNC] = N_ ("Async sections"),
    [CPROF_TRACK_FRAMES] = N_ ("Frames"),
    [CPROF_TRACK_MARKS] = N_ ("Marks"),
    [CPROF_TRACK_WAITS] = N_ ("Waiting"),
    [CPROF_TRACK_SECTIONS] = N_ ("Sections"),
    [CPROF_TRACK_OVERLAPS] = N_ ("Overlapping sections"),
  };

  if (track->kind == CPROF_TRACK_MEMORY)
    return g_strdup (cprof_word_snapshot_kind (track->point_kind));
  if (track->kind == CPROF_TRACK_PLOT)
    return cprof_word_site (track->catalog, track->site);
  if (track->kind == CPROF_TRACK_SAMPLES)
    return cprof_word_source (track->catalog, track->event);
  return g_strdup (_ (names[track->kind]));
}

char *
cprof_word_bar (const CprofTrack *track, uint32_t site, uint64_t index)
{
  if (track->kind == CPROF_TRACK_WAITS)
    return g_strdup (site == CPROF_WAIT_PREEMPTED ? _ ("Preempted") : _ ("Blocked"));
  if (track->kind == CPROF_TRACK_FRAMES)
    /* Translators: one picture of a game or a video, and its number. */
    return g_strdup_printf (_ ("Frame %llu"), (unsigned long long) index + 1);
  return cprof_word_site (track->catalog, site);
}

char *
cprof_word_flags (const CprofSite *site)
{
  static const struct
  {
    uint32_t flag;
    const char *name;
  } flags[] = {
    { CPROF_SITE_INLINED, N_ ("Inlined") },   { CPROF_SITE_ALLOCATOR, N_ ("Allocator") },
    { CPROF_SITE_LOCK, N_ ("Lock") },         { CPROF_SITE_KERNEL, N_ ("Kernel") },
    { CPROF_SITE_UNNAMED, N_ ("No symbol") },
  };
  GString *text = g_string_new (NULL);

  for (size_t i = 0; i < G_N_ELEMENTS (flags); i++)
    if (site->flags & flags[i].flag)
      g_string_append_printf (text, "%s%s", text->len > 0 ? " · " : "", _ (flags[i].name));
  return g_string_free (text, text->len == 0);
}

char *
cprof_word_share (double part, double whole)
{
  double percent = whole > 0 ? 100 * part / whole : 0;
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (percent > 0 && percent < 0.05)
    return g_strdup ("<0.1%");
  g_ascii_formatd (digits, sizeof digits, percent >= 99.95 ? "%.0f" : "%.1f", percent);
  return g_strconcat (digits, "%", NULL);
}

char *
cprof_word_weight_and_share (double part, double whole, const char *unit)
{
  g_autofree char *weight = cprof_text_weight (part, unit);
  g_autofree char *share = cprof_word_share (part, whole);

  return g_strdup_printf ("%s (%s)", weight, share);
}

char *
cprof_word_count (uint64_t count)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%" PRIu64, count);
  for (gssize at = (gssize) text->len - 3; count > 9999 && at > 0; at -= 3)
    g_string_insert (text, at, NARROW_SPACE);
  return g_string_free (text, FALSE);
}

char *
cprof_word_time (int64_t time_ns, int64_t step_ns)
{
  const CprofUnit *unit = cprof_time_units ();
  GString *text = g_string_new (NULL);
  int64_t unit_ns = 1;

  if (time_ns <= 0)
    return g_string_free (g_string_append (text, "0"), FALSE);
  for (; unit[1].name != NULL && time_ns >= unit_ns * 1000; unit++)
    unit_ns *= 1000;
  g_string_printf (text, "%" PRId64, time_ns / unit_ns);
  for (int64_t digit_ns = unit_ns; digit_ns > MAX (step_ns, 1); digit_ns /= 10)
    g_string_append_printf (text, "%s%d", digit_ns == unit_ns ? "." : "",
                            (int) (time_ns % digit_ns / (digit_ns / 10)));
  g_string_append_printf (text, " %s", unit->name);
  return g_string_free (text, FALSE);
}

char *
cprof_word_range (int64_t from_ns, int64_t to_ns)
{
  g_autofree char *from = cprof_word_time (from_ns, (to_ns - from_ns) / 20);
  g_autofree char *to = cprof_word_time (to_ns, (to_ns - from_ns) / 20);

  return g_strdup_printf ("%s – %s", from, to);
}

char *
cprof_word_growth (double bytes)
{
  g_autofree char *size = cprof_text_bytes (fabs (bytes));

  return g_strconcat (bytes > 0 ? "+" : bytes < 0 ? "−" : "", size, NULL);
}

char *
cprof_word_value (CprofEventKind kind, double value)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (kind != CPROF_EVENT_PLOT && isfinite (value))
    return cprof_text_bytes (value);
  if (value == floor (value) && fabs (value) < 1e15)
    return cprof_text_number (value);
  return g_strdup (g_ascii_formatd (digits, sizeof digits, "%.6g", value));
}

double
cprof_point_value (const CprofPoint *point)
{
  return point->kind <= CPROF_EVENT_SNAPSHOT_HEAP ? (double) point->bytes : point->value;
}

/* Takes @text, which may be NULL. */
static void
add_line (GString *lines, const char *label, char *text)
{
  if (text == NULL)
    return;
  if (lines->len > 0)
    g_string_append_c (lines, '\n');
  if (label != NULL)
    g_string_append_printf (lines, "%s: ", label);
  g_string_append (lines, text);
  g_free (text);
}

static void
add_site_lines (GString *lines, CprofCatalog *catalog, uint32_t site)
{
  if (site == CPROF_NONE)
    return;
  add_line (lines, NULL, cprof_word_location (cprof_catalog_site (catalog, site)));
  add_line (lines, NULL, cprof_word_flags (cprof_catalog_site (catalog, site)));
  add_line (lines, NULL, cprof_word_signature (catalog, site));
}

char *
cprof_word_bar_tooltip (const CprofTrack *track, const CprofBar *bar)
{
  GString *lines = g_string_new (NULL);
  int64_t length_ns = bar->end_ns - bar->start_ns;

  add_line (lines, NULL, cprof_word_bar (track, bar->site, bar->index));
  if (track->kind == CPROF_TRACK_MARKS)
    add_line (lines, _ ("Time"), cprof_word_time (bar->start_ns, 1000));
  else
    add_line (lines, bar->ending == CPROF_EDGE_END_UNFINISHED ? _ ("Unfinished after") : NULL,
              cprof_text_duration (length_ns));
  if (track->kind == CPROF_TRACK_SAMPLES)
    add_line (lines, _ ("Samples"), cprof_word_count (bar->n_samples));
  if (bar->note.text != NULL)
    add_line (lines, NULL, cprof_word_text (bar->note.text));
  if (track->kind != CPROF_TRACK_WAITS)
    add_site_lines (lines, track->catalog, bar->site);
  return g_string_free (lines, FALSE);
}

char *
cprof_word_point_tooltip (const CprofTrack *track, const CprofPoint *point)
{
  GString *lines = g_string_new (NULL);
  const CprofPoint *before = cprof_track_point_before (track, point->time_ns);

  add_line (lines, NULL, cprof_word_site (track->catalog, point->site));
  add_line (lines, NULL, cprof_word_value (point->kind, cprof_point_value (point)));
  if (track->kind == CPROF_TRACK_MEMORY && before != NULL)
    add_line (lines, _ ("Growth"),
              cprof_word_growth (cprof_point_value (point) - cprof_point_value (before)));
  add_line (lines, _ ("Time"), cprof_word_time (point->time_ns, 1000));
  return g_string_free (lines, FALSE);
}

char *
cprof_word_node (const CprofCallTree *tree, uint32_t node)
{
  if (tree->nodes[node].site != CPROF_NONE)
    return cprof_word_site (tree->catalog, tree->nodes[node].site);
  return cprof_word_text (node == 0 ? _ ("Everything") : cprof_call_tree_name (tree, node));
}

char *
cprof_word_node_tooltip (const CprofCallTree *tree, uint32_t node)
{
  const CprofNode *entry = &tree->nodes[node];
  GString *lines = g_string_new (NULL);
  double whole = tree->nodes[0].total + tree->unsampled;

  add_line (lines, NULL, cprof_word_node (tree, node));
  add_line (lines, _ ("Total"), cprof_word_weight_and_share (entry->total, whole, tree->unit));
  if (node > 0)
    add_line (lines, _ ("Self"), cprof_word_weight_and_share (entry->self, whole, tree->unit));
  else if (tree->unsampled > 0)
    add_line (lines, _ ("Time with no samples"),
              cprof_word_weight_and_share (tree->unsampled, whole, tree->unit));
  add_site_lines (lines, tree->catalog, entry->site);
  return g_string_free (lines, FALSE);
}
