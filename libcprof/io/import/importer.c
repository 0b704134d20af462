/* The state of one import, and its warnings and errors. */
#include "io/import/importer.h"

#define N_PLACES 5

typedef struct
{
  const char *noun;
  const char *cause;
  uint64_t count;
  CprofInputPosition places[N_PLACES]; /* the earliest, in order */
} Skip;

static inline guint
hash_ids (CprofImportId pid, CprofImportId tid)
{
  uint64_t sum = ((uint64_t) pid.number + (uintptr_t) pid.text) * 0x9e3779b1u
                 + (uint64_t) tid.number + (uintptr_t) tid.text / 16;

  return (guint) (sum ^ (sum >> 32));
}

static inline gboolean
has_ids (const CprofImportThread *thread, CprofImportId pid, CprofImportId tid)
{
  return thread->tid.number == tid.number && thread->pid.number == pid.number
         && thread->tid.text == tid.text && thread->pid.text == pid.text;
}

static guint
hash_thread (gconstpointer key)
{
  const CprofImportThread *thread = key;

  return hash_ids (thread->pid, thread->tid);
}

static gboolean
equal_threads (gconstpointer a, gconstpointer b)
{
  const CprofImportThread *other = b;

  return has_ids (a, other->pid, other->tid);
}

void
cprof_importer_init (CprofImporter *self, int fd, const char *name, CprofCatalog *catalog,
                     CprofSink *sink, const CprofProgress *progress)
{
  *self = (CprofImporter){
    .fd = fd,
    .name = name,
    .catalog = catalog,
    .sink = sink,
    .progress = progress,
    .first_ns = INT64_MAX,
    .last_ns = INT64_MIN,
    .processes = g_hash_table_new_full (hash_thread, equal_threads, g_free, NULL),
    .threads = g_hash_table_new_full (hash_thread, equal_threads, g_free, NULL),
    .skips = g_array_new (FALSE, TRUE, sizeof (Skip)),
  };
  cprof_text_input_open (&self->input, fd, name, progress);
}

uint32_t
cprof_importer_process (CprofImporter *self, CprofImportId pid)
{
  CprofImportThread key = { pid, CPROF_IMPORT_NO_ID };
  const CprofImportThread *found = g_hash_table_lookup (self->processes, &key);

  if (found != NULL)
    return found->number;
  key.number = cprof_catalog_add_process (self->catalog, pid.number);
  if (pid.text != NULL)
    cprof_catalog_name_process (self->catalog, key.number, pid.text);
  g_hash_table_add (self->processes, g_memdup2 (&key, sizeof key));
  return key.number;
}

uint32_t
cprof_importer_thread (CprofImporter *self, CprofImportId pid, CprofImportId tid)
{
  const CprofImportThread **recent =
      &self->recent_threads[hash_ids (pid, tid) % G_N_ELEMENTS (self->recent_threads)];
  CprofImportThread key = { pid, tid };
  CprofImportThread *found;

  if (*recent != NULL && has_ids (*recent, pid, tid))
    return (*recent)->number;

  found = g_hash_table_lookup (self->threads, &key);
  if (found == NULL)
    {
      key.number =
          cprof_catalog_add_thread (self->catalog, cprof_importer_process (self, pid), tid.number);
      if (tid.text != NULL)
        cprof_catalog_name_thread (self->catalog, key.number, tid.text);
      found = g_memdup2 (&key, sizeof key);
      g_hash_table_add (self->threads, found);
    }
  *recent = found;
  return found->number;
}

void
cprof_importer_skip_event (CprofImporter *self, CprofInputPosition place)
{
  cprof_importer_skip (
      self, place, "sample",
      "there are more kinds of event than the limit of " G_STRINGIFY (CPROF_IMPORT_MAX_EVENTS));
}

uint32_t
cprof_importer_event (CprofImporter *self, CprofInputPosition place, const char *name,
                      const char *unit)
{
  uint32_t n_events = cprof_catalog_n_events (self->catalog);

  if (n_events < CPROF_IMPORT_MAX_EVENTS)
    return cprof_catalog_intern_event (self->catalog, name, unit);
  for (uint32_t i = 0; i < n_events; i++)
    if (g_str_equal (cprof_catalog_event (self->catalog, i)->name, name)
        && g_str_equal (cprof_catalog_event (self->catalog, i)->unit, unit))
      return i;
  cprof_importer_skip_event (self, place);
  return CPROF_NONE;
}

static gboolean
sample_precedes (const void *a, const void *b)
{
  const CprofImportSample *x = a;
  const CprofImportSample *y = b;

  return x->time_ns != y->time_ns ? x->time_ns < y->time_ns : x->order < y->order;
}

void
cprof_importer_sort_samples (CprofImporter *self)
{
  CPROF_LIST_SORT (&self->samples, sample_precedes);
}

void
cprof_importer_push_samples (CprofImporter *self)
{
  cprof_importer_sort_samples (self);
  for (size_t i = 0; i < self->samples.length; i++)
    {
      const CprofImportSample *kept = &self->samples.items[i];
      CprofEvent sample = {
        .kind = CPROF_EVENT_SAMPLE,
        .time_ns = kept->time_ns == CPROF_UNKNOWN ? CPROF_UNKNOWN : kept->time_ns - self->first_ns,
        .weight = kept->weight,
        .stack = kept->stack,
        .thread = kept->thread,
        .event = kept->event,
      };

      if (!cprof_importer_step (self, i, self->samples.length))
        break;
      if (sample.stack != CPROF_NONE)
        cprof_sink_push (self->sink, &sample);
    }
  CPROF_LIST_CLEAR (&self->samples);
}

