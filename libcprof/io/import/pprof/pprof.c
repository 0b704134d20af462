/* Reads a pprof profile. Its tables may come in any order, so the file is read twice: for the
 * tables, and then for the samples, which are not held. */
#include "events/event-period.h"
#include "io/import/protobuf-reader.h"
#include "io/import/symbolizer.h"
#include "symbols/names.h"
#include "util/pprof-schema.h"

#define MAX_INLINED 1024
#define MAX_NAMED_LABELS 5
/* One byte of a sample may stand for MAX_INLINED frames, so their total is bounded too. */
#define FREE_FRAMES (UINT64_C (2) * CPROF_IMPORT_MAX_DEPTH)
#define MAX_FRAMES_PER_BYTE 32
#define FRAMES_PER_REPORT 65536
/* No message of numbers has a field past this that is read here. */
#define N_NUMBERS 7

/* The numbers in a message, by field. */
typedef struct
{
  uint64_t of[N_NUMBERS];
} Numbers;

typedef struct
{
  uint64_t id;
  char *message;
  size_t length;
  GArray *sites; /* of a location that has been used, from the real function inwards */
} Entry;

typedef struct
{
  uint32_t event;
  double scale;
} Column;

typedef struct
{
  CprofImporter *importer;
  CprofImportSymbolizer *symbolizer;
  CprofNameCache demangled;
  CprofInputPosition place;

  CPROF_LIST (const char *) strings;
  CPROF_LIST (Numbers) types;
  GHashTable *mappings; /* these three hold an Entry by its id */
  GHashTable *locations;
  GHashTable *functions;
  Numbers period_type;
  uint64_t period;
  uint64_t default_type;
  uint64_t title; /* a string */
  uint64_t program;

  Column columns[CPROF_IMPORT_MAX_EVENTS];
  uint64_t n_frames_left;
  GArray *ids; /* of the sample being read */
  GArray *values;
  const char *labels[MAX_NAMED_LABELS + 1]; /* the first keys seen, and NULL */
} Reader;

static gboolean
read_numbers (CprofSlice message, Numbers *numbers)
{
  CprofProtobufReader reader = cprof_protobuf_reader (message);
  CprofProtobufField field;

  *numbers = (Numbers){ 0 };
  while (cprof_protobuf_next (&reader, &field))
    if (field.number < N_NUMBERS)
      numbers->of[field.number] = field.value;
  return !reader.is_damaged;
}

static gboolean
is_value_type (CprofSlice message)
{
  CprofProtobufReader reader = cprof_protobuf_reader (message);
  CprofProtobufField field;

  while (cprof_protobuf_next (&reader, &field))
    if (field.type != CPROF_WIRE_VARINT || field.number > VALUE_UNIT + 1)
      return FALSE;
  return !reader.is_damaged && message.length > 0;
}

gboolean
cprof_pprof_sniff (const CprofTextInput *input)
{
  CprofProtobufReader reader = cprof_protobuf_reader (cprof_slice (input->next, input->end));
  gboolean has_type = FALSE;
  gboolean has_table = FALSE;
  CprofProtobufField field;

  while (!(has_type && has_table) && cprof_protobuf_next (&reader, &field))
    {
      gboolean is_type = field.number == PROFILE_SAMPLE_TYPE || field.number == PROFILE_PERIOD_TYPE;

      if ((field.number <= PROFILE_STRING && field.type != CPROF_WIRE_BYTES)
          || (is_type && !is_value_type (field.bytes)))
        return FALSE;
      has_type |= is_type;
      has_table |= !is_type && field.number <= PROFILE_STRING;
    }
  return has_type && has_table;
}

static void
free_entry (gpointer data)
{
  Entry *entry = data;

  g_clear_pointer (&entry->sites, g_array_unref);
  g_free (entry->message);
  g_free (entry);
}

static GHashTable *
new_table (void)
{
  return g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_entry);
}

static void
add_entry (Reader *self, GHashTable *table, CprofSlice message)
{
  Numbers numbers;
  Entry *entry;

  if (!read_numbers (message, &numbers) || numbers.of[ENTRY_ID] == 0)
    {
      cprof_importer_skip (self->importer, self->place, "record",
                           "a mapping, location or function is damaged or has no id");
      return;
    }
  if (table == self->mappings && g_hash_table_size (table) == 0)
    self->program = numbers.of[MAPPING_FILE];
  entry = g_new (Entry, 1);
  *entry =
      (Entry){ numbers.of[ENTRY_ID], g_memdup2 (message.start, message.length), message.length };
  g_hash_table_replace (table, &entry->id, entry);
}

