/* Walks a trace-event document one event at a time, and finds its way back after damage. */
#include "io/import/chrome/chrome.h"

/* A script that adds the outer object to a file may find one there already. */
#define MAX_WRAPPINGS 8
#define NOT_EVENTS(what) "this is " what ", not trace-event JSON"

typedef struct
{
  CprofChrome chrome;
  CprofImporter *importer;
  CprofJsonCursor json;
  gboolean is_trace; /* it has a list of events or samples */
  gboolean is_cut;
  const char *foreign; /* what else it seems to be */
  int depth;           /* of documents in a "traceEvents" member */
  GString *profile;    /* the members of this document that a V8 profile has, or NULL */
  gboolean has_nodes;
} Reader;

static gboolean read_document (Reader *self);

typedef void (*AddFunc) (CprofChrome *self, const CprofChromeEvent *event);

static CprofJsonCursor
start_cursor (const CprofTextInput *input)
{
  return (CprofJsonCursor){
    .p = input->next,
    .end = input->end,
    .end_offset = input->end_offset,
    .line = input->line + 1,
    .line_offset = input->end_offset - (input->end - input->next),
  };
}

gboolean
cprof_chrome_sniff (const CprofTextInput *input)
{
  CprofJsonCursor json = start_cursor (input);
  char first = cprof_json_peek (&json);
  char second;

  if (first != '[' && first != '{')
    return FALSE;
  /* "[unknown];main 5" and "[net 0] 12 3.5: cycles:" are other formats. */
  json.p++;
  second = cprof_json_peek (&json);
  return second == '"' || json.p == json.end
         || (first == '{' ? second == '}'
                          : second == '{' || second == ']' || second == '[' || second == ',');
}

/* Reads more text and puts the cursor back at @start. Returns FALSE if there is no more. */
static gboolean
refill (Reader *self, const CprofJsonCursor *start)
{
  CprofTextInput *input = &self->importer->input;

  input->next = start->p;
  if (!cprof_text_input_fill (input, start->line))
    return FALSE;
  self->json = *start;
  self->json.p = input->next;
  self->json.end = input->end;
  self->json.end_offset = input->end_offset;
  return TRUE;
}

/* Whether what was read from @start ran out of window, and can be read again. */
static inline gboolean
retry (Reader *self, const CprofJsonCursor *start)
{
  return self->json.p >= self->json.end && refill (self, start);
}

static inline gboolean
at_end (const Reader *self)
{
  return self->json.p >= self->json.end || self->importer->input.error != NULL;
}

/* Returns the next byte that is not space, or NUL at the end of the file. */
static inline char
peek (Reader *self)
{
  CprofJsonCursor start;

  do
    {
      start = self->json;
      cprof_json_peek (&self->json);
    }
  while (retry (self, &start));
  return *self->json.p;
}

static gboolean
read_event (Reader *self, CprofChromeEvent *event)
{
  for (;;)
    {
      CprofJsonCursor start = self->json;

      if (cprof_chrome_parse_event (&self->json, event))
        return TRUE;
      if (!retry (self, &start))
        return FALSE;
    }
}

static gboolean
read_value (Reader *self, CprofJsonValue *key, CprofJsonValue *value)
{
  for (;;)
    {
      CprofJsonCursor start = self->json;
      gboolean found = (key == NULL || cprof_json_key (&self->json, key))
                       && (value == NULL || cprof_json_value (&self->json, value));

      if (!retry (self, &start))
        return found;
    }
}

/* Reports why the item at @start could not be read. Returns whether the file goes on. */
static gboolean
report_damage (Reader *self, CprofInputPosition start)
{
  CprofJsonCursor *json = &self->json;

  if (json->too_deep)
    cprof_importer_fail (self->importer, CPROF_TRACE_ERROR_TOO_LARGE, json->line,
                         "the JSON nests deeper than the limit of %d", CPROF_JSON_MAX_DEPTH);
  else if (json->p >= json->end)
    {
      self->is_cut = TRUE;
      cprof_importer_skip (self->importer, start, "event", "the file is cut off inside an event");
    }
  else
    cprof_importer_skip (self->importer, cprof_json_place (json, json->p), "damaged part",
                         "the JSON is not valid here");
  json->failed = FALSE;
  return !at_end (self);
}

