/* Reads the text that `perf script` prints: a header line for each sample, then its frames. */
#include "io/import/perf-script/files.h"
#include "io/import/perf-script/line.h"
#include "io/import/perf-script/sources.h"
#include "symbols/names.h"

#define N_SNIFFED_LINES 2000

typedef struct
{
  CprofName *text; /* the whole line, which caches the site of a frame with no source line */
  const CprofName *file;
  uint32_t line;
  gboolean is_inlined;
} Frame;

typedef struct
{
  const char *name; /* with its modifiers, as in "cycles:u" */
  gboolean has_period;
  gboolean has_time;
} Event;

typedef enum
{
  BETWEEN_SAMPLES,
  IN_CHAIN,      /* frames may follow */
  AFTER_ONE_LINE /* the header had a frame, which a call chain would replace */
} State;

typedef struct
{
  CprofImporter *importer;
  CprofPerfSources *sources; /* or NULL */
  gboolean has_ids;
  CPROF_LIST (Event) events;
  GHashTable *event_numbers;
  CprofNameCache demangled;
  int64_t n_lost;
  GHashTable *page_offsets; /* by site */
  gboolean has_files;

  /* The sample being read. */
  State state;
  CprofPerfHeader header; /* its slices are stale */
  const CprofName *comm;
  const CprofName *event;
  gboolean is_certain; /* the header could be nothing else */
  uint64_t line;
  CPROF_LIST (Frame) frames;
} Reader;

static gboolean
is_indented_frame (CprofSlice line)
{
  return cprof_slice_starts (line, "\t") && cprof_perf_is_frame (line);
}

/* Whether a header has more than a word and a colon, which prose has too. */
static gboolean
is_certain (const CprofPerfHeader *header)
{
  return header->time_ns != CPROF_UNKNOWN
         || (header->event.length > 0
             && (header->period != CPROF_UNKNOWN
                 || (header->tid != CPROF_UNKNOWN && header->rest.length == 0)));
}

/* A table such as "Total:     16384 kB" has padded numbers too. */
static gboolean
has_telling_frame (const CprofPerfHeader *header)
{
  CprofSlice frame = cprof_perf_find_frame (header->rest);

  if (header->event.length > 0 && header->comm.length == 0)
    return frame.length >= 12 && cprof_slice_find ((CprofSlice){ frame.start, 12 }, " ") == NULL;
  return frame.length > 4;
}

/* A folded line such as "phase one: 123456" has the words of a header, but not its padding. */
static gboolean
is_rather_folded (CprofSlice line, const CprofPerfHeader *header)
{
  if (!cprof_is_digit (line.start[line.length - 1]) || is_indented_frame (line))
    return FALSE;
  return cprof_slice_find (line, ";") != NULL
         || (cprof_folded_starts (line) && cprof_slice_find (line, "  ") == NULL
             && (header->time_ns == CPROF_UNKNOWN || header->tid == CPROF_UNKNOWN));
}

gboolean
cprof_perf_script_sniff (const CprofTextInput *input)
{
  const char *position = input->next;
  int n_lines = 0;
  int n_telling = 0;
  CprofSlice line;

  while (n_lines < N_SNIFFED_LINES && cprof_text_input_peek_line (input, &position, &line))
    if (!cprof_line_is_idle (line))
      {
        CprofPerfHeader header;

        n_lines++;
        cprof_perf_parse_header (line, TRUE, &header);
        if (is_rather_folded (line, &header))
          continue;
        n_telling += is_certain (&header) || has_telling_frame (&header) || is_indented_frame (line)
                     || (cprof_perf_is_frame (line) && cprof_slice_ends (line, ")"));
      }
  return n_telling > 0 && n_telling * 4 >= n_lines;
}

/* Whether headers have a pid or tid. If one has none, the "3" in "io worker 3" is part of a name.
 */
