/* How a trace tells of the budget that it was recorded under. */
#pragma once

/* A property: the slowdown that was allowed, in percent. */
#define CPROF_KEY_BUDGET "record.budget"

/* Plots: samples in each second of CPU time, and the slowdown that they are thought to cause. */
#define CPROF_PLOT_SAMPLING_RATE "sampling rate (Hz)"
#define CPROF_PLOT_SAMPLING_COST "sampling cost (%)"
