/* Turns a track event into begins, ends, instants, counters' values and the steps of flows. */
#include "io/import/perfetto/perfetto.h"

#define MAX_CATEGORY_BYTES 1024
/* The steps of Chrome's older flows, which are events of their own. */
#define TYPE_FLOW_STEP 100
#define TYPE_FLOW_END 101

/* The fields that nearly every event has, and which of the rare ones to look for. */
typedef struct
{
  CprofSlice message;
  uint64_t type;
  CprofPftraceTrack *track;
  uint64_t name_iid;
  CprofSlice name;
  unsigned n_categories;
  CprofProtobufField category;
  CprofProtobufField location;
  CprofProtobufField legacy;
  double value;
  gboolean has_annotations;
  gboolean has_flows;
  gboolean has_extra_values;
  gboolean has_stack;

  /* From the legacy part. */
  uint64_t id;
  gboolean has_length;
  uint64_t length_us;
} Event;

static void
parse_event (CprofPftrace *self, Event *event, int64_t *time_ns)
{
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (self, field, event->message)
    switch (field.number)
      {
      case EVENT_TYPE:
        event->type = field.value <= TYPE_COUNTER ? field.value : 0;
        break;
      case EVENT_TRACK_UUID:
        event->track = cprof_pftrace_track (self, field.value);
        break;
      case EVENT_NAME_IID:
        event->name_iid = field.value;
        break;
      case EVENT_NAME:
        event->name = field.bytes;
        break;
      case EVENT_CATEGORY:
      case EVENT_CATEGORY_IID:
        event->category = field;
        event->n_categories++;
        break;
      case EVENT_LOCATION:
      case EVENT_LOCATION_IID:
        event->location = field;
        break;
      case EVENT_LEGACY:
        event->legacy = field;
        break;
      case EVENT_COUNTER_VALUE:
        event->value = (double) (int64_t) field.value;
        break;
      case EVENT_DOUBLE_COUNTER_VALUE:
        event->value = cprof_protobuf_double (&field);
        break;
      case EVENT_ANNOTATION:
        event->has_annotations = TRUE;
        break;
      case EVENT_FLOW_ID:
      case EVENT_TERMINATING_FLOW_ID:
      case EVENT_OLD_FLOW_ID:
      case EVENT_OLD_TERMINATING_FLOW_ID:
        event->has_flows = TRUE;
        break;
      case EVENT_EXTRA_VALUE:
      case EVENT_EXTRA_DOUBLE_VALUE:
        event->has_extra_values = TRUE;
        break;
      case EVENT_CALLSTACK:
      case EVENT_CALLSTACK_IID:
        event->has_stack = TRUE;
        break;
      case EVENT_DELTA_US:
        self->sequence->reference_us += field.value;
        *time_ns =
            cprof_pftrace_time (self, CLOCK_ID_MONOTONIC, self->sequence->reference_us * 1000);
        break;
      case EVENT_ABSOLUTE_US:
        *time_ns = cprof_pftrace_time (self, CLOCK_ID_MONOTONIC, field.value * 1000);
        break;
      default:
        break;
      }
}

static void
append_category (CprofPftrace *self, const char *category)
{
  if (category == NULL || self->text->len >= MAX_CATEGORY_BYTES)
    return;
  if (self->text->len > 0)
    g_string_append_c (self->text, ',');
  g_string_append_len (self->text, category, (gssize) strnlen (category, MAX_CATEGORY_BYTES));
}