static gboolean
prints_ids (const CprofTextInput *input)
{
  const char *position = input->next;
  gboolean is_anchored = FALSE; /* headers have a time or an event, so a line without is damage */
  CprofSlice line;

  for (int i = 0; i < N_SNIFFED_LINES && cprof_text_input_peek_line (input, &position, &line); i++)
    {
      CprofPerfHeader header;
      CprofSlice next = { "", 0 };
      const char *after = position;

      line = cprof_perf_drop_machine_state (line);
      if (cprof_line_is_idle (line) || line.start[0] == '\t' || cprof_perf_is_listing (line))
        continue;
      is_anchored |= cprof_perf_parse_header (line, TRUE, &header);
      cprof_text_input_peek_line (input, &after, &next);
      if (header.tid != CPROF_UNKNOWN && header.pid != CPROF_UNKNOWN)
        return TRUE;
      if (header.tid == CPROF_UNKNOWN && header.comm.length > 0 && !cprof_perf_is_frame (line)
          && (header.time_ns != CPROF_UNKNOWN || cprof_perf_find_frame (header.rest).length > 4
              || (line.start[0] != ' ' && is_indented_frame (next) && !is_anchored)
              || (header.event.length > 0 && is_indented_frame (next))))
        return FALSE;
    }
  return TRUE;
}

/* An inlined frame is printed with no module: it has its caller's. */
static uint32_t
intern_frame (Reader *self, const Frame *frame, uint32_t caller)
{
  CprofCatalog *catalog = self->importer->catalog;
  CprofSite site = { .flags = CPROF_SITE_FRAME, .line = frame->line };
  gboolean is_plain = frame->file == NULL && !frame->is_inlined;
  g_autofree char *name = NULL;
  g_autofree char *module = NULL;
  CprofPerfFrame parsed;
  uint32_t number;

  if (is_plain && frame->text->site != CPROF_NONE)
    return frame->text->site;

  cprof_perf_parse_frame ((CprofSlice){ frame->text->text, strlen (frame->text->text) }, &parsed);
  if (parsed.symbol.length == 0 || cprof_slice_is (parsed.symbol, "[unknown]"))
    {
      site.name = "[unknown]";
      site.flags |= CPROF_SITE_UNNAMED;
    }
  else
    site.name = name = g_strndup (parsed.symbol.start, parsed.symbol.length);
  if (name != NULL && cprof_name_is_mangled (name))
    site.name = cprof_name_readable (&self->demangled, cprof_catalog_intern (catalog, name, -1));
  if (parsed.module.length > 0)
    module = g_strndup (parsed.module.start, parsed.module.length);
  site.module = module;
  if (frame->file != NULL)
    site.file = frame->file->text;
  if (parsed.is_kernel)
    site.flags |= CPROF_SITE_KERNEL;
  if (parsed.is_inlined || frame->is_inlined)
    {
      site.flags |= CPROF_SITE_INLINED;
      if (site.module == NULL && caller != CPROF_NONE)
        site.module = cprof_catalog_site (catalog, caller)->module;
    }

  number = cprof_catalog_intern_site (catalog, &site);
  g_hash_table_insert (self->page_offsets, GUINT_TO_POINTER (number),
                       GINT_TO_POINTER (parsed.page_offset));
  if (is_plain && !parsed.is_inlined)
    frame->text->site = number;
  return number;
}

static void
add_frame (Reader *self, CprofSlice text)
{
  if (self->frames.length == CPROF_IMPORT_MAX_DEPTH)
    cprof_importer_fail_depth (self->importer, self->importer->input.line);
  *CPROF_LIST_ADD (&self->frames) =
      (Frame){ cprof_names_get (&self->importer->names, cprof_slice_trim (text)) };
}

/* Returns CPROF_NONE past the limit. */
static uint32_t
find_event (Reader *self)
{
  Event event = {
    .name = self->event->length > 0 ? self->event->text : CPROF_IMPORT_EVENT,
    .has_period = self->header.period != CPROF_UNKNOWN,
    .has_time = self->header.time_ns != CPROF_UNKNOWN,
  };
  gpointer key = GSIZE_TO_POINTER ((gsize) self->event->number * 2 + event.has_period);
  gpointer number;

  if (g_hash_table_lookup_extended (self->event_numbers, key, NULL, &number))
    return GPOINTER_TO_UINT (number);
  if (self->events.length == CPROF_IMPORT_MAX_EVENTS)
    return CPROF_NONE;
  g_hash_table_insert (self->event_numbers, key, GUINT_TO_POINTER (self->events.length));
  *CPROF_LIST_ADD (&self->events) = event;
  return self->events.length - 1;
}

