/* Turns each trace event into a small record, by its phase. */
#include "io/import/chrome/chrome.h"

typedef void (*AddFunc) (CprofChrome *self, const CprofChromeEvent *event, char phase,
                         int64_t time_ns);

static void
skip_field (CprofChrome *self, const CprofChromeEvent *event, CprofChromeField field,
            const char *cause)
{
  const CprofJsonValue *value = cprof_chrome_field (event, field);
  CprofInputPosition place = event->place;

  if (value->type != CPROF_JSON_ABSENT)
    for (const char *p = event->start; p < value->text.start; p++)
      place = *p == '\n' ? (CprofInputPosition){ place.line + 1, 1 }
                         : (CprofInputPosition){ place.line, place.column + 1 };
  cprof_importer_skip (self->importer, place, "event", cause);
}

gboolean
cprof_chrome_time (CprofChrome *self, const CprofChromeEvent *event, int64_t *time_ns)
{
  const CprofJsonValue *ts = cprof_chrome_field (event, CPROF_CHROME_TS);
  double value;

  if (G_LIKELY (cprof_parse_scaled (ts->text, 3, time_ns)))
    return TRUE;
  if (ts->type == CPROF_JSON_ABSENT)
    skip_field (self, event, CPROF_CHROME_TS, "the event has no \"ts\"");
  else if (cprof_parse_double (ts->text, &value) && ABS (value) > 1e15)
    skip_field (self, event, CPROF_CHROME_TS, "\"ts\" is too large to be in microseconds");
  else
    skip_field (self, event, CPROF_CHROME_TS, "\"ts\" is not a number");
  return FALSE;
}

static inline CprofImportId
read_id (CprofChrome *self, const CprofJsonValue *value)
{
  CprofImportId id = CPROF_IMPORT_NO_ID;
  const CprofName *name;

  if (cprof_parse_integer (value->text, &id.number)
      || (value->type == CPROF_JSON_WORD && cprof_parse_scaled (value->text, 0, &id.number)))
    return id;
  name = cprof_chrome_name (self, value);
  return (CprofImportId){ CPROF_UNKNOWN, name != NULL ? name->text : NULL };
}

/* An event with no tid is on its process's main thread. */
static inline void
read_ids (CprofChrome *self, const CprofChromeEvent *event, CprofImportId *pid, CprofImportId *tid)
{
  const CprofJsonValue *given = cprof_chrome_field (event, CPROF_CHROME_TID);

  *pid = read_id (self, cprof_chrome_field (event, CPROF_CHROME_PID));
  *tid = cprof_json_is_given (given) ? read_id (self, given) : *pid;
}

G_GNUC_NO_INLINE static uint32_t
look_up_thread (CprofChrome *self, const CprofChromeEvent *event)
{
  CprofImportId pid;
  CprofImportId tid;
  uint32_t number;

  read_ids (self, event, &pid, &tid);
  number = cprof_importer_thread (self->importer, pid, tid);
  while (self->threads.length <= number)
    *CPROF_LIST_ADD (&self->threads) = (CprofChromeThread){ 0 };
  return number;
}

/* Returns a bare number of up to 8 characters as one word, or else 0. The window is padded. */
static inline uint64_t
pack_id (const CprofJsonValue *id)
{
  uint64_t word;

  if (id->type != CPROF_JSON_WORD || id->text.length > sizeof word)
    return 0;
  memcpy (&word, id->text.start, sizeof word);
  return GUINT64_FROM_LE (word) << 8 * (sizeof word - id->text.length);
}

uint32_t
cprof_chrome_thread (CprofChrome *self, const CprofChromeEvent *event)
{
  uint64_t pid = pack_id (cprof_chrome_field (event, CPROF_CHROME_PID));
  uint64_t tid = pack_id (cprof_chrome_field (event, CPROF_CHROME_TID));
  CprofChromeRecent *recent =
      &self->recent[((pid >> 29) + (tid >> 32)) * 0x9e3779b97f4a7c15u >> 56];

  if (pid == 0 || tid == 0 || recent->pid != pid || recent->tid != tid)
    *recent = (CprofChromeRecent){ pid, tid, look_up_thread (self, event) };
  return recent->number;
}