/* With no such entry, all its numbers are 0. */
static gboolean
find_entry (GHashTable *table, uint64_t id, Numbers *numbers)
{
  const Entry *entry = g_hash_table_lookup (table, &id);

  *numbers = (Numbers){ 0 };
  return entry != NULL && read_numbers ((CprofSlice){ entry->message, entry->length }, numbers);
}

/* Returns NULL for a string that is empty or missing. */
static const char *
find_string (const Reader *self, uint64_t index)
{
  return index < self->strings.length && *self->strings.items[index] != '\0'
             ? self->strings.items[index]
             : NULL;
}

static void
read_table_field (Reader *self, const CprofProtobufField *field)
{
  CprofProtobufReader packed = cprof_protobuf_reader (field->bytes);
  Numbers type;

  switch (field->number)
    {
    case PROFILE_SAMPLE_TYPE:
      read_numbers (field->bytes, &type);
      *CPROF_LIST_ADD (&self->types) = type;
      if (self->types.length > CPROF_IMPORT_MAX_EVENTS)
        cprof_importer_fail (self->importer, CPROF_TRACE_ERROR_TOO_LARGE, self->place.line,
                             "there are more sample types than the limit of %d",
                             CPROF_IMPORT_MAX_EVENTS);
      break;
    case PROFILE_MAPPING:
      add_entry (self, self->mappings, field->bytes);
      break;
    case PROFILE_LOCATION:
      add_entry (self, self->locations, field->bytes);
      break;
    case PROFILE_FUNCTION:
      add_entry (self, self->functions, field->bytes);
      break;
    case PROFILE_STRING:
      *CPROF_LIST_ADD (&self->strings) =
          cprof_catalog_intern (self->importer->catalog, field->bytes.start, field->bytes.length);
      break;
    case PROFILE_PERIOD_TYPE:
      read_numbers (field->bytes, &self->period_type);
      break;
    case PROFILE_PERIOD:
      self->period = field->value;
      break;
    case PROFILE_COMMENT:
      if (self->title == 0 && !cprof_get_varint (&packed.next, packed.end, &self->title))
        self->title = field->value;
      break;
    case PROFILE_DEFAULT_SAMPLE_TYPE:
      self->default_type = field->value;
      break;
    default:
      break;
    }
}

static CprofProtobufStatus
read_fields (Reader *self, void (*take) (Reader *self, const CprofProtobufField *field))
{
  CprofTextInput *input = &self->importer->input;
  CprofProtobufStatus status = CPROF_PROTOBUF_END;
  CprofProtobufField field;

  while (input->error == NULL)
    {
      self->place.line = cprof_text_input_offset (input) + 1;
      status = cprof_protobuf_read_field (input, &field);
      if (status != CPROF_PROTOBUF_FIELD)
        break;
      take (self, &field);
    }
  return status;
}

static const char *
convert_unit (const char *unit, double *scale)
{
  static const struct
  {
    const char *name;
    const char *unit;
    double scale;
  } units[] = {
    { "ns", CPROF_UNIT_NS, 1 },
    { "microseconds", CPROF_UNIT_NS, 1e3 },
    { "us", CPROF_UNIT_NS, 1e3 },
    { "milliseconds", CPROF_UNIT_NS, 1e6 },
    { "ms", CPROF_UNIT_NS, 1e6 },
    { "seconds", CPROF_UNIT_NS, 1e9 },
    { "byte", CPROF_UNIT_BYTES, 1 },
    { "kilobytes", CPROF_UNIT_BYTES, 1 << 10 },
    { "megabytes", CPROF_UNIT_BYTES, 1 << 20 },
  };

  *scale = 1;
  for (size_t i = 0; unit != NULL && i < G_N_ELEMENTS (units); i++)
    if (g_str_equal (unit, units[i].name))
      {
        *scale = units[i].scale;
        return units[i].unit;
      }
  return unit ?: CPROF_UNIT_COUNT;
}