static uint32_t
find_thread (Reader *self)
{
  CprofCatalog *catalog = self->importer->catalog;
  CprofImportId pid = { self->header.pid };
  CprofImportId tid = { self->header.tid };
  const CprofThread *thread;
  uint32_t number;

  if (self->comm->length == 0)
    return cprof_importer_thread (self->importer, pid, tid);
  if (tid.number == CPROF_UNKNOWN)
    tid.text = self->comm->text;
  number = cprof_importer_thread (self->importer, pid, tid);

  /* The last name is kept, since a new thread starts with its creator's name. */
  thread = cprof_catalog_thread (catalog, number);
  if (g_strcmp0 (thread->name, self->comm->text) != 0)
    {
      cprof_catalog_name_thread (catalog, number, self->comm->text);
      if (pid.number != CPROF_UNKNOWN && pid.number == tid.number)
        cprof_catalog_name_process (catalog, thread->process, self->comm->text);
    }
  return number;
}

/* Returns the sites that the program's own files give frame @index, or NULL. */
static const GArray *
find_sources (Reader *self, size_t index)
{
  /* Under the kernel's frames is the instruction that was interrupted, not a return address. */
  gboolean is_caller =
      index > 0 && !g_str_has_prefix (self->frames.items[index - 1].text->text, "ffff");

  return self->sources != NULL
             ? cprof_perf_sources_find (self->sources, self->frames.items[index].text, is_caller)
             : NULL;
}

static void
end_sample (Reader *self)
{
  CprofImporter *importer = self->importer;
  CprofImportSample sample = {
    .time_ns = self->header.time_ns,
    .weight = self->header.period == CPROF_UNKNOWN ? 1 : (double) self->header.period,
    .stack = CPROF_NONE,
    .order = importer->samples.length,
  };
  uint32_t site = CPROF_NONE;

  if (self->state == BETWEEN_SAMPLES)
    return;
  self->state = BETWEEN_SAMPLES;
  if (self->frames.length == 0 && !self->is_certain)
    {
      cprof_importer_skip (importer, (CprofInputPosition){ self->line }, "line",
                           "the line is neither a sample nor a frame");
      return;
    }
  if (self->frames.length == 0)
    add_frame (self, (CprofSlice){ "0", 1 });

  for (size_t i = self->frames.length; i-- > 0;)
    {
      const GArray *sites = find_sources (self, i);

      for (guint k = 0; k < (sites != NULL ? sites->len : 1); k++)
        {
          site = sites != NULL ? g_array_index (sites, uint32_t, k)
                               : intern_frame (self, &self->frames.items[i], site);
          sample.stack = cprof_catalog_intern_stack (importer->catalog, sample.stack, site);
        }
    }
  self->frames.length = 0;

  /* A fragment of a damaged sample must not become a profile of its own. */
  if (sample.time_ns == CPROF_UNKNOWN && importer->first_ns <= importer->last_ns
      && !self->is_certain)
    {
      cprof_importer_skip (importer, (CprofInputPosition){ self->line }, "stack",
                           "the frames have no sample line above them");
      return;
    }
  sample.event = find_event (self);
  if (sample.event == CPROF_NONE)
    {
      cprof_importer_skip_event (importer, (CprofInputPosition){ self->line });
      return;
    }
  if (self->events.items[sample.event].has_time != (sample.time_ns != CPROF_UNKNOWN))
    {
      cprof_importer_skip (importer, (CprofInputPosition){ self->line }, "sample",
                           "some samples of one event have a time and some have none");
      return;
    }
  sample.thread = find_thread (self);
  *CPROF_LIST_ADD (&importer->samples) = sample;
  importer->has_content = TRUE;
  if (sample.time_ns != CPROF_UNKNOWN)
    cprof_importer_keep_time (importer, sample.time_ns);
}

