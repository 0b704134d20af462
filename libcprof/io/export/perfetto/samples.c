/* Perfetto's two kinds of sample.
 *
 * Every version reads a PerfSample, but counts them all alike and adds up those of different
 * events. So only one event is written that way: the first that a report shows. The others are
 * StackSamples, which have a weight and a source, and which older versions skip. */
#include "io/export/perfetto/samples.h"

#include "io/export/measure.h"
#include "io/export/timeline.h"

#include <math.h>

struct CprofPerfettoSamples
{
  CprofExportJob *job;
  CprofPackets *packets;
  CprofIds *ids;
  GPtrArray *sequences; /* by event */
  uint32_t counted_event;
  /* Of that event's weights. */
  double n_samples;
  double sum;
  double sum_of_squares;
};

static void
free_sequence (gpointer sequence)
{
  if (sequence != NULL)
    cprof_sequence_clear (sequence);
  g_free (sequence);
}

CprofPerfettoSamples *
cprof_perfetto_samples_new (CprofExportJob *job, CprofPackets *packets, CprofIds *ids)
{
  CprofPerfettoSamples *self = g_new (CprofPerfettoSamples, 1);

  *self = (CprofPerfettoSamples){
    .job = job,
    .packets = packets,
    .ids = ids,
    .sequences = g_ptr_array_new_with_free_func (free_sequence),
    .counted_event = CPROF_NONE,
  };
  return self;
}

void
cprof_perfetto_samples_free (CprofPerfettoSamples *self)
{
  g_ptr_array_unref (self->sequences);
  g_free (self);
}

static void
add_stack_defaults (GString *out, const CprofSampledEvent *event)
{
  size_t defaults = cprof_proto_open (out, PACKET_DEFAULTS);
  size_t of_samples = cprof_proto_open (out, DEFAULTS_STACK_SAMPLE);
  size_t counter;

  cprof_proto_string (out, STACK_DEFAULTS_SOURCE, event->name);
  counter = cprof_proto_open (out, STACK_DEFAULTS_COUNTER);
  cprof_proto_string (out, STACK_COUNTER_NAME, event->name);
  if (g_str_equal (event->unit, CPROF_UNIT_NS))
    cprof_proto_uint (out, STACK_COUNTER_UNIT, UNIT_NS);
  else if (g_str_equal (event->unit, CPROF_UNIT_BYTES))
    cprof_proto_uint (out, STACK_COUNTER_UNIT, STACK_UNIT_BYTES);
  else if (!g_str_equal (event->unit, CPROF_UNIT_COUNT))
    cprof_proto_string (out, STACK_COUNTER_UNIT_NAME, event->unit);
  cprof_proto_close (out, counter);
  cprof_proto_close (out, of_samples);
  cprof_proto_close (out, defaults);
}

/* Perfetto adds a counter for these samples whatever they hold, so it gets the event's name and
 * each sample's weight. */
static void
add_perf_defaults (GString *out, const CprofSampledEvent *event)
{
  size_t defaults = cprof_proto_open (out, PACKET_DEFAULTS);
  size_t of_samples = cprof_proto_open (out, DEFAULTS_PERF_SAMPLE);
  size_t timebase = cprof_proto_open (out, PERF_DEFAULTS_TIMEBASE);

  if (event->flags & CPROF_SAMPLED_TIME)
    cprof_proto_uint (out, TIMEBASE_COUNTER, PERF_COUNTER_CPU_CLOCK);
  else
    cprof_proto_close (out, cprof_proto_open (out, TIMEBASE_RAW_EVENT));
  cprof_proto_string (out, TIMEBASE_NAME, event->name);
  cprof_proto_uint (out, TIMEBASE_COUNTS_ARE_WEIGHTS, TRUE);
  cprof_proto_close (out, timebase);
  cprof_proto_close (out, of_samples);
  cprof_proto_close (out, defaults);
}