static gboolean
has_event (CprofCatalog *catalog, const char *name)
{
  for (uint32_t i = 0; i < cprof_catalog_n_events (catalog); i++)
    if (g_str_equal (cprof_catalog_event (catalog, i)->name, name))
      return TRUE;
  return FALSE;
}

static void
add_column (Reader *self, size_t index)
{
  CprofCatalog *catalog = self->importer->catalog;
  const Numbers *type = &self->types.items[index];
  const char *given = find_string (self, type->of[VALUE_TYPE]) ?: CPROF_IMPORT_EVENT;
  g_autoptr (GString) name = g_string_new (given);
  Column *column = &self->columns[index];
  const char *unit = convert_unit (find_string (self, type->of[VALUE_UNIT]), &column->scale);

  while (has_event (catalog, name->str))
    g_string_append_printf (name, " (%zu)", index + 1);
  column->event = cprof_catalog_intern_event (catalog, name->str, unit);

  if (g_str_equal (given, "samples") && g_str_equal (unit, CPROF_UNIT_COUNT))
    cprof_event_period_set (catalog, column->event, 1);
  else if (find_string (self, self->period_type.of[VALUE_UNIT])
               == find_string (self, type->of[VALUE_UNIT])
           && self->period > 0 && self->period <= INT64_MAX)
    cprof_event_period_set (catalog, column->event, (double) self->period * column->scale);
}

/* The type that pprof shows first, the last unless the file names one, is the first event. */
static gboolean
add_columns (Reader *self)
{
  const char *wanted = find_string (self, self->default_type);
  size_t first = self->types.length - 1;

  for (size_t i = 0; i < self->types.length; i++)
    {
      const Numbers *type = &self->types.items[i];

      if (MAX (type->of[VALUE_TYPE], type->of[VALUE_UNIT]) >= self->strings.length)
        return FALSE;
      if (wanted != NULL && wanted == find_string (self, type->of[VALUE_TYPE]))
        first = i;
    }
  if (self->types.length == 0)
    return FALSE;
  add_column (self, first);
  for (size_t i = 0; i < self->types.length; i++)
    if (i != first)
      add_column (self, i);
  return TRUE;
}

static uint32_t
intern_line (Reader *self, const Numbers *line, const char *module, gboolean is_inlined)
{
  CprofCatalog *catalog = self->importer->catalog;
  Numbers function;
  CprofSite site = { .module = module, .flags = cprof_import_frame_flags (module) };

  find_entry (self->functions, line->of[LINE_FUNCTION], &function);
  site.name = find_string (self, function.of[FUNCTION_NAME])
                  ?: find_string (self, function.of[FUNCTION_SYSTEM_NAME]) ?: "[unknown]";
  if (g_str_equal (site.name, "[truncated]"))
    return cprof_catalog_stack (catalog, cprof_catalog_intern_truncated (catalog))->site;
  if (cprof_name_is_mangled (site.name))
    site.name = cprof_name_readable (&self->demangled, site.name);
  site.file = find_string (self, function.of[FUNCTION_FILE]);
  site.line = line->of[LINE_NUMBER] <= UINT32_MAX ? line->of[LINE_NUMBER] : 0;
  site.function_line =
      function.of[FUNCTION_START_LINE] <= UINT32_MAX ? function.of[FUNCTION_START_LINE] : 0;
  site.flags |= (is_inlined ? CPROF_SITE_INLINED : 0)
                | (g_str_equal (site.name, "[unknown]") ? CPROF_SITE_UNNAMED : 0);
  return cprof_catalog_intern_site (catalog, &site);
}

