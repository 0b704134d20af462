perf_sources = files(
  'counter.c',
  'cpus.c',
  'event.c',
  'explain.c',
  'ring.c',
  'sampler.c',
)