/* Moves to the next whole event and reads it. */
static gboolean
recover (Reader *self, CprofChromeEvent *event)
{
  CprofJsonCursor *json = &self->json;

  for (;;)
    {
      char c = peek (self);

      if (at_end (self))
        return FALSE;
      if (c != '{')
        do
          json->p++;
        while (json->p < json->end && *json->p != '{' && *json->p != '\n');
      else if (read_event (self, event)
               && event->present & (1u << CPROF_CHROME_TS | 1u << CPROF_CHROME_PH))
        return TRUE;
      else if (json->too_deep)
        report_damage (self, event->place);
      json->failed = FALSE;
    }
}

/* Reads events up to and past a "]". The array may lack it, and commas may be missing or doubled.
 */
static void
read_events (Reader *self, AddFunc add)
{
  CprofChromeEvent event;
  int depth = 1;

  self->is_trace = TRUE;
  for (;;)
    {
      char c = peek (self);
      CprofJsonValue word;
      CprofInputPosition place;

      if (at_end (self))
        return;
      if (c == ']' || c == ',' || c == '[')
        {
          self->json.p++;
          depth += (c == '[') - (c == ']');
          if (depth == 0)
            return;
          self->json.too_deep = depth > CPROF_JSON_MAX_DEPTH;
          if (self->json.too_deep)
            report_damage (self, (CprofInputPosition){ 0 });
          continue;
        }

      place = cprof_json_place (&self->json, self->json.p);
      if (c == 'n' && read_value (self, NULL, &word) && !cprof_json_is_given (&word))
        continue;
      if ((c == '{' && read_event (self, &event))
          || (report_damage (self, place) && recover (self, &event)))
        add (&self->chrome, &event);
    }
}

static void
read_frames (Reader *self)
{
  for (char c; (c = peek (self)) != '}' && !at_end (self);)
    {
      CprofInputPosition place = cprof_json_place (&self->json, self->json.p);
      CprofJsonValue id;
      CprofJsonValue frame;

      if (c == ',')
        self->json.p++;
      else if (read_value (self, &id, &frame))
        cprof_chrome_add_frame (&self->chrome, &id, &frame);
      else
        {
          report_damage (self, place);
          return;
        }
    }
  self->json.p += !at_end (self);
}

/* Steps over a string of any length, the cursor being past its opening quote. */
static void
skip_string (Reader *self)
{
  CprofJsonCursor *json = &self->json;

  for (;;)
    {
      CprofJsonCursor start = *json;

      if (json->end - json->p < 2 && refill (self, &start))
        continue;
      if (at_end (self) || *json->p == '\n' || *json->p++ == '"')
        return;
      json->p += json->p[-1] == '\\' && json->p < json->end;
    }
}

/* Reads the name or the value at the cursor, in "metadata" or "otherData". */
static void
read_fact (Reader *self, const char **key)
{
  static const char *const keys[] = { "title", "command_line", "generator" };
  CprofCatalog *catalog = self->importer->catalog;
  const CprofName *text = NULL;
  CprofJsonValue value;

  if (read_value (self, NULL, &value))
    text = cprof_chrome_name (&self->chrome, &value);
  if (text != NULL && peek (self) == ':')
    {
      *key = NULL;
      for (size_t i = 0; i < G_N_ELEMENTS (keys); i++)
        if (g_str_equal (text->text, keys[i]))
          *key = keys[i];
    }
  else if (text != NULL && g_strcmp0 (*key, "generator") == 0)
    self->chrome.is_own = g_str_equal (text->text, "cprof");
  else if (text != NULL && *key != NULL)
    cprof_catalog_info (catalog)->title = cprof_catalog_intern (catalog, text->text, -1);
}

