/* Turns what cprof's own export says in titles and annotations back into what it was. */
#include "io/import/perfetto/perfetto.h"

#define MAX_WARNINGS 100

/* Returns the value of the annotation @message, and sets @name. */
static CprofProtobufField
parse_fact (CprofPftrace *self, CprofSlice message, CprofSlice *name)
{
  CprofProtobufField value = { .bytes = { "", 0 } };
  CprofProtobufField field;

  *name = value.bytes;
  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == ANNOTATION_NAME)
      *name = field.bytes;
    else
      value = field;
  return value;
}

void
cprof_pftrace_notice_about (CprofPftrace *self, CprofSlice event)
{
  CprofProtobufField field;
  CprofSlice name;

  CPROF_PFTRACE_FOREACH (self, field, event)
    if (field.number == EVENT_ANNOTATION
        && parse_fact (self, field.bytes, &name).number == ANNOTATION_BOOL
        && cprof_slice_is (name, "complete"))
      {
        g_clear_pointer (&self->about, g_bytes_unref);
        self->about = g_bytes_new (event.start, event.length);
        self->is_own = TRUE;
        return;
      }
}

static void
set_section_cost (CprofPftrace *self, CprofSlice pid_text, double cost_ns)
{
  CprofImportThread key = { CPROF_IMPORT_NO_ID, CPROF_IMPORT_NO_ID };
  const CprofImportThread *process;

  if (!cprof_parse_integer (pid_text, &key.pid.number) || !(cost_ns > 0 && cost_ns < 1e9))
    return;
  process = g_hash_table_lookup (self->importer->processes, &key);
  if (process != NULL)
    cprof_catalog_process (self->catalog, process->number)->section_cost_ns = cost_ns;
}

static void
repeat_warnings (CprofPftrace *self, CprofSlice text)
{
  g_auto (GStrv) lines = g_strsplit (cprof_pftrace_text (self, text), "\n", MAX_WARNINGS);

  for (int i = 0; lines[i] != NULL; i++)
    {
      g_autofree char *key = g_strdup_printf ("import.exported.%d", i);

      cprof_catalog_warn (self->catalog, key, "%s", lines[i]);
    }
}

void
cprof_pftrace_apply_about (CprofPftrace *self)
{
  CprofRunInfo *info = cprof_catalog_info (self->catalog);
  CprofSlice event = { g_bytes_get_data (self->about, NULL), g_bytes_get_size (self->about) };
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (self, field, event)
    if (field.number == EVENT_ANNOTATION)
      {
        CprofSlice name;
        CprofProtobufField value = parse_fact (self, field.bytes, &name);

        if (cprof_slice_is (name, "title"))
          info->title = cprof_pftrace_text (self, value.bytes);
        else if (cprof_slice_is (name, "complete") && value.value == 0)
          info->state = CPROF_STATE_CUT;
        else if (cprof_slice_is (name, "dropped"))
          info->n_dropped = value.value;
        else if (cprof_slice_is (name, OWN_EVERY_WAIT))
          info->has_waits = value.value != 0;
        else if (cprof_slice_is (name, "warnings") && value.bytes.length > 0)
          repeat_warnings (self, value.bytes);
        else if (cprof_slice_starts (name, OWN_SECTION_COST))
          set_section_cost (
              self, cprof_slice (name.start + strlen (OWN_SECTION_COST), cprof_slice_end (name)),
              cprof_protobuf_double (&value));
      }
}

static void
set_unsampled (CprofPftrace *self, CprofSlice event_name, uint64_t ns)
{
  for (uint32_t i = 0; i < cprof_catalog_n_events (self->catalog) && ns <= CPROF_IMPORT_MAX_NS; i++)
    if (cprof_slice_is (event_name, cprof_catalog_event (self->catalog, i)->name))
      cprof_catalog_event (self->catalog, i)->unsampled_ns = (int64_t) ns;
}

