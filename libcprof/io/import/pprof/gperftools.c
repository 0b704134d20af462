/* Reads the two kinds of profile that gperftools writes for pprof: CPU samples in binary, and the
 * heap as text. Both hold bare addresses, and end with the text of /proc/self/maps. */
#include "events/event-period.h"
#include "io/import/symbolizer.h"

#include <math.h>

#define HEAP_START "heap profile:"
#define N_HEADER_WORDS 5
#define MAX_VALUES 4

typedef struct
{
  double values[MAX_VALUES];
  size_t first; /* in Reader.addresses, the innermost first */
  size_t depth;
} Record;

typedef struct
{
  CprofImportMapping mapping;
  uint64_t end;
} Range;

typedef struct
{
  CprofImporter *importer;
  uint32_t events[MAX_VALUES];
  size_t n_events;
  CPROF_LIST (Record) records;
  CPROF_LIST (uint64_t) addresses;
  CPROF_LIST (Range) ranges;
} Reader;

/* Reads a number after any of the characters in @separators. */
static gboolean
take_number (const char **text, const char *separators, guint base, uint64_t *number)
{
  const char *start = *text + strspn (*text, separators);
  char *end;

  *number = g_ascii_strtoull (start, &end, base);
  *text = end;
  return g_ascii_isxdigit (*start) && end > start;
}

/* Reads "start-end r-xp offset device inode path". */
static void
read_range (Reader *self, const char *line)
{
  CprofCatalog *catalog = self->importer->catalog;
  Range range = { 0 };
  uint64_t unused;

  if (!take_number (&line, "", 16, &range.mapping.start)
      || !take_number (&line, "-", 16, &range.end) || strlen (line) < strlen (" r-xp")
      || line[3] != 'x')
    return;
  line += strlen (" r-xp");
  if (!take_number (&line, " ", 16, &range.mapping.offset) || !take_number (&line, " ", 16, &unused)
      || !take_number (&line, ":", 16, &unused) || !take_number (&line, " ", 10, &unused))
    return;
  line += strspn (line, " ");
  range.mapping.path = *line != '\0' ? cprof_catalog_intern (catalog, line, -1) : NULL;
  if (self->ranges.length == 0)
    cprof_catalog_info (catalog)->title = range.mapping.path;
  /* The kernel lists them in order, which the search relies on. */
  if (self->ranges.length == 0
      || range.mapping.start >= self->ranges.items[self->ranges.length - 1].end)
    *CPROF_LIST_ADD (&self->ranges) = range;
}

static const CprofImportMapping *
find_mapping (const Reader *self, uint64_t address)
{
  const Range *range = self->ranges.items;

  for (size_t n = self->ranges.length; n > 1; n -= n / 2)
    if (range[n / 2].mapping.start <= address)
      range += n / 2;
  return range != NULL && address >= range->mapping.start && address < range->end ? &range->mapping
                                                                                  : NULL;
}

static void
push_records (Reader *self)
{
  CprofImporter *importer = self->importer;
  g_autoptr (CprofImportSymbolizer) symbolizer = cprof_import_symbolizer_new (importer);
  g_autoptr (GHashTable) sites_at =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, (GDestroyNotify) g_array_unref);
  uint32_t thread = cprof_importer_thread (importer, CPROF_IMPORT_NO_ID, CPROF_IMPORT_NO_ID);

  for (size_t i = 0;
       i < self->records.length && cprof_importer_step (importer, i, self->records.length); i++)
    {
      const Record *record = &self->records.items[i];
      uint32_t stack = CPROF_NONE;

      for (size_t k = record->depth; k-- > 0;)
        {
          uint64_t *address = &self->addresses.items[record->first + k];
          GArray *sites = g_hash_table_lookup (sites_at, address);

          if (sites == NULL)
            {
              sites = g_array_new (FALSE, FALSE, sizeof (uint32_t));
              cprof_import_symbolize (symbolizer, find_mapping (self, *address), *address, sites);
              g_hash_table_insert (sites_at, address, sites);
            }
          for (guint n = 0; n < sites->len; n++)
            stack = cprof_catalog_intern_stack (importer->catalog, stack,
                                                g_array_index (sites, uint32_t, n));
        }
      for (size_t k = 0; k < self->n_events; k++)
        if (record->values[k] > 0)
          {
            CprofEvent sample = cprof_sample_event (CPROF_UNKNOWN, record->values[k], stack, thread,
                                                    self->events[k]);

            cprof_sink_push (importer->sink, &sample);
            importer->has_content = TRUE;
          }
    }
}