uint32_t
cprof_chrome_add_thread (CprofChrome *self, uint32_t process, int64_t tid, const char *name)
{
  uint32_t number = cprof_catalog_add_thread (self->importer->catalog, process, tid);

  cprof_catalog_name_thread (self->importer->catalog, number, name);
  while (self->threads.length <= number)
    *CPROF_LIST_ADD (&self->threads) = (CprofChromeThread){ 0 };
  return number;
}

static inline CprofChromeThread *
find_thread (CprofChrome *self, const CprofChromeEvent *event)
{
  uint32_t number = cprof_chrome_thread (self, event);

  return &self->threads.items[number];
}

/* Numbers an event and remembers its line. Lines are stored as runs, since in most files every
 * event takes the same number of them. */
static inline uint32_t
take_order (CprofChrome *self, const CprofChromeEvent *event)
{
  CprofChromeLines *run = self->lines.length ? &self->lines.items[self->lines.length - 1] : NULL;
  uint32_t order = self->n_events++;

  if (run != NULL && order == run->order + 1)
    run->step = event->place.line - run->line;
  if (run == NULL || event->place.line != run->line + (uint64_t) run->step * (order - run->order))
    *CPROF_LIST_ADD (&self->lines) = (CprofChromeLines){ event->place.line, order };
  return order;
}

void
cprof_chrome_skip_end (CprofChrome *self, uint32_t order)
{
  const CprofChromeLines *run = self->lines.items;

  for (size_t n = self->lines.length; n > 1; n -= n / 2)
    if (run[n / 2].order <= order)
      run += n / 2;
  cprof_importer_skip (
      self->importer,
      (CprofInputPosition){ run->line + (uint64_t) run->step * (order - run->order) }, "event",
      "an end matches no open section of its name");
}

static inline CprofChromeEdge
make_edge (CprofChrome *self, const CprofChromeEvent *event, gboolean is_end, int64_t time_ns,
           gboolean *is_unfinished)
{

  cprof_importer_keep_time (self->importer, time_ns);
  self->n_records++;
  return (CprofChromeEdge){
    .time_ns = time_ns,
    .label = cprof_chrome_label (self, event, is_end, is_unfinished),
    .order = take_order (self, event),
    .is_end = is_end,
  };
}

static void
add_edge (CprofChrome *self, const CprofChromeEvent *event, char phase, int64_t time_ns)
{
  CprofChromeThread *thread = find_thread (self, event);
  gboolean is_unfinished;

  *CPROF_LIST_ADD (&thread->edges) = make_edge (self, event, phase == 'E', time_ns, &is_unfinished);
  if (event->present & (1u << CPROF_CHROME_BIND_ID))
    cprof_chrome_add_bound_flows (self, event, time_ns);
}

static void
add_slice (CprofChrome *self, const CprofChromeEvent *event, char phase, int64_t time_ns)
{
  const CprofJsonValue *dur = cprof_chrome_field (event, CPROF_CHROME_DUR);
  CprofChromeThread *thread;
  CprofChromeSlice *slice;
  gboolean has_end = TRUE;
  gboolean is_unfinished;
  int64_t length_ns;

  /* Chrome writes a section that is still open with no "dur" and a "tdur" of 0, Perfetto with -1.
   */
  if (!cprof_json_is_given (dur))
    has_end =
        cprof_parse_scaled (cprof_chrome_field (event, CPROF_CHROME_TDUR)->text, 3, &length_ns)
        && length_ns > 0;
  else if (!cprof_parse_scaled (dur->text, 3, &length_ns))
    {
      skip_field (self, event, CPROF_CHROME_DUR, "\"dur\" is not a number of microseconds");
      return;
    }
  else if (length_ns == -1000)
    has_end = FALSE;

  if (has_end && (length_ns < 0 || time_ns + length_ns >= CPROF_IMPORT_MAX_NS))
    {
      skip_field (self, event, CPROF_CHROME_DUR, "\"dur\" is negative or too large");
      return;
    }

  if (has_end && length_ns == 0
      && cprof_slice_is (cprof_chrome_field (event, CPROF_CHROME_CAT)->text, CPROF_FLOW_CATEGORY))
    return;
  if (event->present & (1u << CPROF_CHROME_BIND_ID))
    cprof_chrome_add_bound_flows (self, event, time_ns);

  thread = find_thread (self, event);
  slice = CPROF_LIST_ADD (&thread->slices);
  slice->start_ns = time_ns;
  slice->label = cprof_chrome_label (self, event, FALSE, &is_unfinished);
  slice->order = take_order (self, event);
  slice->end_ns = has_end ? time_ns + length_ns : CPROF_CHROME_UNFINISHED;
  slice->is_unfinished = is_unfinished;
  cprof_importer_keep_time (self->importer, time_ns);
  if (has_end)
    cprof_importer_keep_time (self->importer, time_ns + length_ns);
  self->n_records++;
}

