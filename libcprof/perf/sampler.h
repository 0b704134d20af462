/* The ring inside a CprofSampler. */
#pragma once

#include "cprof-perf.h"
#include "perf/ring.h"

/* A zeroed @sampler reads whatever ring is attached here. */
CprofRing *cprof_sampler_ring (CprofSampler *sampler);