/* What --show-lost-events, --show-task-events and the like print between samples. */
static gboolean
read_side_record (Reader *self, CprofSlice line)
{
  static const char lost[] = "PERF_RECORD_LOST lost ";
  const char *record = cprof_slice_find (line, "PERF_RECORD_");
  CprofSlice text;
  int64_t count;

  if (record == NULL)
    return FALSE;
  text = cprof_slice (record, cprof_slice_end (line));
  if (cprof_slice_starts (text, lost)
      && cprof_parse_integer (cprof_slice (record + strlen (lost), cprof_slice_end (line)), &count)
      && count >= 0 && count <= INT64_MAX - self->n_lost)
    self->n_lost += count;
  else if (self->sources != NULL && cprof_slice_starts (text, "PERF_RECORD_MMAP"))
    cprof_perf_sources_add_mapping (self->sources, text);
  else
    cprof_importer_skip (self->importer, (CprofInputPosition){ self->importer->input.line }, "line",
                         "PERF_RECORD lines are not samples");
  return TRUE;
}

static void
begin_sample (Reader *self, const CprofPerfHeader *header)
{
  CprofSlice frame = { "", 0 };
  CprofSlice comm = header->comm;
  const char *valid_end;

  /* The kernel cuts a name at 15 bytes, even within a character. */
  if (comm.length == 15 && !g_utf8_validate_len (comm.start, comm.length, &valid_end)
      && g_utf8_get_char_validated (valid_end, cprof_slice_end (comm) - valid_end) == (gunichar) -2)
    comm = cprof_slice (comm.start, valid_end);

  self->header = *header;
  self->comm = cprof_names_get (&self->importer->names, comm);
  self->event = cprof_names_get (&self->importer->names, header->event);
  self->is_certain = is_certain (header);
  self->line = self->importer->input.line;
  if (header->rest.length > 0)
    frame = cprof_perf_find_frame (header->rest);
  self->state = frame.length > 0 ? AFTER_ONE_LINE : IN_CHAIN;
  if (frame.length > 0)
    add_frame (self, frame);
}

static void
read_frame (Reader *self, CprofSlice line)
{
  if (self->state == BETWEEN_SAMPLES)
    {
      CprofPerfHeader none;

      cprof_perf_parse_header ((CprofSlice){ "", 0 }, FALSE, &none);
      begin_sample (self, &none);
    }
  if (self->state == AFTER_ONE_LINE)
    self->frames.length = 0;
  self->state = IN_CHAIN;
  add_frame (self, line);
}

static gboolean
read_source (Reader *self, CprofSlice line)
{
  Frame *frame = &self->frames.items[self->frames.length - 1];
  CprofSlice file;

  if (!cprof_perf_parse_source (cprof_perf_drop_machine_state (line), &file, &frame->line,
                                &frame->is_inlined))
    return FALSE;
  if (file.length > 0)
    frame->file = cprof_names_get (&self->importer->names, file);
  self->has_files |= file.length > 0;
  return TRUE;
}

static void
read_comment (Reader *self, CprofSlice line)
{
  static const char key[] = "# cmdline : ";
  CprofCatalog *catalog = self->importer->catalog;

  if (cprof_slice_starts (line, key))
    cprof_catalog_info (catalog)->title =
        cprof_catalog_intern (catalog, line.start + strlen (key), line.length - strlen (key));
}

static void
read_line (Reader *self, CprofSlice line)
{
  CprofPerfHeader header;
  gboolean is_header;

  if (cprof_perf_is_listing (line))
    return;
  if (is_indented_frame (line))
    {
      read_frame (self, line);
      return;
    }
  if (line.length == 0
      || (line.start[0] == ' '
          && cprof_slice_trim (cprof_perf_drop_machine_state (line)).length == 0))
    {
      /* A sample that has a header ends at the next one, so stray blank lines do no harm. */
      if (self->state != BETWEEN_SAMPLES && !self->is_certain && self->frames.length > 0)
        end_sample (self);
      return;
    }

  is_header = cprof_perf_parse_header (line, self->has_ids, &header);
  /* -F +metric repeats the start of a sample's line. */
  if (cprof_slice_is (header.event, "metric") && header.period == CPROF_UNKNOWN)
    return;
  if (cprof_line_is_idle (line)
      && (header.time_ns == CPROF_UNKNOWN || header.tid == CPROF_UNKNOWN || line.start[1] == ' '))
    read_comment (self, line);
  else if (header.time_ns == CPROF_UNKNOWN && self->frames.length > 0 && read_source (self, line))
    return;
  else if (header.time_ns == CPROF_UNKNOWN && self->state == IN_CHAIN && !is_certain (&header)
           && (self->is_certain || self->frames.length > 0 || line.start[0] == ' ')
           && cprof_perf_is_frame (line) && (line.start[0] == ' ' || cprof_slice_ends (line, ")")))
    read_frame (self, line);
  else if (!is_header && self->state == IN_CHAIN && self->is_certain)
    {
      if (!read_side_record (self, line))
        cprof_importer_skip (self->importer, (CprofInputPosition){ self->importer->input.line },
                             "line", "the line is neither a sample nor a frame");
      /* It may be a damaged header, whose frames must not join the sample before it. */
      if (self->frames.length > 0 && !cprof_is_blank (line.start[0]))
        end_sample (self);
    }
  else
    {
      end_sample (self);
      if (!read_side_record (self, line))
        begin_sample (self, &header);
    }
}