static GArray *
list_sites (Reader *self, CprofSlice message)
{
  CprofProtobufReader reader = cprof_protobuf_reader (message);
  g_autoptr (GArray) lines = g_array_new (FALSE, FALSE, sizeof (Numbers));
  GArray *sites = g_array_new (FALSE, FALSE, sizeof (uint32_t));
  CprofImportMapping mapping;
  CprofProtobufField field;
  Numbers location;
  Numbers numbers;

  read_numbers (message, &location);
  find_entry (self->mappings, location.of[LOCATION_MAPPING], &numbers);
  mapping = (CprofImportMapping){
    .start = numbers.of[MAPPING_START],
    .offset = numbers.of[MAPPING_OFFSET],
    .path = find_string (self, numbers.of[MAPPING_FILE]),
    .build_id = find_string (self, numbers.of[MAPPING_BUILD_ID]),
  };

  while (cprof_protobuf_next (&reader, &field) && lines->len <= MAX_INLINED)
    if (field.number == LOCATION_LINE && read_numbers (field.bytes, &numbers))
      g_array_append_val (lines, numbers);
  if (lines->len > MAX_INLINED)
    cprof_importer_fail (self->importer, CPROF_TRACE_ERROR_TOO_LARGE, self->place.line,
                         "a sample has more functions at one address than the limit of %d",
                         MAX_INLINED);

  if (lines->len == 0)
    cprof_import_symbolize (self->symbolizer, &mapping, location.of[LOCATION_ADDRESS], sites);
  for (guint i = lines->len; i-- > 0;)
    {
      uint32_t site =
          intern_line (self, &g_array_index (lines, Numbers, i), mapping.path, i + 1 < lines->len);

      g_array_append_val (sites, site);
    }
  return sites;
}

/* Returns the stack of self->ids, or CPROF_NONE if the sample cannot be kept. */
static uint32_t
intern_stack (Reader *self)
{
  CprofCatalog *catalog = self->importer->catalog;
  uint32_t stack = CPROF_NONE;
  size_t depth = 0;

  if (self->ids->len == 0)
    return cprof_catalog_intern_stack (catalog, stack,
                                       intern_line (self, &(Numbers){ 0 }, NULL, FALSE));
  for (guint i = self->ids->len; i-- > 0;)
    {
      Entry *location =
          g_hash_table_lookup (self->locations, &g_array_index (self->ids, uint64_t, i));

      if (location == NULL)
        {
          cprof_importer_skip (self->importer, self->place, "sample",
                               "a sample names a location that the file does not define");
          return CPROF_NONE;
        }
      if (location->sites == NULL)
        location->sites = list_sites (self, (CprofSlice){ location->message, location->length });
      if ((depth += location->sites->len) > CPROF_IMPORT_MAX_DEPTH)
        {
          cprof_importer_fail_depth (self->importer, self->place.line);
          return CPROF_NONE;
        }
      if (location->sites->len > self->n_frames_left)
        {
          cprof_importer_fail (self->importer, CPROF_TRACE_ERROR_TOO_LARGE, self->place.line,
                               "with their inlined calls, the samples have more frames than the "
                               "limit of %d for each byte of the profile",
                               MAX_FRAMES_PER_BYTE);
          return CPROF_NONE;
        }
      if (self->n_frames_left % FRAMES_PER_REPORT < location->sites->len
          && !cprof_text_input_report (&self->importer->input))
        return CPROF_NONE;
      self->n_frames_left -= location->sites->len;
      for (guint k = 0; k < location->sites->len; k++)
        stack = cprof_catalog_intern_stack (catalog, stack,
                                            g_array_index (location->sites, uint32_t, k));
    }
  return stack;
}

static void
notice_label (Reader *self, CprofSlice message)
{
  Numbers label;
  const char *key = read_numbers (message, &label) ? find_string (self, label.of[LABEL_KEY]) : NULL;
  size_t i = 0;

  /* Go's heap profiles give each sample the size of its objects, which its values tell too. */
  if (key == NULL || g_str_equal (key, "bytes"))
    return;
  while (i < MAX_NAMED_LABELS && self->labels[i] != NULL && self->labels[i] != key)
    i++;
  if (i < MAX_NAMED_LABELS)
    self->labels[i] = key;
}

static void
warn_of_labels (Reader *self)
{
  g_autofree char *keys = g_strjoinv (", ", (char **) self->labels);

  if (*keys != '\0')
    cprof_catalog_warn (self->importer->catalog, "import.labels",
                        "samples are added up whatever their labels (%s); to keep only some, open "
                        "what `pprof -proto -tagfocus=KEY=VALUE` writes",
                        keys);
}

static gboolean
parse_sample (Reader *self, CprofSlice message)
{
  CprofProtobufReader reader = cprof_protobuf_reader (message);
  CprofProtobufField field;

  g_array_set_size (self->ids, 0);
  g_array_set_size (self->values, 0);
  while (cprof_protobuf_next (&reader, &field))
    if (field.number == SAMPLE_LABEL)
      notice_label (self, field.bytes);
    else if ((field.number == SAMPLE_LOCATIONS || field.number == SAMPLE_VALUE)
             && !cprof_protobuf_append_numbers (&field, CPROF_WIRE_VARINT,
                                                field.number == SAMPLE_VALUE ? self->values
                                                                             : self->ids))
      return FALSE;
  return !reader.is_damaged && self->values->len == self->types.length;
}