uint64_t
cprof_chrome_id (const CprofChromeEvent *event, gboolean *is_local)
{
  const CprofJsonValue *id2 = cprof_chrome_field (event, CPROF_CHROME_ID2);
  CprofJsonValue id = cprof_json_member (id2, "local");
  int64_t number;

  *is_local = id.type != CPROF_JSON_ABSENT;
  if (id.type == CPROF_JSON_ABSENT)
    id = cprof_json_member (id2, "global");
  if (id.type == CPROF_JSON_ABSENT)
    id = *cprof_chrome_field (event, CPROF_CHROME_ID);
  return cprof_parse_integer (id.text, &number) ? (uint64_t) number : cprof_names_hash (id.text);
}

static void
add_async (CprofChrome *self, const CprofChromeEvent *event, char phase, int64_t time_ns)
{
  gboolean is_local, is_unfinished;
  CprofChromeAsync async = { .id = cprof_chrome_id (event, &is_local) };

  async.is_local = is_local;
  async.scope = cprof_names_hash (cprof_chrome_field (event, CPROF_CHROME_CAT)->text)
                + 3 * cprof_names_hash (cprof_chrome_field (event, CPROF_CHROME_SCOPE)->text);
  async.thread = cprof_chrome_thread (self, event);
  async.edge = make_edge (self, event, phase == 'e' || phase == 'F', time_ns, &is_unfinished);
  async.is_unfinished = is_unfinished;
  *CPROF_LIST_ADD (&self->asyncs) = async;
}

static CprofPoint *
add_point (CprofChrome *self, const CprofChromeEvent *event, CprofName *name, int64_t time_ns)
{
  const CprofName *subsystem =
      cprof_chrome_name (self, cprof_chrome_field (event, CPROF_CHROME_CAT));
  uint32_t thread = cprof_chrome_thread (self, event);
  CprofPoint *point = CPROF_LIST_ADD (&self->threads.items[thread].points);

  /* Until the points are sorted, the thread field holds their order in the file. */
  *point = (CprofPoint){
    .time_ns = time_ns,
    .site = cprof_chrome_site (self, name, subsystem, NULL, 0),
    .thread = self->threads.items[thread].points.length,
    .kind = CPROF_EVENT_MARK,
  };
  cprof_importer_keep_time (self->importer, time_ns);
  self->n_records++;
  return point;
}

static void
add_mark (CprofChrome *self, const CprofChromeEvent *event, char phase, int64_t time_ns)
{
  const CprofJsonValue *name = cprof_chrome_field (event, CPROF_CHROME_NAME);
  CprofJsonValue profile = CPROF_JSON_NOTHING;

  if (cprof_slice_is (name->text, "CpuProfile"))
    {
      CprofJsonValue data =
          cprof_json_member (cprof_chrome_field (event, CPROF_CHROME_ARGS), "data");

      profile = cprof_json_member (&data, "cpuProfile");
    }
  if (profile.type == CPROF_JSON_OBJECT)
    cprof_chrome_add_whole_profile (self, event, &profile);
  else
    add_point (self, event, cprof_chrome_name (self, name), time_ns);
}

static void
append_word (CprofChrome *self, const CprofJsonValue *word)
{
  if (!cprof_json_is_given (word) || word->text.length == 0)
    return;
  if (self->text->len > 0)
    g_string_append_c (self->text, ' ');
  cprof_json_append (self->text, word, self->scratch);
}