/* Several are joined by commas, as in trace-event JSON. */
static const char *
find_category (CprofPftrace *self, const Event *event)
{
  CprofProtobufField field;

  if (event->n_categories == 0)
    return NULL;
  if (event->n_categories == 1 && event->category.number == EVENT_CATEGORY)
    return cprof_pftrace_text (self, event->category.bytes);
  if (event->n_categories == 1 && event->category.type == CPROF_WIRE_VARINT)
    return cprof_pftrace_interned_text (self, INTERNED_CATEGORY, event->category.value);

  g_string_truncate (self->text, 0);
  cprof_pftrace_numbers (self, event->message, EVENT_CATEGORY_IID, CPROF_WIRE_VARINT,
                         self->numbers[0]);
  for (guint i = 0; i < self->numbers[0]->len; i++)
    append_category (self,
                     cprof_pftrace_interned_text (self, INTERNED_CATEGORY,
                                                  g_array_index (self->numbers[0], uint64_t, i)));
  CPROF_PFTRACE_FOREACH (self, field, event->message)
    if (field.number == EVENT_CATEGORY)
      append_category (self, cprof_pftrace_text (self, field.bytes));
  return cprof_pftrace_text (self, (CprofSlice){ self->text->str, self->text->len });
}

static void
find_location (CprofPftrace *self, const CprofProtobufField *field, CprofSite *site)
{
  CprofPftraceEntry given = { 0 };
  CprofPftraceEntry *entry = &given;
  CprofSlice message = field->bytes;

  if (field->number == EVENT_LOCATION_IID)
    {
      if ((entry = cprof_pftrace_entry (self, INTERNED_LOCATION, field->value)) == NULL)
        return;
      message = cprof_pftrace_entry_bytes (entry);
    }
  if (!entry->is_decoded)
    {
      entry->text =
          cprof_pftrace_text (self, cprof_pftrace_field (self, message, LOCATION_FILE).bytes);
      entry->number = cprof_pftrace_field (self, message, LOCATION_LINE).value;
      entry->is_decoded = TRUE;
    }
  site->file = entry->text;
  site->line = entry->text != NULL ? entry->number : 0;
}

static uint32_t
find_site (CprofPftrace *self, const Event *event)
{
  CprofSite site = {
    .name = (cprof_pftrace_text (self, event->name)
                 ?: cprof_pftrace_interned_text (self, INTERNED_EVENT_NAME, event->name_iid))
                ?: "[unnamed]",
    .subsystem = find_category (self, event),
  };
  uint32_t number = cprof_map_find (&self->sites, (uintptr_t) site.name)->number - 1;

  if (event->location.number != 0)
    find_location (self, &event->location, &site);

  /* A name nearly always has the same site as last time. */
  if (number != CPROF_NONE)
    {
      const CprofSite *last = cprof_catalog_site (self->catalog, number);

      if (last->subsystem == site.subsystem && last->file == site.file && last->line == site.line)
        return number;
    }
  number = cprof_catalog_intern_site (self->catalog, &site);
  cprof_pftrace_keep (&self->sites, (uintptr_t) site.name, GSIZE_TO_POINTER ((gsize) number + 1));
  return number;
}

/* Gives an event of Chrome's older kind a type, and an async one a track for its id. */
static void
read_legacy (CprofPftrace *self, Event *event)
{
  static const uint8_t types[128] = {
    ['B'] = TYPE_BEGIN,     ['X'] = TYPE_BEGIN,    ['b'] = TYPE_BEGIN,   ['S'] = TYPE_BEGIN,
    ['E'] = TYPE_END,       ['e'] = TYPE_END,      ['F'] = TYPE_END,     ['i'] = TYPE_INSTANT,
    ['I'] = TYPE_INSTANT,   ['n'] = TYPE_INSTANT,  ['R'] = TYPE_INSTANT, ['s'] = TYPE_FLOW_STEP,
    ['t'] = TYPE_FLOW_STEP, ['f'] = TYPE_FLOW_END,
  };
  CprofPftraceTrack *thread = self->sequence->thread;
  gboolean is_local = FALSE;
  CprofProtobufField field;
  uint64_t phase = 0;

  CPROF_PFTRACE_FOREACH (self, field, event->legacy.bytes)
    if (field.number == LEGACY_NAME_IID)
      event->name_iid = field.value;
    else if (field.number == LEGACY_PHASE)
      phase = field.value;
    else if (field.number == LEGACY_DURATION_US)
      event->length_us = field.value;
    else if (field.number == LEGACY_ID || field.number == LEGACY_LOCAL_ID
             || field.number == LEGACY_GLOBAL_ID)
      {
        event->id = field.value;
        is_local = field.number == LEGACY_LOCAL_ID;
      }
  if (event->type != 0 || phase >= G_N_ELEMENTS (types) || types[phase] == 0)
    return;

  event->type = types[phase];
  event->has_length = phase == 'X';
  if (strchr ("bSeFstf", (int) phase) != NULL)
    {
      const char *category = find_category (self, event) ?: "";
      uint64_t scope = cprof_names_hash ((CprofSlice){ category, strnlen (category, 64) });

      if (is_local && thread != NULL)
        scope += (uint64_t) thread->pid;
      event->id = cprof_pftrace_made_up_uuid (event->id, scope);
    }
  if (strchr ("bSeF", (int) phase) != NULL)
    {
      event->track = cprof_pftrace_track (self, event->id);
      event->track->parent = event->track->parent ?: thread;
    }
}