/* Steps over a member of any size. With @has_facts it takes the title from it. */
static void
skip_member (Reader *self, gboolean has_facts)
{
  const char *key = NULL;
  int depth = 0;

  do
    {
      char c = peek (self);
      CprofJsonValue value;

      if (at_end (self))
        return;
      if (has_facts && depth == 1 && c == '"')
        read_fact (self, &key);
      else if (!(cprof_json_classes[(uint8_t) c] & CPROF_JSON_ENDS_WORD))
        read_value (self, NULL, &value);
      else
        {
          self->json.p++;
          depth += (c == '{' || c == '[') - (c == '}' || c == ']');
          if (c == '"')
            skip_string (self);
        }
      self->json.failed = FALSE;
      if (depth > CPROF_JSON_MAX_DEPTH)
        {
          self->json.too_deep = TRUE;
          report_damage (self, (CprofInputPosition){ 0 });
        }
    }
  while (depth > 0);
}

/* Starts a member of self->profile. */
static GString *
add_profile_key (Reader *self, const char *key)
{
  if (self->profile == NULL)
    self->profile = g_string_new ("{");
  g_string_append_printf (self->profile, "\"%s\":", key);
  return self->profile;
}

static gboolean
copy_value (Reader *self, GString *copy)
{
  CprofInputPosition place = cprof_json_place (&self->json, self->json.p);
  CprofJsonValue value = CPROF_JSON_NOTHING;
  const char *quote = *self->json.p == '"' ? "\"" : "";

  /* The file's end may have cut a number short. */
  if (!read_value (self, NULL, &value) || at_end (self))
    {
      report_damage (self, place);
      return FALSE;
    }
  g_string_append_len (g_string_append (copy, quote), value.text.start, value.text.length);
  g_string_append_c (g_string_append (copy, quote), ',');
  return TRUE;
}

/* Keeps a list of a V8 profile, whose "[" has been read, until its other lists are there too. */
static void
copy_list (Reader *self, const char *key)
{
  GString *copy = g_string_append_c (add_profile_key (self, key), '[');

  for (char c; (c = peek (self)) != ']' && !at_end (self);)
    if (c == ',')
      self->json.p++;
    else if (!copy_value (self, copy))
      break;
  self->json.p += *self->json.p == ']';
  g_string_append (copy, "],");
}

static void
end_profile (Reader *self, CprofInputPosition place)
{
  g_autoptr (GString) copy = g_steal_pointer (&self->profile);
  static const char padding[CPROF_TEXT_INPUT_PADDING];
  size_t length;

  if (copy == NULL || !self->has_nodes || self->importer->input.error != NULL)
    return;
  length = g_string_append_c (copy, '}')->len;
  g_string_append_len (copy, padding, sizeof padding);
  cprof_chrome_add_whole_profile (&self->chrome, &(CprofChromeEvent){ .place = place },
                                  &(CprofJsonValue){ { copy->str, length }, CPROF_JSON_OBJECT });
}

/* Reads the member at the cursor if a V8 profile has one called @name, and returns whether so. */
static gboolean
read_profile_member (Reader *self, const char *name, char first)
{
  if (first == '[' && (g_str_equal (name, "nodes") || g_str_equal (name, "timeDeltas")))
    {
      self->json.p++;
      self->has_nodes |= g_str_equal (name, "nodes");
      copy_list (self, name);
      return TRUE;
    }
  if (!g_str_equal (name, "startTime") || !(cprof_is_digit (first) || first == '"'))
    return FALSE;
  if (!copy_value (self, add_profile_key (self, name)))
    g_string_append (self->profile, "null,");
  return TRUE;
}

