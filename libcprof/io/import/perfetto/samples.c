/* Reads Perfetto's four kinds of stack sample. */
#include "io/import/perfetto/perfetto.h"

/* The weight of a measure whose samples each give their own. */
#define WEIGHS_ITS_COUNT (-1)
/* A task is read again for each sample. */
#define MAX_TASK_BYTES 256

/* A sample before its stack is looked up, which the survey does not do. */
typedef struct
{
  int64_t time_ns;
  int64_t pid;
  int64_t tid;
  const CprofPftraceTrack *track; /* or NULL; it stands in for the ids */
  uint64_t stack_iid;
  CprofSlice inline_stack;
  CprofPftraceMeasure measure;
} Sample;

/* perf's names, by Perfetto's numbers. */
static const char *const counter_names[] = {
  NULL,
  "cpu-clock",
  "page-faults",
  "task-clock",
  "context-switches",
  "cpu-migrations",
  "minor-faults",
  "major-faults",
  "alignment-faults",
  "emulation-faults",
  "cycles",
  "instructions",
  "cache-references",
  "cache-misses",
  "branches",
  "branch-misses",
  "bus-cycles",
  "stalled-cycles-frontend",
  "stalled-cycles-backend",
  "ref-cycles",
};

static const CprofPftraceMeasure plain_count = { CPROF_IMPORT_EVENT, CPROF_UNIT_COUNT, 1 };

CprofPftraceMeasure
cprof_pftrace_perf_measure (CprofPftrace *self, CprofSlice defaults)
{
  CprofSlice timebase = cprof_pftrace_field (self, defaults, PERF_DEFAULTS_TIMEBASE).bytes;
  uint64_t counter = PERF_COUNTER_CPU_CLOCK;
  const char *name = NULL;
  double period = 0;
  double frequency = 0;
  gboolean is_clock;
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (self, field, timebase)
    if (field.number == TIMEBASE_PERIOD)
      period = (double) field.value;
    else if (field.number == TIMEBASE_COUNTS_ARE_WEIGHTS)
      period = WEIGHS_ITS_COUNT;
    else if (field.number == TIMEBASE_FREQUENCY)
      frequency = (double) field.value;
    else if (field.number == TIMEBASE_COUNTER)
      counter = field.value < G_N_ELEMENTS (counter_names) ? field.value : 0;
    else if (field.number == TIMEBASE_NAME)
      name = cprof_pftrace_text (self, field.bytes);
    else if (field.number == TIMEBASE_TRACEPOINT || field.number == TIMEBASE_RAW_EVENT)
      {
        counter = 0;
        name = name
                   ?: cprof_pftrace_text (
                       self, cprof_pftrace_field (self, field.bytes, TRACEPOINT_NAME).bytes);
      }

  is_clock = counter == PERF_COUNTER_CPU_CLOCK || counter == PERF_COUNTER_TASK_CLOCK;
  if (is_clock && frequency > 0)
    period = 1e9 / frequency;
  name = name ?: counter_names[counter];
  /* At a frequency, the period of any other event changes from sample to sample and is not given.
   */
  if (!is_clock && period == 0 && name != NULL)
    {
      g_autofree char *of_samples = g_strconcat (name, "-" CPROF_IMPORT_EVENT, NULL);

      return (CprofPftraceMeasure){ cprof_catalog_intern (self->catalog, of_samples, -1),
                                    CPROF_UNIT_COUNT, 1 };
    }
  return (CprofPftraceMeasure){ name ?: CPROF_IMPORT_EVENT,
                                is_clock ? CPROF_UNIT_NS : CPROF_UNIT_COUNT, period };
}

/* The weight is the multiplier of a sample's own. */
static CprofPftraceMeasure
read_counter (CprofPftrace *self, CprofSlice message, const char *fallback_name)
{
  CprofPftraceMeasure measure = { fallback_name ?: CPROF_IMPORT_EVENT, CPROF_UNIT_COUNT, 1 };
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == STACK_COUNTER_NAME)
      measure.name = cprof_pftrace_text (self, field.bytes) ?: measure.name;
    else if (field.number == STACK_COUNTER_UNIT && field.value == UNIT_NS)
      measure.unit = CPROF_UNIT_NS;
    else if (field.number == STACK_COUNTER_UNIT && field.value == STACK_UNIT_BYTES)
      measure.unit = CPROF_UNIT_BYTES;
    else if (field.number == STACK_COUNTER_UNIT_NAME)
      measure.unit = cprof_pftrace_text (self, field.bytes) ?: measure.unit;
    else if (field.number == STACK_COUNTER_MULTIPLIER && field.value != 0)
      measure.weight = (double) field.value;
  return measure;
}

