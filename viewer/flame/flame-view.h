/* A document's flame graph, under the controls that shape it.
 *
 * Its signal source-changed comes when it shows other sections or samples. */
#pragma once

#include "flame/flame-graph.h"

#include <adwaita.h>

#define CPROF_TYPE_FLAME_VIEW (cprof_flame_view_get_type ())
G_DECLARE_FINAL_TYPE (CprofFlameView, cprof_flame_view, CPROF, FLAME_VIEW, GtkBox)

GtkWidget *cprof_flame_view_new (CprofDocument *document);
CprofFlameGraph *cprof_flame_view_get_graph (CprofFlameView *self);
/* What the controls say now, less the transforms. It lives until the next call. */
const CprofCallTreeOptions *cprof_flame_view_get_options (CprofFlameView *self);
/* An event, or CPROF_SOURCE_SECTIONS. */
uint32_t cprof_flame_view_get_source (CprofFlameView *self);
void cprof_flame_view_set_source (CprofFlameView *self, uint32_t source);