static const char *
place_noun (const CprofImporter *self)
{
  return self->input.is_text ? "line" : "byte";
}

static void
append_place (GString *text, const CprofImporter *self, CprofInputPosition place)
{
  g_string_append (text, self->name);
  if (place.line != 0)
    g_string_append_printf (text, "%s%" G_GUINT64_FORMAT, self->input.is_text ? ":" : ": byte ",
                            place.line);
  if (place.line != 0 && place.column != 0)
    g_string_append_printf (text, ":%" G_GUINT64_FORMAT, place.column);
  g_string_append (text, ": ");
}

void
cprof_importer_fail (CprofImporter *self, CprofTraceError code, uint64_t line, const char *format,
                     ...)
{
  g_autoptr (GString) text = g_string_new (NULL);
  va_list args;

  if (self->input.error != NULL)
    return;
  append_place (text, self, (CprofInputPosition){ line });
  va_start (args, format);
  g_string_append_vprintf (text, format, args);
  va_end (args);
  g_set_error_literal (&self->input.error, CPROF_TRACE_ERROR, code, text->str);
}

void
cprof_importer_warn (CprofImporter *self, const char *key, CprofInputPosition place,
                     const char *format, ...)
{
  g_autoptr (GString) text = g_string_new (NULL);
  va_list args;

  g_string_printf (text, "%s %" G_GUINT64_FORMAT, place_noun (self), place.line);
  if (place.column != 0)
    g_string_append_printf (text, ", column %" G_GUINT64_FORMAT, place.column);
  g_string_append (text, ": ");
  va_start (args, format);
  g_string_append_vprintf (text, format, args);
  va_end (args);
  cprof_catalog_warn (self->catalog, key, "%s", text->str);
}

void
cprof_importer_fail_depth (CprofImporter *self, uint64_t line)
{
  cprof_importer_fail (self, CPROF_TRACE_ERROR_TOO_LARGE, line,
                       "a stack is deeper than the limit of %d", CPROF_IMPORT_MAX_DEPTH);
}

void
cprof_importer_skip (CprofImporter *self, CprofInputPosition place, const char *noun,
                     const char *cause)
{
  Skip *skip;
  guint index = 0;
  size_t at;

  while (index < self->skips->len && g_array_index (self->skips, Skip, index).cause != cause)
    index++;
  if (index == self->skips->len)
    g_array_append_vals (self->skips, &(Skip){ noun, cause }, 1);
  skip = &g_array_index (self->skips, Skip, index);

  /* Some are found after sorting, and so not in the file's order. */
  for (at = MIN (skip->count, N_PLACES); at > 0 && skip->places[at - 1].line > place.line; at--)
    if (at < N_PLACES)
      skip->places[at] = skip->places[at - 1];
  if (at < N_PLACES)
    skip->places[at] = place;
  skip->count++;
}

/* "ts" is not a number; skipped 3 events (lines 812, 820, 944) */
static char *
describe_skip (const CprofImporter *self, const Skip *skip)
{
  GString *text = g_string_new (NULL);
  size_t n_places = MIN (skip->count, N_PLACES);

  g_string_append_printf (text, "%s; skipped %" G_GUINT64_FORMAT " %s%s", skip->cause, skip->count,
                          skip->noun, skip->count == 1 ? "" : "s");
  if (skip->places[0].line != skip->places[n_places - 1].line)
    {
      g_string_append_printf (text, " (%ss", place_noun (self));
      for (size_t i = 0; i < n_places; i++)
        if (i == 0 || skip->places[i].line != skip->places[i - 1].line)
          g_string_append_printf (text, "%s%" G_GUINT64_FORMAT, i == 0 ? " " : ", ",
                                  skip->places[i].line);
      g_string_append (text, skip->count > n_places ? ", …)" : ")");
    }
  return g_string_free (text, FALSE);
}

gboolean
cprof_importer_finish (CprofImporter *self, GError **error)
{
  gboolean succeeded;

  if (self->input.damage != NULL)
    {
      cprof_catalog_info (self->catalog)->state = CPROF_STATE_CUT;
      cprof_catalog_warn (self->catalog, "import.gzip",
                          "%s after %" G_GUINT64_FORMAT " bytes%s; the rest is missing",
                          self->input.damage, self->input.end_offset,
                          self->input.is_text ? " of text" : "");
      if (!self->has_content)
        cprof_importer_fail (self, CPROF_TRACE_ERROR_INVALID, 0, "%s", self->input.damage);
    }

  for (guint i = 0; i < self->skips->len && self->input.error == NULL; i++)
    {
      const Skip *skip = &g_array_index (self->skips, Skip, i);
      g_autofree char *text = describe_skip (self, skip);

      if (self->has_content)
        cprof_importer_warn (self, skip->cause, skip->places[0], "%s", text);
      else
        {
          g_autoptr (GString) place = g_string_new (NULL);

          append_place (place, self, skip->places[0]);
          g_set_error (&self->input.error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_INVALID,
                       "%s%s, and nothing is left to show", place->str, text);
        }
    }
  if (!self->has_content)
    cprof_importer_fail (self, CPROF_TRACE_ERROR_EMPTY, 0,
                         "the trace has no events; check that tracing was on, and record it again");

  succeeded = self->input.error == NULL;
  if (!succeeded)
    g_propagate_error (error, g_steal_pointer (&self->input.error));

  cprof_text_input_close (&self->input);
  cprof_names_clear (&self->names);
  CPROF_LIST_CLEAR (&self->samples);
  g_hash_table_unref (self->processes);
  g_hash_table_unref (self->threads);
  g_array_unref (self->skips);
  return succeeded;
}