uint32_t
cprof_perfetto_first_event (const CprofExportJob *job)
{
  for (uint32_t i = 0; i < cprof_catalog_n_events (job->catalog); i++)
    if (!cprof_catalog_event_is (job->catalog, i, CPROF_SAMPLED_WAITS | CPROF_SAMPLED_HEAP)
        && cprof_measure_is_wanted (job->catalog, job->options, i))
      return i;
  return CPROF_NONE;
}

static CprofSequence *
new_sequence (CprofPerfettoSamples *self, const CprofEvent *first)
{
  const CprofSampledEvent *event = cprof_catalog_event (self->packets->catalog, first->event);
  CprofSequence *sequence = g_new (CprofSequence, 1);
  size_t packet = cprof_sequence_open (sequence, self->packets);

  if (first->event == cprof_perfetto_first_event (self->job) && first->time_ns != CPROF_UNKNOWN)
    {
      self->counted_event = first->event;
      add_perf_defaults (self->packets->bytes, event);
    }
  else
    add_stack_defaults (self->packets->bytes, event);
  cprof_packets_close (self->packets, packet);
  return sequence;
}

void
cprof_perfetto_samples_add (CprofPerfettoSamples *self, const CprofEvent *sample, int64_t time_ns)
{
  gpointer *sequence = cprof_slot (self->sequences, sample->event);
  uint32_t process = cprof_catalog_thread (self->packets->catalog, sample->thread)->process;
  uint64_t pid = (uint64_t) cprof_ids_pid (self->ids, process);
  uint64_t tid = (uint64_t) cprof_ids_tid (self->ids, sample->thread);
  uint64_t weight = (uint64_t) round (fmin (fmax (sample->weight, 0), 0x1p62));
  GString *out = self->packets->bytes;
  size_t packet, message;
  uint32_t callstack;

  if (*sequence == NULL)
    *sequence = new_sequence (self, sample);
  callstack = cprof_sequence_intern_stack (*sequence, self->packets, sample->stack);

  packet = cprof_packets_open (self->packets, *sequence, time_ns);
  if (sample->event == self->counted_event)
    {
      message = cprof_proto_open (out, PACKET_PERF_SAMPLE);
      cprof_proto_uint (out, PERF_SAMPLE_PID, pid);
      cprof_proto_uint (out, PERF_SAMPLE_TID, tid);
      cprof_proto_uint (out, PERF_SAMPLE_CALLSTACK_IID, callstack);
      cprof_proto_uint (out, PERF_SAMPLE_COUNT, weight);
      self->n_samples++;
      self->sum += sample->weight;
      self->sum_of_squares += sample->weight * sample->weight;
    }
  else
    {
      size_t task;

      message = cprof_proto_open (out, PACKET_STACK_SAMPLE);
      task = cprof_proto_open (out, STACK_SAMPLE_TASK);
      cprof_proto_uint (out, TASK_PID, pid);
      cprof_proto_uint (out, TASK_TID, tid);
      cprof_proto_close (out, task);
      cprof_proto_uint (out, STACK_SAMPLE_CALLSTACK_IID, callstack);
      cprof_proto_uint (out, STACK_SAMPLE_WEIGHT, weight);
    }
  cprof_proto_close (out, message);
  cprof_packets_close (self->packets, packet);
}

void
cprof_perfetto_samples_finish (CprofPerfettoSamples *self)
{
  CprofExportJob *job = self->job;

  if (self->packets->n_cut_stacks > 0)
    cprof_export_warn (job,
                       "too many call stacks are deeper than %d frames, so some keep only their "
                       "innermost %d, under \"[truncated]\"; stacks cut: %" G_GUINT64_FORMAT,
                       CPROF_EXPORT_MAX_DEPTH, CPROF_PERFETTO_CUT_FRAMES,
                       self->packets->n_cut_stacks);
  /* The weights' standard deviation is over half their mean. */
  if (self->n_samples * self->sum_of_squares > 1.25 * self->sum * self->sum)
    cprof_export_warn (job,
                       "the %s samples differ in weight, but Perfetto's flame graph counts them "
                       "alike; the svg, html and pprof formats weigh them",
                       cprof_catalog_event (job->catalog, self->counted_event)->name);
}