static void
add_item (CprofPftrace *self, const CprofPftraceItem *item)
{
  CprofPftraceTrack *track = item->track;

  if (!self->is_surveying)
    cprof_pftrace_output_add (self->output, item);
  else
    cprof_pftrace_survey (self, item->type == TYPE_INSTANT ? &track->marks : &track->edges,
                          item->time_ns);
}

static void
add_value (CprofPftrace *self, CprofPftraceTrack *track, int64_t time_ns, double value)
{
  if (self->is_surveying)
    {
      track->has_values = TRUE;
      self->last_counter = track;
      cprof_importer_keep_time (self->importer, time_ns);
      return;
    }

  /* The sum starts again when its sequence is cleared. */
  if (track->is_incremental)
    {
      if (track->total_generation != self->sequence->generation)
        track->total = 0;
      track->total_generation = self->sequence->generation;
      value = track->total += value;
    }
  if (track->has_values)
    add_item (self, &(CprofPftraceItem){ time_ns, .track = track, .type = TYPE_COUNTER,
                                         .value = value * track->multiplier });
}

static void
add_extra_values (CprofPftrace *self, const Event *event, int64_t time_ns, gboolean are_doubles)
{
  GArray *values = self->numbers[0];
  GArray *uuids = self->numbers[1];

  cprof_pftrace_numbers (self, event->message,
                         are_doubles ? EVENT_EXTRA_DOUBLE_VALUE : EVENT_EXTRA_VALUE,
                         are_doubles ? CPROF_WIRE_FIXED64 : CPROF_WIRE_VARINT, values);
  if (values->len == 0)
    return;
  cprof_pftrace_numbers (self, event->message,
                         are_doubles ? EVENT_EXTRA_DOUBLE_TRACK_UUID : EVENT_EXTRA_TRACK_UUID,
                         CPROF_WIRE_VARINT, uuids);
  if (uuids->len == 0)
    uuids = self->sequence->extra_tracks[are_doubles] ?: uuids;

  for (guint i = 0; i < MIN (values->len, uuids->len); i++)
    {
      CprofProtobufField bits = { .value = g_array_index (values, uint64_t, i) };

      add_value (self, cprof_pftrace_track (self, g_array_index (uuids, uint64_t, i)), time_ns,
                 are_doubles ? cprof_protobuf_double (&bits) : (double) (int64_t) bits.value);
    }
}

static void
add_flow_step (CprofPftrace *self, const CprofPftraceItem *item, uint64_t id, gboolean is_last)
{
  if (self->is_surveying)
    {
      item->track->has_flows = TRUE;
      cprof_importer_keep_time (self->importer, item->time_ns);
    }
  else if (item->track->role != CPROF_PFTRACE_IGNORED)
    cprof_pftrace_output_add_flow (
        self->output, (CprofPftraceFlowStep){ item->time_ns, id, .thread = item->track->thread,
                                              .site = item->site, .is_last = is_last });
}