CprofPftraceMeasure
cprof_pftrace_stack_measure (CprofPftrace *self, CprofSlice defaults)
{
  return read_counter (
      self, cprof_pftrace_field (self, defaults, STACK_DEFAULTS_COUNTER).bytes,
      cprof_pftrace_text (self, cprof_pftrace_field (self, defaults, STACK_DEFAULTS_SOURCE).bytes));
}

/* Samples that may be of one thread and event share a lane. Sharing needlessly does no harm. */
static CprofPftraceLane *
find_lane (CprofPftrace *self, int64_t tid, const char *name)
{
  uint64_t key =
      cprof_pftrace_made_up_uuid (tid, cprof_names_hash ((CprofSlice){ name, strnlen (name, 64) }));
  CprofPftraceLane *lane = cprof_map_find (&self->sample_lanes, key)->pointer;

  if (lane == NULL)
    cprof_pftrace_keep (&self->sample_lanes, key, lane = g_new0 (CprofPftraceLane, 1));
  return lane;
}

static void
push_sample (CprofPftrace *self, const Sample *sample)
{
  CprofEvent event = cprof_sample_event (sample->time_ns, sample->measure.weight, 0, 0, 0);

  event.stack = sample->inline_stack.length > 0
                    ? cprof_pftrace_inline_stack (self, sample->inline_stack)
                    : cprof_pftrace_interned_stack (self, sample->stack_iid);
  if (event.stack == CPROF_NONE)
    {
      cprof_pftrace_skip (self, "sample", "a sample has no stack");
      return;
    }
  event.event = cprof_importer_event (self->importer, (CprofInputPosition){ self->byte },
                                      sample->measure.name, sample->measure.unit);
  if (event.event == CPROF_NONE)
    return;
  event.thread = sample->track != NULL ? sample->track->thread
                                       : cprof_pftrace_thread (self, sample->pid, sample->tid);
  cprof_pftrace_output_add_sample (
      self->output, event,
      sample->track != NULL ? NULL : find_lane (self, sample->tid, sample->measure.name));
}

static void
add_sample (CprofPftrace *self, const Sample *sample)
{
  if (sample->time_ns == CPROF_UNKNOWN)
    cprof_pftrace_skip (self, "sample", "a sample has no time on a known clock");
  else if (self->is_surveying)
    cprof_pftrace_survey (self, find_lane (self, sample->tid, sample->measure.name),
                          sample->time_ns);
  else
    push_sample (self, sample);
}

void
cprof_pftrace_add_perf_sample (CprofPftrace *self, CprofSlice message, int64_t time_ns)
{
  Sample sample = { time_ns, CPROF_UNKNOWN, CPROF_UNKNOWN,
                    .measure = self->sequence->perf_measure };
  CprofProtobufField field;
  double count = 0;

  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == PERF_SAMPLE_PID)
      sample.pid = (int64_t) field.value;
    else if (field.number == PERF_SAMPLE_TID)
      sample.tid = (int64_t) field.value;
    else if (field.number == PERF_SAMPLE_CALLSTACK_IID)
      sample.stack_iid = field.value;
    else if (field.number == PERF_SAMPLE_COUNT)
      count = (double) field.value;
    else if (field.number == PERF_SAMPLE_RECORDS_LOST)
      {
        cprof_pftrace_skip (self, "gap", "the kernel lost samples");
        return;
      }

  /* Other writers count all that a CPU did since the start; cprof gives the sample's weight. */
  if (sample.measure.weight == WEIGHS_ITS_COUNT)
    sample.measure.weight = count;
  else if (sample.measure.name == NULL || sample.measure.weight == 0)
    sample.measure = plain_count;

  /* Perfetto shows this event first, so the survey gives it the first number. */
  if (self->is_surveying && sample.stack_iid != 0 && cprof_catalog_n_events (self->catalog) == 0)
    cprof_catalog_intern_event (self->catalog, sample.measure.name, sample.measure.unit);
  add_sample (self, &sample);
}