/* Each argument is a plot, called "name id key". A key that adds nothing is left off. */
static void
add_counter (CprofChrome *self, const CprofChromeEvent *event, char phase, int64_t time_ns)
{
  const CprofJsonValue *name = cprof_chrome_field (event, CPROF_CHROME_NAME);
  CprofJsonIter iter = cprof_json_iter (cprof_chrome_field (event, CPROF_CHROME_ARGS));
  gboolean is_whole = TRUE;
  gboolean is_empty = TRUE;
  CprofJsonValue key;
  CprofJsonValue value;

  while (cprof_json_iter_next (&iter, &key, &value))
    {
      gboolean is_bytes = cprof_slice_is (key.text, "bytes");
      CprofPoint *point;
      double number;

      is_empty = FALSE;
      if (!cprof_parse_double (value.text, &number))
        {
          is_whole = FALSE;
          continue;
        }
      g_string_truncate (self->text, 0);
      append_word (self, name);
      append_word (self, cprof_chrome_field (event, CPROF_CHROME_ID));
      if (self->text->len == 0
          || !(is_bytes || cprof_slice_is (key.text, "value")
               || (key.text.length == name->text.length && key.text.length > 0
                   && memcmp (key.text.start, name->text.start, key.text.length) == 0)))
        append_word (self, &key);

      point = add_point (self, event,
                         cprof_names_get (&self->importer->names,
                                          (CprofSlice){ self->text->str, self->text->len }),
                         time_ns);
      point->kind = is_bytes ? CPROF_EVENT_PLOT_BYTES : CPROF_EVENT_PLOT;
      point->value = number;
    }
  if (is_empty || !is_whole)
    skip_field (self, event, CPROF_CHROME_ARGS, "a counter's value is not a number");
}

/* The key in given_names of a thread's name, or with no @tid a process's. */
static char *
dup_name_key (CprofImportId pid, const CprofImportId *tid)
{
  if (tid == NULL)
    return g_strdup_printf ("%" G_GINT64_FORMAT " %p", pid.number, pid.text);
  return g_strdup_printf ("%" G_GINT64_FORMAT " %p %" G_GINT64_FORMAT " %p", pid.number, pid.text,
                          tid->number, tid->text);
}

/* Names wait for the end, so that a thread with a name and no events is not listed. */
static void
add_metadata (CprofChrome *self, const CprofChromeEvent *event)
{
  CprofSlice what = cprof_chrome_field (event, CPROF_CHROME_NAME)->text;
  gboolean is_thread = cprof_slice_is (what, "thread_name");
  CprofJsonValue value = cprof_json_member (cprof_chrome_field (event, CPROF_CHROME_ARGS), "name");
  const CprofName *name;
  int64_t time_ns;
  CprofImportId pid;
  CprofImportId tid;

  if ((!is_thread && !cprof_slice_is (what, "process_name"))
      || (name = cprof_chrome_name (self, &value)) == NULL)
    return;
  read_ids (self, event, &pid, &tid);
  g_hash_table_insert (self->given_names, dup_name_key (pid, is_thread ? &tid : NULL),
                       (gpointer) name->text);
  if (is_thread
      && cprof_parse_scaled (cprof_chrome_field (event, CPROF_CHROME_TS)->text, 3, &time_ns))
    {
      CprofChromeNaming naming = { pid, tid, time_ns, name->text, self->namings.length };

      *CPROF_LIST_ADD (&self->namings) = naming;
    }
}

void
cprof_chrome_leave_out (CprofChrome *self, const CprofChromeEvent *event, char phase)
{
  if (self->first_left_out.line == 0)
    self->first_left_out = event->place;
  self->n_left_out[g_ascii_isgraph (phase) ? phase : '?']++;
}