static void
add_flows (CprofPftrace *self, const Event *event, const CprofPftraceItem *item)
{
  static const struct
  {
    unsigned field;
    CprofWireType type;
    gboolean is_last;
  } kinds[] = {
    { EVENT_FLOW_ID, CPROF_WIRE_FIXED64, FALSE },
    { EVENT_OLD_FLOW_ID, CPROF_WIRE_VARINT, FALSE },
    { EVENT_TERMINATING_FLOW_ID, CPROF_WIRE_FIXED64, TRUE },
    { EVENT_OLD_TERMINATING_FLOW_ID, CPROF_WIRE_VARINT, TRUE },
  };
  GArray *ids = self->numbers[0];

  for (size_t k = 0; k < G_N_ELEMENTS (kinds); k++)
    {
      cprof_pftrace_numbers (self, event->message, kinds[k].field, kinds[k].type, ids);
      for (guint i = 0; i < ids->len; i++)
        add_flow_step (self, item, g_array_index (ids, uint64_t, i), kinds[k].is_last);
    }
}

static void
add_slice_event (CprofPftrace *self, const Event *event, int64_t time_ns)
{
  CprofPftraceItem item = {
    .time_ns = time_ns,
    .byte = self->byte,
    .track = event->track,
    .number = event->track->uuid,
    .note = { NULL, CPROF_NO_COLOR },
    .site = CPROF_NONE,
    .type = event->type,
  };

  if (self->is_surveying && event->type == TYPE_INSTANT && event->has_annotations)
    {
      if (cprof_slice_is (event->name, OWN_ABOUT))
        cprof_pftrace_notice_about (self, event->message);
      if (self->last_counter != NULL && g_strcmp0 (event->track->name, OWN_TRACK_SNAPSHOTS) == 0)
        self->last_counter->echoes_snapshots = TRUE;
    }
  if (!self->is_surveying)
    {
      if (event->track->role == CPROF_PFTRACE_IGNORED)
        return;
      if (event->type != TYPE_END)
        item.site = find_site (self, event);
      if (event->has_annotations)
        cprof_pftrace_annotate (self, event->message, &item);
    }

  if (event->has_flows)
    add_flows (self, event, &item);
  if (event->type >= TYPE_FLOW_STEP)
    add_flow_step (self, &item, event->id, event->type == TYPE_FLOW_END);
  /* cprof's export hangs each end of a flow on an instant that is no mark. */
  else if (!(event->has_flows && self->is_own && event->type == TYPE_INSTANT))
    add_item (self, &item);

  if (event->has_length && event->length_us < (uint64_t) (CPROF_IMPORT_MAX_NS - time_ns) / 1000)
    add_item (self, &(CprofPftraceItem){ time_ns + (int64_t) event->length_us * 1000,
                                         .byte = self->byte, .track = event->track,
                                         .note = { NULL, CPROF_NO_COLOR }, .type = TYPE_END });
}

void
cprof_pftrace_add_event (CprofPftrace *self, CprofSlice message, int64_t time_ns)
{
  Event event = { message };

  parse_event (self, &event, &time_ns);
  if (self->is_damaged)
    return;
  if (event.track == NULL)
    event.track = self->sequence->track ?: self->sequence->thread ?: cprof_pftrace_track (self, 0);
  if (event.legacy.number != 0)
    read_legacy (self, &event);

  if (time_ns == CPROF_UNKNOWN)
    cprof_pftrace_skip (self, "event", "an event has no time on a known clock");
  else if (event.type == 0)
    cprof_pftrace_skip (self, "event", "an event is no slice, instant, counter or flow");
  else
    {
      if (event.type == TYPE_COUNTER)
        add_value (self, event.track, time_ns, event.value);
      else
        add_slice_event (self, &event, time_ns);
      if (event.has_extra_values)
        {
          add_extra_values (self, &event, time_ns, FALSE);
          add_extra_values (self, &event, time_ns, TRUE);
        }
      if (event.has_stack)
        cprof_pftrace_add_event_stack (self, message, event.track, time_ns);
    }
}