static void
read_sample_field (Reader *self, const CprofProtobufField *field)
{
  CprofImporter *importer = self->importer;
  CprofEvent sample = { .kind = CPROF_EVENT_SAMPLE, .time_ns = CPROF_UNKNOWN };

  if (field->number != PROFILE_SAMPLE)
    return;
  if (!parse_sample (self, field->bytes))
    {
      cprof_importer_skip (importer, self->place, "sample",
                           "a sample is damaged, or lacks one value for each sample type");
      return;
    }
  if ((sample.stack = intern_stack (self)) == CPROF_NONE)
    return;
  sample.thread = cprof_importer_thread (importer, CPROF_IMPORT_NO_ID, CPROF_IMPORT_NO_ID);
  for (guint i = 0; i < self->values->len; i++)
    {
      int64_t value = (int64_t) g_array_index (self->values, uint64_t, i);

      if (value < 0)
        cprof_importer_skip (importer, self->place, "value",
                             "a value is negative, as in a difference of two profiles; give both "
                             "to `cprof diff` instead");
      if (value <= 0)
        continue;
      sample.event = self->columns[i].event;
      sample.weight = (double) value * self->columns[i].scale;
      cprof_sink_push (importer->sink, &sample);
      importer->has_content = TRUE;
    }
}

static void
read_profile (Reader *self)
{
  CprofImporter *importer = self->importer;
  CprofRunInfo *info = cprof_catalog_info (importer->catalog);
  CprofProtobufStatus status = read_fields (self, read_table_field);
  const char *damage = status == CPROF_PROTOBUF_DAMAGED ? "the profile is damaged here"
                       : status == CPROF_PROTOBUF_CUT   ? "the profile is cut off here"
                                                        : importer->input.damage;

  if (importer->input.error != NULL)
    return;
  if (!add_columns (self))
    {
      cprof_importer_fail (importer, CPROF_TRACE_ERROR_INVALID, damage ? self->place.line : 0,
                           "%s%sthe names of its sample types are missing",
                           damage ?: "this is a pprof profile", damage ? ", and " : ", but ");
      return;
    }
  if (status != CPROF_PROTOBUF_END)
    {
      info->state = CPROF_STATE_CUT;
      cprof_importer_warn (importer, "import.cut", self->place,
                           "%s; later samples and names are missing", damage);
    }
  info->title = find_string (self, self->title) ?: find_string (self, self->program);

  self->n_frames_left = FREE_FRAMES + MAX_FRAMES_PER_BYTE * importer->input.end_offset;
  importer->input.progress_start = importer->input.progress_share;
  cprof_text_input_seek (&importer->input, 0);
  read_fields (self, read_sample_field);
  warn_of_labels (self);
  if (importer->has_content || importer->skips->len > 0)
    return;
  if (damage != NULL)
    cprof_importer_fail (importer, CPROF_TRACE_ERROR_INVALID, self->place.line,
                         "%s, and no sample comes before it", damage);
  else
    cprof_importer_fail (importer, CPROF_TRACE_ERROR_EMPTY, 0,
                         "this pprof profile has no samples; profile a longer run");
}

void
cprof_pprof_read (CprofImporter *importer)
{
  g_autoptr (CprofImportSymbolizer) symbolizer = cprof_import_symbolizer_new (importer);
  g_autoptr (GHashTable) mappings = new_table ();
  g_autoptr (GHashTable) locations = new_table ();
  g_autoptr (GHashTable) functions = new_table ();
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (uint64_t));
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (uint64_t));
  Reader self = {
    .importer = importer,
    .symbolizer = symbolizer,
    .mappings = mappings,
    .locations = locations,
    .functions = functions,
    .ids = ids,
    .values = values,
  };

  read_profile (&self);
  cprof_name_cache_clear (&self.demangled);
  CPROF_LIST_CLEAR (&self.strings);
  CPROF_LIST_CLEAR (&self.types);
}