/* Reads the mappings, pushes the samples and frees the rest. */
static void
finish (Reader *self)
{
  CprofImporter *importer = self->importer;
  CprofSlice line;

  while (cprof_text_input_read_line (&importer->input, &line))
    {
      g_autofree char *text = g_strndup (line.start, line.length);

      read_range (self, text);
    }
  if (self->ranges.length == 0)
    {
      cprof_catalog_info (importer->catalog)->state = CPROF_STATE_CUT;
      cprof_catalog_warn (importer->catalog, "import.cut",
                          "the profile stops before its list of libraries, so nothing has a name; "
                          "let the program exit normally");
    }
  push_records (self);
  if (!importer->has_content && importer->skips->len == 0)
    cprof_importer_fail (importer, CPROF_TRACE_ERROR_EMPTY, 0,
                         "this gperftools profile has no samples; profile a longer run");
  CPROF_LIST_CLEAR (&self->records);
  CPROF_LIST_CLEAR (&self->addresses);
  CPROF_LIST_CLEAR (&self->ranges);
}

static void
add_event (Reader *self, const char *name, const char *unit)
{
  self->events[self->n_events++] = cprof_catalog_intern_event (self->importer->catalog, name, unit);
}

static uint64_t
load_word (CprofSlice words, size_t word_bytes, size_t index)
{
  uint64_t word = 0;

  memcpy (&word, words.start + index * word_bytes, word_bytes);
  return GUINT64_FROM_LE (word);
}

/* The header is the words 0, 3, 0, the period in microseconds and 0. Returns their size, or 0. */
static size_t
find_word_bytes (const CprofTextInput *input)
{
  CprofSlice head = cprof_slice (input->next, input->end);

  for (size_t size = 4; size <= 8 && head.length >= N_HEADER_WORDS * size; size *= 2)
    if (load_word (head, size, 0) == 0 && load_word (head, size, 1) == 3
        && load_word (head, size, 2) == 0 && load_word (head, size, 4) == 0)
      return size;
  return 0;
}

gboolean
cprof_gperftools_cpu_sniff (const CprofTextInput *input)
{
  return find_word_bytes (input) != 0;
}

/* A record is a count, a depth and that many addresses. Returns FALSE after the last. */
static gboolean
read_cpu_record (Reader *self, size_t word_bytes, double period_ns)
{
  CprofTextInput *input = &self->importer->input;
  uint64_t place = cprof_text_input_offset (input) + 1;
  Record record = { .first = self->addresses.length };
  CprofSlice words;

  if (!cprof_text_input_read_bytes (input, 2 * word_bytes, &words))
    return FALSE;
  record.values[1] = (double) load_word (words, word_bytes, 0);
  record.values[0] = record.values[1] * period_ns;
  record.depth = load_word (words, word_bytes, 1);
  if (record.depth > CPROF_IMPORT_MAX_DEPTH)
    cprof_importer_fail_depth (self->importer, place);
  if (input->error != NULL
      || !cprof_text_input_read_bytes (input, record.depth * word_bytes, &words)
      || record.values[1] == 0)
    return FALSE;

  /* All but the first are return addresses, which may be on the line after the call. */
  for (size_t i = 0; i < record.depth; i++)
    *CPROF_LIST_ADD (&self->addresses) = load_word (words, word_bytes, i) - (i > 0);
  if (record.depth > 0)
    *CPROF_LIST_ADD (&self->records) = record;
  else
    cprof_importer_skip (self->importer, (CprofInputPosition){ place }, "record",
                         "a sample has no stack");
  return TRUE;
}