static void
read_task (CprofPftrace *self, CprofSlice message, Sample *sample)
{
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == TASK_PID)
      sample->pid = (int64_t) field.value;
    else if (field.number == TASK_TID)
      sample->tid = (int64_t) field.value;
}

void
cprof_pftrace_add_stack_sample (CprofPftrace *self, CprofSlice message, int64_t time_ns)
{
  Sample sample = { time_ns, CPROF_UNKNOWN, CPROF_UNKNOWN,
                    .measure = self->sequence->stack_measure };
  const CprofPftraceEntry *task;
  CprofProtobufField field;
  double weight = -1;

  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == STACK_SAMPLE_TASK)
      read_task (self, field.bytes, &sample);
    else if (field.number == STACK_SAMPLE_TASK_IID
             && (task = cprof_pftrace_entry (self, INTERNED_TASK, field.value)) != NULL
             && task->length <= MAX_TASK_BYTES)
      read_task (self, cprof_pftrace_entry_bytes (task), &sample);
    else if (field.number == STACK_SAMPLE_CALLSTACK)
      sample.inline_stack = field.bytes;
    else if (field.number == STACK_SAMPLE_CALLSTACK_IID)
      sample.stack_iid = field.value;
    else if (field.number == STACK_SAMPLE_COUNTER)
      sample.measure = read_counter (self, field.bytes, NULL);
    else if (field.number == STACK_SAMPLE_COUNTER_IID)
      sample.measure.name = NULL;
    else if (field.number == STACK_SAMPLE_WEIGHT)
      weight = (double) field.value;

  /* A weight in an unknown unit cannot be added to others. */
  if (sample.measure.name == NULL || weight < 0)
    sample.measure = plain_count;
  else
    sample.measure.weight *= weight;
  add_sample (self, &sample);
}

void
cprof_pftrace_add_streaming_profile (CprofPftrace *self, CprofSlice message)
{
  g_autoptr (GArray) stacks = g_array_new (FALSE, FALSE, sizeof (uint64_t));
  g_autoptr (GArray) steps = g_array_new (FALSE, FALSE, sizeof (uint64_t));
  CprofPftraceSequence *sequence = self->sequence;

  cprof_pftrace_numbers (self, message, STREAMING_CALLSTACK_IID, CPROF_WIRE_VARINT, stacks);
  cprof_pftrace_numbers (self, message, STREAMING_DELTA_US, CPROF_WIRE_VARINT, steps);
  for (guint i = 0; i < stacks->len; i++)
    {
      Sample sample = { CPROF_UNKNOWN, .stack_iid = g_array_index (stacks, uint64_t, i),
                        .measure = plain_count };

      if (i < steps->len && sequence->thread != NULL)
        {
          sequence->reference_us += g_array_index (steps, uint64_t, i);
          sample.time_ns =
              cprof_pftrace_time (self, CLOCK_ID_MONOTONIC, sequence->reference_us * 1000);
          sample.pid = sequence->thread->pid;
          sample.tid = sequence->thread->tid;
        }
      add_sample (self, &sample);
    }
}

void
cprof_pftrace_add_event_stack (CprofPftrace *self, CprofSlice event, const CprofPftraceTrack *track,
                               int64_t time_ns)
{
  CprofProtobufField weight = cprof_pftrace_field (self, event, EVENT_CALLSTACK_WEIGHT);
  Sample sample = {
    .time_ns = time_ns,
    .track = track,
    .stack_iid = cprof_pftrace_field (self, event, EVENT_CALLSTACK_IID).value,
    .inline_stack = cprof_pftrace_field (self, event, EVENT_CALLSTACK).bytes,
    .measure = { "event-stacks", CPROF_UNIT_COUNT,
                 weight.number != 0 ? cprof_protobuf_double (&weight) : 1 },
  };

  if (self->is_surveying || track->role == CPROF_PFTRACE_IGNORED)
    return;
  if (sample.measure.weight >= 0 && sample.measure.weight <= 0x1p64)
    push_sample (self, &sample);
  else
    cprof_pftrace_skip (self, "sample", "a stack's weight is negative or too large");
}