/* Returns @name without modifiers such as ":uppp". */
static char *
dup_plain_event (const char *name)
{
  const char *colon = strrchr (name, ':');

  if (colon != NULL && colon > name && colon[1 + strspn (colon + 1, "ukhpPGHSDIWeb")] == '\0')
    return g_strndup (name, colon - name);
  return g_strdup (name);
}

/* Events keep their modifiers only where two would otherwise share a name. */
static void
name_events (Reader *self)
{
  CprofImporter *importer = self->importer;
  g_autoptr (GHashTable) uses = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree uint32_t *numbers = g_new (uint32_t, self->events.length);

  for (size_t i = 0; i < self->events.length; i++)
    {
      char *plain = dup_plain_event (self->events.items[i].name);

      g_hash_table_insert (uses, plain, GUINT_TO_POINTER (g_hash_table_contains (uses, plain)));
    }
  for (size_t i = 0; i < self->events.length; i++)
    {
      const Event *event = &self->events.items[i];
      g_autofree char *plain = dup_plain_event (event->name);
      GString *name = g_string_new (g_hash_table_lookup (uses, plain) ? event->name : plain);
      gboolean is_clock = g_str_has_prefix (plain, "cpu-clock")
                          || g_str_has_prefix (plain, "task-clock")
                          || g_str_has_prefix (plain, CPROF_PERF_OFF_CPU);

      while (g_hash_table_contains (taken, name->str))
        g_string_append (name, event->has_period ? " (by period)" : " (by count)");
      numbers[i] = cprof_catalog_intern_event (importer->catalog, name->str,
                                               is_clock && event->has_period ? CPROF_UNIT_NS
                                                                             : CPROF_UNIT_COUNT);
      g_hash_table_add (taken, g_string_free (name, FALSE));
    }
  for (size_t i = 0; i < importer->samples.length; i++)
    importer->samples.items[i].event = numbers[importer->samples.items[i].event];

  if (self->n_lost > 0 && self->events.length == 1)
    cprof_catalog_event (importer->catalog, numbers[0])->n_lost = self->n_lost;
  if (self->n_lost > 0)
    cprof_catalog_warn (importer->catalog, "import.lost",
                        "perf lost %" G_GINT64_FORMAT " records; record at a lower rate",
                        self->n_lost);
}

void
cprof_perf_script_read_with (CprofImporter *importer, CprofPerfSources *sources)
{
  Reader self = {
    .importer = importer,
    .sources = sources,
    .has_ids = prints_ids (&importer->input),
    .event_numbers = g_hash_table_new (NULL, NULL),
    .page_offsets = g_hash_table_new (NULL, NULL),
  };
  CprofSlice line;

  while (cprof_text_input_read_line (&importer->input, &line))
    read_line (&self, line);
  if (importer->input.error == NULL)
    {
      /* Damage may have taken the outer frames of the last stack. */
      if (importer->input.damage == NULL)
        end_sample (&self);
      name_events (&self);
      if (self.has_files)
        cprof_perf_join_files (importer, self.page_offsets);
      cprof_importer_push_samples (importer);
    }

  cprof_name_cache_clear (&self.demangled);
  CPROF_LIST_CLEAR (&self.events);
  CPROF_LIST_CLEAR (&self.frames);
  g_hash_table_unref (self.event_numbers);
  g_hash_table_unref (self.page_offsets);
}

void
cprof_perf_script_read (CprofImporter *importer)
{
  cprof_perf_script_read_with (importer, NULL);
}
