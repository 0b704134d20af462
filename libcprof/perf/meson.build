perf_sources = files(
  'counter.c',
  'event.c',
  'explain.c',
  'ring.c',
  'sampler.c',
)