void
cprof_gperftools_cpu_read (CprofImporter *importer)
{
  Reader self = { importer };
  size_t word_bytes = find_word_bytes (&importer->input);
  double period_ns = 0;
  CprofSlice header;

  if (cprof_text_input_read_bytes (&importer->input, N_HEADER_WORDS * word_bytes, &header))
    period_ns = (double) load_word (header, word_bytes, 3) * 1000;
  add_event (&self, "cpu", CPROF_UNIT_NS);
  add_event (&self, "samples", CPROF_UNIT_COUNT);
  cprof_event_period_set (importer->catalog, self.events[0], period_ns);
  cprof_event_period_set (importer->catalog, self.events[1], 1);
  while (read_cpu_record (&self, word_bytes, period_ns))
    continue;
  finish (&self);
}

gboolean
cprof_gperftools_heap_sniff (const CprofTextInput *input)
{
  const char *position = input->next;
  CprofSlice line;

  return cprof_text_input_peek_line (input, &position, &line)
         && cprof_slice_starts (line, HEAP_START) && cprof_slice_find (line, "] @ ") != NULL;
}

/* Reads "objects: bytes [objects: bytes] @ addresses": what is in use, then all that was allocated.
 * With an @interval, one allocation was sampled in about that many bytes. */
static gboolean
read_heap_record (Reader *self, const char *line, uint64_t interval)
{
  Record record = { .first = self->addresses.length };
  uint64_t address;

  for (size_t i = 0; i < MAX_VALUES; i += 2)
    {
      uint64_t n_objects;
      uint64_t n_bytes;
      double chance = 1;

      if (!take_number (&line, " [", 10, &n_objects) || !take_number (&line, ": ", 10, &n_bytes))
        return FALSE;
      if (interval > 1 && n_objects > 0 && n_bytes > 0)
        chance = -expm1 (-(double) n_bytes / (double) n_objects / (double) interval);
      record.values[i] = round ((double) n_bytes / chance);
      record.values[i + 1] = round ((double) n_objects / chance);
    }
  if (!g_str_has_prefix (line, "] @"))
    return FALSE;
  for (line += strlen ("] @"); take_number (&line, " ", 16, &address); record.depth++)
    *CPROF_LIST_ADD (&self->addresses) = address - 1;
  if (record.depth > CPROF_IMPORT_MAX_DEPTH)
    cprof_importer_fail_depth (self->importer, self->importer->input.line);
  if (record.depth > 0)
    *CPROF_LIST_ADD (&self->records) = record;
  return record.depth > 0;
}

void
cprof_gperftools_heap_read (CprofImporter *importer)
{
  Reader self = { importer };
  g_autofree char *header = NULL;
  const char *sampling;
  uint64_t interval = 0;
  CprofSlice line;

  if (!cprof_text_input_read_line (&importer->input, &line))
    return;
  header = g_strndup (line.start, line.length);
  if (strstr (header, "@ heap/") != NULL)
    {
      cprof_importer_fail (importer, CPROF_TRACE_ERROR_FOREIGN, 0,
                           "this is Go's heap profile as text; fetch it without debug=1");
      return;
    }
  if ((sampling = strstr (header, "@ heap_v2/")) != NULL)
    interval = g_ascii_strtoull (sampling + strlen ("@ heap_v2/"), NULL, 10);
  add_event (&self, "inuse_space", CPROF_UNIT_BYTES);
  add_event (&self, "inuse_objects", CPROF_UNIT_COUNT);
  add_event (&self, "alloc_space", CPROF_UNIT_BYTES);
  add_event (&self, "alloc_objects", CPROF_UNIT_COUNT);

  while (cprof_text_input_read_line (&importer->input, &line)
         && !cprof_slice_is (line, "MAPPED_LIBRARIES:"))
    {
      g_autofree char *text = g_strndup (line.start, line.length);

      if (!cprof_line_is_idle (line) && !read_heap_record (&self, text, interval))
        cprof_importer_skip (importer, (CprofInputPosition){ importer->input.line }, "line",
                             "the line is not four numbers and a stack");
    }
  finish (&self);
}
