/* Two small pictures for tables and details: a bar behind a row, and a histogram. */
#pragma once

#include <gtk/gtk.h>

#define CPROF_TYPE_METER (cprof_meter_get_type ())
G_DECLARE_FINAL_TYPE (CprofMeter, cprof_meter, CPROF, METER, GtkBox)

/* A box that draws behind its children, in the accent colour. */
GtkWidget *cprof_meter_new (void);
/* Fills that much of its width, from 0 to 1. */
void cprof_meter_set_share (GtkWidget *meter, double share);
/* Draws a column for each bin. A bin with anything in it always shows. */
void cprof_meter_set_bins (GtkWidget *meter, const uint64_t *bins, unsigned n_bins);
/* Makes a click or a drag emit picked (double from, double to): whole bins, between 0 and 1. */
void cprof_meter_allow_picking (GtkWidget *meter);
/* Dims the bins outside that stretch. */
void cprof_meter_set_picked (GtkWidget *meter, double from, double to);