void
cprof_chrome_add_event (CprofChrome *self, const CprofChromeEvent *event)
{
  static const AddFunc adders[256] = {
    ['B'] = add_edge,
    ['E'] = add_edge,
    ['X'] = add_slice,
    ['b'] = add_async,
    ['e'] = add_async,
    ['S'] = add_async,
    ['F'] = add_async,
    ['i'] = add_mark,
    ['I'] = add_mark,
    ['n'] = add_mark,
    ['R'] = add_mark,
    ['C'] = add_counter,
    ['s'] = cprof_chrome_add_flow,
    ['t'] = cprof_chrome_add_flow,
    ['f'] = cprof_chrome_add_flow,
  };
  CprofSlice ph =
      cprof_json_value_text (cprof_chrome_field (event, CPROF_CHROME_PH), self->scratch);
  char phase = ph.length == 1 ? ph.start[0] : '?';
  int64_t time_ns;

  if (self->n_events == CPROF_CHROME_MAX_ORDER)
    cprof_importer_fail (self->importer, CPROF_TRACE_ERROR_TOO_LARGE, event->place.line,
                         "there are more events than the limit of %u", CPROF_CHROME_MAX_ORDER);
  else if (adders[(uint8_t) phase] != NULL)
    {
      if (cprof_chrome_time (self, event, &time_ns))
        adders[(uint8_t) phase](self, event, phase, time_ns);
    }
  else if (phase == 'M')
    add_metadata (self, event);
  else if (phase == 'P')
    cprof_chrome_add_profile (self, event);
  else if (ph.length > 0)
    cprof_chrome_leave_out (self, event, phase);
  else if (event->present != 0) /* writers end the list with {} to be rid of the last comma */
    cprof_importer_skip (self->importer, event->place, "object",
                         "an object has no \"ph\", so it is not a trace event");
}

static const char *
find_given_name (CprofChrome *self, CprofImportId pid, const CprofImportId *tid)
{
  g_autofree char *key = dup_name_key (pid, tid);
  g_autofree char *prefix = g_strdup_printf ("[%" G_GINT64_FORMAT "] ", (tid ? tid : &pid)->number);
  const char *name = g_hash_table_lookup (self->given_names, key);

  /* uftrace repeats the id in the name. */
  return name != NULL && g_str_has_prefix (name, prefix) ? name + strlen (prefix) : name;
}

static void
apply_names (CprofChrome *self)
{
  CprofCatalog *catalog = self->importer->catalog;
  GHashTableIter iter;
  gpointer key;

  g_hash_table_iter_init (&iter, self->importer->threads);
  while (g_hash_table_size (self->given_names) > 0 && g_hash_table_iter_next (&iter, &key, NULL))
    {
      const CprofImportThread *thread = key;
      const char *process_name = find_given_name (self, thread->pid, NULL);
      const char *name = find_given_name (self, thread->pid, &thread->tid);

      /* uftrace names a thread as if it were a process. */
      if (name == NULL
          && !g_hash_table_contains (self->importer->processes,
                                     &(CprofImportThread){ thread->tid, CPROF_IMPORT_NO_ID }))
        name = find_given_name (self, thread->tid, &thread->tid);
      if (name != NULL)
        cprof_catalog_name_thread (catalog, thread->number, name);
      if (process_name != NULL)
        cprof_catalog_name_process (
            catalog, cprof_catalog_thread (catalog, thread->number)->process, process_name);
    }
}

void
cprof_chrome_finish_events (CprofChrome *self)
{
  CprofImporter *importer = self->importer;
  g_autoptr (GString) kinds = g_string_new (NULL);
  uint64_t total = 0;

  apply_names (self);
  cprof_chrome_split_threads (self);

  for (int phase = 0; phase < (int) G_N_ELEMENTS (self->n_left_out); phase++)
    if (self->n_left_out[phase] > 0)
      {
        g_string_append_printf (kinds, "%s%" G_GUINT64_FORMAT " \"%c\"", total > 0 ? ", " : "",
                                self->n_left_out[phase], phase);
        total += self->n_left_out[phase];
      }
  if (total > 0)
    cprof_importer_warn (importer, "import.kinds", self->first_left_out,
                         "cprof does not show every kind of event; skipped %" G_GUINT64_FORMAT
                         " (%s)",
                         total, kinds->str);
  if (self->n_without_args > 0)
    cprof_importer_warn (importer, "import.args", (CprofInputPosition){ self->first_without_args },
                         "to save memory, the \"args\" of %" G_GUINT64_FORMAT
                         " events were skipped; their times are kept",
                         self->n_without_args);
}