static void
read_samples (Reader *self)
{
  char first = peek (self);

  if (cprof_is_digit (first) || (self->has_nodes && first != '{'))
    copy_list (self, "samples");
  else
    read_events (self, cprof_chrome_add_sample);
}

static void
read_member (Reader *self, CprofSlice name)
{
  static const struct
  {
    const char *key;
    const char *message;
  } foreigners[] = {
    { "head", NOT_EVENTS ("a V8 CPU profile from before 2017") "; record it again" },
    { "snapshot", NOT_EVENTS ("a V8 heap snapshot") "; open a CPU profile instead" },
    { "profiles", NOT_EVENTS ("a speedscope file") "; open the file that it was made from" },
    { "libs", NOT_EVENTS ("a Firefox profile") "; open `perf script` text or folded stacks" },
    { "sections", NOT_EVENTS ("a report") "; open the trace that it was made from" },
    { "marks", NOT_EVENTS ("a Vega chart") "; open the trace that it was made from" },
    { "layer", NOT_EVENTS ("a Vega-Lite chart") "; open the trace that it was made from" },
  };
  gboolean has_events = cprof_slice_is (name, "traceEvents");
  gboolean has_samples = cprof_slice_is (name, "samples");
  gboolean has_frames = cprof_slice_is (name, "stackFrames");
  gboolean is_about = cprof_slice_is (name, "metadata") || cprof_slice_is (name, "otherData");
  g_autofree char *key = g_strndup (name.start, name.length); /* reading on may move @name */
  char first;

  for (size_t i = 0; i < G_N_ELEMENTS (foreigners); i++)
    if (cprof_slice_is (name, foreigners[i].key))
      self->foreign = foreigners[i].message;

  first = peek (self);
  if (first == '[' && (has_events || (has_samples && self->foreign == NULL)))
    {
      self->json.p++;
      if (has_events)
        read_events (self, cprof_chrome_add_event);
      else
        read_samples (self);
    }
  else if (first == '{' && has_events && self->depth < MAX_WRAPPINGS)
    {
      self->depth++;
      read_document (self);
      self->depth--;
    }
  else if (first == '{' && has_frames)
    {
      self->json.p++;
      read_frames (self);
    }
  else if (self->foreign != NULL || !read_profile_member (self, key, first))
    skip_member (self, is_about);
}

/* Reads the members of the outer object. Returns FALSE at one that makes no sense. */
static gboolean
read_document (Reader *self)
{
  CprofInputPosition place = cprof_json_place (&self->json, self->json.p);
  gboolean is_sound = TRUE;

  self->json.p++;
  for (char c; is_sound && (c = peek (self)) != '}' && !at_end (self);)
    {
      CprofJsonValue key;

      if (c == ',')
        self->json.p++;
      else if (read_value (self, &key, NULL))
        read_member (self, key.text);
      else
        is_sound = at_end (self);
    }
  end_profile (self, place);
  if (!is_sound)
    return FALSE;

  if (!at_end (self))
    self->json.p++;
  else if (!self->is_cut)
    {
      self->is_cut = TRUE;
      cprof_importer_warn (self->importer, "import.cut", (CprofInputPosition){ self->json.line },
                           "the file is cut off; later events may be missing");
    }
  return TRUE;
}

/* Whether the object at the cursor is an event, as in a file with one on each line. */
static gboolean
is_at_event (const Reader *self)
{
  CprofJsonCursor json = self->json;
  CprofChromeEvent event;

  cprof_chrome_parse_event (&json, &event);
  return (event.present & 1u << CPROF_CHROME_PH) != 0;
}

/* Reads one document after another, since joined files are common. */
static void
read_file (Reader *self)
{
  for (char c; c = peek (self), !at_end (self);)
    if (c == '{' && !is_at_event (self) && read_document (self))
      continue;
    else if (self->is_trace || c == '[' || !self->json.failed)
      {
        self->json.failed = FALSE;
        self->json.p += c == '[';
        read_events (self, cprof_chrome_add_event);
      }
    else
      {
        report_damage (self, (CprofInputPosition){ 0 });
        return;
      }
}

