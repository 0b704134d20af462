/* What a sequence of packets keeps for later ones: interned messages, and defaults. */
#include "io/import/perfetto/perfetto.h"

/* A table's place in a sequence, counted from 1, by its field in the interned data. */
static const uint8_t table_places[] = {
  [INTERNED_CATEGORY] = 1,  [INTERNED_EVENT_NAME] = 2,         [INTERNED_ANNOTATION_NAME] = 3,
  [INTERNED_LOCATION] = 4,  [INTERNED_FUNCTION_NAME] = 5,      [INTERNED_FRAME] = 6,
  [INTERNED_CALLSTACK] = 7, [INTERNED_MAPPING_PATH] = 8,       [INTERNED_SOURCE_PATH] = 9,
  [INTERNED_MAPPING] = 10,  [INTERNED_ANNOTATION_STRING] = 11, [INTERNED_TASK] = 12,
};

CprofProtobufField
cprof_pftrace_field (CprofPftrace *self, CprofSlice message, unsigned number)
{
  CprofProtobufField found = { .bytes = { "", 0 } };
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == number)
      found = field;
  return found;
}

void
cprof_pftrace_numbers (CprofPftrace *self, CprofSlice message, unsigned number, CprofWireType type,
                       GArray *numbers)
{
  CprofProtobufField field;

  g_array_set_size (numbers, 0);
  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == number && !cprof_protobuf_append_numbers (&field, type, numbers))
      self->is_damaged = TRUE;
}

gboolean
cprof_pftrace_choose_sequence (CprofPftrace *self, uint64_t id)
{
  self->sequence = cprof_map_find (&self->sequences, id)->pointer;
  if (self->sequence != NULL)
    return TRUE;
  self->sequence = g_new0 (CprofPftraceSequence, 1);
  cprof_pftrace_keep (&self->sequences, id, self->sequence);
  return FALSE;
}

static void
clear_defaults (CprofPftraceSequence *sequence)
{
  sequence->clock = 0;
  sequence->track = NULL;
  g_clear_pointer (&sequence->extra_tracks[0], g_array_unref);
  g_clear_pointer (&sequence->extra_tracks[1], g_array_unref);
  sequence->perf_measure = sequence->stack_measure = (CprofPftraceMeasure){ NULL };
}

static void
clear_state (CprofPftraceSequence *sequence)
{
  for (size_t i = 0; i < G_N_ELEMENTS (sequence->tables); i++)
    cprof_map_clear (&sequence->tables[i], g_free);
  clear_defaults (sequence);
}

void
cprof_pftrace_clear_state (CprofPftrace *self)
{
  clear_state (self->sequence);
  self->sequence->generation = ++self->n_generations;
}

gboolean
cprof_pftrace_has_state (const CprofPftrace *self)
{
  return self->sequence->generation > self->n_lost_generations;
}

void
cprof_pftrace_lose_states (CprofPftrace *self)
{
  self->n_lost_generations = self->n_generations;
}

static void
free_sequence (void *data)
{
  CprofPftraceSequence *sequence = data;

  clear_state (sequence);
  CPROF_LIST_CLEAR (&sequence->clocks);
  g_free (sequence);
}

void
cprof_pftrace_forget_sequences (CprofPftrace *self)
{
  cprof_map_clear (&self->sequences, free_sequence);
  self->sequence = NULL;
}

static void
set_event_defaults (CprofPftrace *self, CprofSlice message)
{
  static const unsigned extras[] = { EVENT_EXTRA_TRACK_UUID, EVENT_EXTRA_DOUBLE_TRACK_UUID };
  CprofPftraceSequence *sequence = self->sequence;
  CprofProtobufField uuid = cprof_pftrace_field (self, message, EVENT_TRACK_UUID);

  if (uuid.number != 0)
    sequence->track = cprof_pftrace_track (self, uuid.value);
  for (size_t i = 0; i < G_N_ELEMENTS (extras); i++)
    {
      cprof_pftrace_numbers (self, message, extras[i], CPROF_WIRE_VARINT, self->numbers[0]);
      if (self->numbers[0]->len > 0 && sequence->extra_tracks[i] == NULL)
        sequence->extra_tracks[i] = g_array_copy (self->numbers[0]);
    }
}

void
cprof_pftrace_set_defaults (CprofPftrace *self, CprofSlice message)
{
  CprofProtobufField field;

  clear_defaults (self->sequence);
  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == DEFAULTS_CLOCK_ID)
      self->sequence->clock = field.value;
    else if (field.number == DEFAULTS_TRACK_EVENT)
      set_event_defaults (self, field.bytes);
    else if (field.number == DEFAULTS_PERF_SAMPLE)
      self->sequence->perf_measure = cprof_pftrace_perf_measure (self, field.bytes);
    else if (field.number == DEFAULTS_STACK_SAMPLE)
      self->sequence->stack_measure = cprof_pftrace_stack_measure (self, field.bytes);
}

/* As in Perfetto, the first definition of an iid holds. */
static void
add_entry (CprofPftrace *self, CprofMap *table, CprofSlice message)
{
  uint64_t iid = cprof_pftrace_field (self, message, ENTRY_IID).value;
  CprofPftraceEntry *entry;

  if (cprof_map_find (table, iid)->pointer != NULL)
    return;
  entry = g_malloc0 (sizeof *entry + message.length);
  entry->length = message.length;
  memcpy (entry->bytes, message.start, message.length);
  cprof_pftrace_keep (table, iid, entry);
}

void
cprof_pftrace_add_interned (CprofPftrace *self, CprofSlice message)
{
  CprofProtobufField field;

  /* The survey needs only what tells one lane from another. */
  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number < G_N_ELEMENTS (table_places) && table_places[field.number] != 0
        && (!self->is_surveying || field.number == INTERNED_TASK
            || field.number == INTERNED_CATEGORY))
      add_entry (self, &self->sequence->tables[table_places[field.number] - 1], field.bytes);
}

CprofPftraceEntry *
cprof_pftrace_entry (CprofPftrace *self, unsigned table, uint64_t iid)
{
  CprofPftraceEntry *entry =
      cprof_map_find (&self->sequence->tables[table_places[table] - 1], iid)->pointer;

  if (entry == NULL && iid != 0)
    cprof_pftrace_skip (self, "name", "an interned id is used before it is defined");
  return entry;
}

const char *
cprof_pftrace_interned_text (CprofPftrace *self, unsigned table, uint64_t iid)
{
  CprofPftraceEntry *entry = cprof_pftrace_entry (self, table, iid);

  if (entry == NULL)
    return NULL;
  if (!entry->is_decoded)
    entry->text = cprof_pftrace_text (
        self, cprof_pftrace_field (self, cprof_pftrace_entry_bytes (entry), ENTRY_TEXT).bytes);
  entry->is_decoded = TRUE;
  return entry->text;
}
