/* The counters and the raw sampler of cprof-perf.h. It passes where perf is refused too. */
#include "public-names.h"

#include <cprof-perf.h>

static void
use_counter (const struct perf_event_attr *attr)
{
  CprofCounter counter;
  bool is_open = cprof_counter_init (&counter, attr, 0, -1, -1, 0);

  CHECK (cprof_counter_is_valid (&counter) == is_open && (counter.fd >= 0) == is_open);
  cprof_counter_start (&counter);
  cprof_counter_stop (&counter);
  CHECK (counter.has_error == (counter.error != 0) && (counter.value > 0) == is_open);
  CHECK (counter.is_scaled == (counter.running_ns < counter.enabled_ns));
  cprof_counter_destroy (&counter);
}

static void
use_sampler (const struct perf_event_attr *attr)
{
  CprofSampler sampler;
  bool is_open = cprof_sampler_init (&sampler, 1, attr, 0, -1, -1, 0);
  CprofSampleIterator it;
  uint64_t word;

  cprof_sampler_start (&sampler);
  cprof_sampler_stop (&sampler);
  CHECK (sampler.has_error == (sampler.error != 0) && (sampler.fd >= 0) == is_open);
  CHECK (!cprof_sampler_has_samples (&sampler) && sampler.n_lost == 0);

  it = cprof_sample_iterator (&sampler);
  cprof_sample_iterator_next (&it);
  CHECK (!cprof_sample_iterator_is_valid (&it) && !cprof_sample_iterator_skip (&it, 1));
  CHECK (!cprof_sample_iterator_read (&it, &word, sizeof word));
  cprof_sampler_destroy (&sampler);
}

void
use_perf (void)
{
  struct perf_event_attr attr;

  CHECK (cprof_event_attr_sized (&attr, sizeof attr, "nothing") < 0);
  CHECK (cprof_event_attr (&attr, "task-clock") == 0);
  use_counter (&attr);
  use_sampler (&attr);
}