static void
explain_emptiness (Reader *self)
{
  if (self->foreign != NULL)
    cprof_importer_fail (self->importer, CPROF_TRACE_ERROR_FOREIGN, 0, "%s", self->foreign);
  else if (!self->is_trace && self->has_nodes && self->importer->skips->len == 0)
    cprof_importer_fail (self->importer, CPROF_TRACE_ERROR_EMPTY, 0,
                         "this V8 CPU profile has no samples of work; profile a longer run");
  else if (!self->is_trace && self->importer->skips->len == 0)
    cprof_importer_fail (self->importer, CPROF_TRACE_ERROR_FOREIGN, 0,
                         "this is JSON with no \"traceEvents\" list, so it is not a trace; open a "
                         "trace-event file instead");
  else if (self->importer->skips->len == 0 && self->importer->input.damage == NULL)
    cprof_importer_fail (self->importer, CPROF_TRACE_ERROR_EMPTY, 0,
                         "this is trace-event JSON with no events to show; check that tracing was "
                         "on, and record it again");
}

static void
clear_chrome (CprofChrome *self)
{
  for (size_t i = 0; i < self->threads.length; i++)
    {
      CPROF_LIST_CLEAR (&self->threads.items[i].edges);
      CPROF_LIST_CLEAR (&self->threads.items[i].slices);
      CPROF_LIST_CLEAR (&self->threads.items[i].points);
    }
  CPROF_LIST_CLEAR (&self->threads);
  CPROF_LIST_CLEAR (&self->lines);
  CPROF_LIST_CLEAR (&self->asyncs);
  CPROF_LIST_CLEAR (&self->pairs);
  CPROF_LIST_CLEAR (&self->namings);
  CPROF_LIST_CLEAR (&self->flows);
  CPROF_LIST_CLEAR (&self->sites);
  cprof_chrome_samples_free (self->samples);
  g_hash_table_unref (self->given_names);
  g_string_free (self->scratch, TRUE);
  g_string_free (self->text, TRUE);
  g_string_free (self->notes, TRUE);
}

void
cprof_chrome_read (CprofImporter *importer)
{
  /* A time past this, 2001 on the Unix clock, is a date: no machine has been up that long. */
  const int64_t wall_clock_ns = G_GINT64_CONSTANT (1000000000) * 1000000000;
  CprofRunInfo *info = cprof_catalog_info (importer->catalog);
  Reader self = {
    .chrome = {
      .importer = importer,
      .scratch = g_string_new (NULL),
      .text = g_string_new (NULL),
      .notes = g_string_new (NULL),
      .given_names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
      .samples = cprof_chrome_samples_new (),
    },
    .importer = importer,
    .json = start_cursor (&importer->input),
  };

  read_file (&self);
  if (importer->input.error == NULL)
    {
      if (self.is_cut)
        info->state = CPROF_STATE_CUT;
      if (importer->has_content && importer->first_ns >= wall_clock_ns)
        info->origin_wall_ns = importer->first_ns;
      if (self.has_nodes && !self.is_trace)
        info->format = "cpuprofile";
      cprof_chrome_finish_events (&self.chrome);
      cprof_chrome_pair_asyncs (&self.chrome);
      cprof_chrome_find_async_stacks (&self.chrome);

      /* Only what reaches the sink counts as content: an end with no begin does not. */
      importer->has_content = FALSE;
      cprof_chrome_push_sections (&self.chrome);
      cprof_chrome_push_asyncs (&self.chrome);
      cprof_chrome_push_samples (&self.chrome);
      cprof_chrome_push_flows (&self.chrome);
      if (!importer->has_content)
        explain_emptiness (&self);
    }
  clear_chrome (&self.chrome);
}