void
cprof_pftrace_apply_unsampled (CprofPftrace *self)
{
  CprofSlice event = { g_bytes_get_data (self->about, NULL), g_bytes_get_size (self->about) };
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (self, field, event)
    if (field.number == EVENT_ANNOTATION)
      {
        CprofSlice name;
        CprofProtobufField value = parse_fact (self, field.bytes, &name);

        if (cprof_slice_starts (name, OWN_UNSAMPLED))
          set_unsampled (self,
                         cprof_slice (name.start + strlen (OWN_UNSAMPLED), cprof_slice_end (name)),
                         value.value);
      }
}

void
cprof_pftrace_read_life (CprofPftrace *self, CprofSlice message, CprofPftraceTrack *track)
{
  uint64_t start_ns = cprof_pftrace_field (self, message, LIFE_START_NS).value;
  uint64_t end_ns = cprof_pftrace_field (self, message, LIFE_END_NS).value;
  uint64_t cpu_ns = cprof_pftrace_field (self, message, LIFE_CPU_NS).value;
  CprofProtobufField preempted = cprof_pftrace_field (self, message, LIFE_PREEMPTED_NS);

  if (start_ns > end_ns || (end_ns | cpu_ns | preempted.value) >= CPROF_IMPORT_MAX_NS)
    return;
  track->life = track->life ?: g_new (CprofThread, 1);
  *track->life = (CprofThread){
    .start_ns = (int64_t) start_ns,
    .end_ns = (int64_t) end_ns,
    .cpu_ns = (int64_t) cpu_ns,
    .preempted_ns = preempted.number != 0 ? (int64_t) preempted.value : CPROF_UNKNOWN,
  };
}

CprofPftraceRole
cprof_pftrace_own_role (const CprofPftraceTrack *track)
{
  static const struct
  {
    const char *title;
    CprofPftraceRole role;
  } kinds[] = {
    { OWN_TRACK_OVERLAPS, CPROF_PFTRACE_OVERLAPS },
    { OWN_TRACK_WAITS, CPROF_PFTRACE_WAITS },
    { OWN_TRACK_FRAMES, CPROF_PFTRACE_FRAMES },
    { OWN_TRACK_MARKS, CPROF_PFTRACE_ASYNCS },
    { OWN_TRACK_ASYNCS, CPROF_PFTRACE_ASYNCS },
    { OWN_TRACK_SNAPSHOTS, CPROF_PFTRACE_SNAPSHOTS },
  };

  /* The flame chart repeats the samples, and the track at the top holds only the facts. */
  if (track->name == NULL || track->parent == NULL
      || g_str_has_prefix (track->name, OWN_TRACK_SAMPLES)
      || strstr (track->name, OWN_TITLE_SEPARATOR OWN_TRACK_SAMPLES) != NULL)
    return CPROF_PFTRACE_IGNORED;
  for (size_t i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (g_str_has_suffix (track->name, kinds[i].title))
      return kinds[i].role;
  return CPROF_PFTRACE_ASYNCS;
}

gboolean
cprof_pftrace_take_own (CprofSlice name, const CprofProtobufField *value, CprofPftraceItem *item)
{
  if (cprof_slice_is (name, "color"))
    return cprof_parse_color (value->bytes, &item->note.rgb);
  if (cprof_slice_is (name, "unfinished"))
    item->flags |= CPROF_ENDING_UNFINISHED;
  else if (cprof_slice_is (name, "cut"))
    item->flags |= CPROF_ENDING_CUT;
  else if (cprof_slice_is (name, "recursive"))
    item->flags |= CPROF_SPAN_RECURSIVE;
  else if (cprof_slice_is (name, "id") || cprof_slice_is (name, "bytes"))
    item->number = value->value;
  else if (cprof_slice_is (name, "counter"))
    item->snapshot_kind = cprof_slice_ends (value->bytes, "resident")
                              ? CPROF_EVENT_SNAPSHOT_RESIDENT
                          : cprof_slice_ends (value->bytes, "heap") ? CPROF_EVENT_SNAPSHOT_HEAP
                                                                    : CPROF_EVENT_SNAPSHOT;
  else
    return cprof_slice_is (name, "overhead_ns");
  return TRUE;
}
