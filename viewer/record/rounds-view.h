/* The rounds of a calibration, as a table and a plot of the period against detail and slowdown. */
#pragma once

#include "record/rounds.h"

#include <gtk/gtk.h>

#define CPROF_TYPE_ROUNDS_VIEW (cprof_rounds_view_get_type ())
G_DECLARE_FINAL_TYPE (CprofRoundsView, cprof_rounds_view, CPROF, ROUNDS_VIEW, GtkBox)

/* Copies what it shows. */
void cprof_rounds_view_set (CprofRoundsView *self, const CprofRounds *rounds);
