/* Opens a copy that was saved for a slow section at that section. */
#include "page/page-private.h"

#include "analysis/cause.h"

/* The timeline can zoom only once it has a width. */
static gboolean
zoom_when_laid_out (GtkWidget *timeline, GdkFrameClock *clock, gpointer data)
{
  if (gtk_widget_get_width (timeline) == 0)
    return G_SOURCE_CONTINUE;
  cprof_timeline_zoom_to_selection (CPROF_TIMELINE (timeline));
  return G_SOURCE_REMOVE;
}

void
cprof_page_show_cause (CprofPage *self)
{
  CprofTrace *trace = cprof_document_get_trace (self->document);
  CprofBar bar;

  if (self->has_sought_cause || trace == NULL
      || cprof_document_get_state (self->document) != CPROF_DOCUMENT_READY
      || cprof_document_get_whole_summary (self->document) == NULL)
    return;
  self->has_sought_cause = TRUE;
  /* The user may have found something else while it loaded. */
  if (cprof_document_get_selection (self->document)->kind != CPROF_SELECTION_NONE
      || !cprof_find_cause (trace, &bar))
    return;
  cprof_document_select_bar (self->document, &bar);
  gtk_widget_add_tick_callback (GTK_WIDGET (self->timeline), zoom_when_laid_out, NULL, NULL);
}
