/* Perfetto's two kinds of sample.
 *
 * Every version reads a PerfSample, but counts them all alike and adds up those of different
 * events. So only one event is written that way: the first on the CPU that has times. The others
 * are StackSamples, which have a weight and a source, and which older versions skip. */
#include "io/export/perfetto/samples.h"

#include "io/export/timeline.h"

#include <math.h>

struct CprofPerfettoSamples
{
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
cprof_perfetto_samples_new (CprofPackets *packets, CprofIds *ids)
{
  CprofPerfettoSamples *self = g_new (CprofPerfettoSamples, 1);

  *self = (CprofPerfettoSamples){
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
  if (event->flags & CPROF_SAMPLED_TIME)
    cprof_proto_uint (out, STACK_COUNTER_UNIT, UNIT_NS);
  cprof_proto_close (out, counter);
  cprof_proto_close (out, of_samples);
  cprof_proto_close (out, defaults);
}

static CprofSequence *
new_sequence (CprofPerfettoSamples *self, const CprofEvent *first)
{
  const CprofSampledEvent *event = cprof_catalog_event (self->packets->catalog, first->event);
  CprofSequence *sequence = g_new (CprofSequence, 1);
  size_t packet = cprof_sequence_open (sequence, self->packets);

  if (self->counted_event == CPROF_NONE && first->time_ns != CPROF_UNKNOWN
      && !(event->flags & CPROF_SAMPLED_WAITS))
    self->counted_event = first->event;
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
      cprof_proto_uint (out, STACK_SAMPLE_WEIGHT,
                        (uint64_t) round (fmin (fmax (sample->weight, 0), 0x1p62)));
    }
  cprof_proto_close (out, message);
  cprof_packets_close (self->packets, packet);
}

void
cprof_perfetto_samples_finish (CprofPerfettoSamples *self, CprofExportJob *job)
{
  /* The weights' standard deviation is over half their mean. */
  if (self->n_samples * self->sum_of_squares > 1.25 * self->sum * self->sum)
    cprof_export_warn (job,
                       "the %s samples differ in weight, but Perfetto's flame graph counts them "
                       "alike; the svg, html and pprof formats weigh them",
                       cprof_catalog_event (job->catalog, self->counted_event)->name);
}
