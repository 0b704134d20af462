/* Has a worker disassemble the selected function, and ties its rows to source lines. */
#include "source/assembly-view.h"

#include "chart/shares.h"
#include "common/dialogs.h"
#include "common/job.h"
#include "common/parts.h"
#include "source/assembly-text.h"
#include "source/source-text.h"

#include <glib/gi18n.h>

struct _CprofAssemblyView
{
  AdwBin parent;

  CprofDocument *document;
  CprofJob job;
  CprofAssemblyText *shown; /* or NULL */
  unsigned line;

  GtkStack *stack;
  CprofSourceText *text;
  GtkLabel *message;
};

typedef struct
{
  CprofTrace *trace;
  CprofFilter *filter;
  CprofSummary *summary; /* of those two, or NULL if it is still to be made */
  uint32_t event;
  uint32_t function;
  double unsampled;
  CprofAssemblyText *text;
  GError *error;
} Request;

G_DEFINE_FINAL_TYPE (CprofAssemblyView, cprof_assembly_view, ADW_TYPE_BIN)

static void
disassemble (gpointer data, const CprofProgress *progress)
{
  Request *request = data;

  if (request->summary == NULL)
    request->summary =
        cprof_summarize (request->trace, request->filter, 0, progress, &request->error);
  if (request->summary != NULL)
    request->text = cprof_assembly_text_new (request->summary, request->event, request->function,
                                             request->unsampled, progress, &request->error);
}

static void
say (CprofAssemblyView *self, const char *message)
{
  g_autofree char *valid = g_utf8_make_valid (message, -1);

  g_clear_pointer (&self->shown, cprof_assembly_text_free);
  gtk_label_set_text (self->message, valid);
  gtk_stack_set_visible_child_name (self->stack, "message");
}

static void
mark (CprofAssemblyView *self, gboolean scrolls)
{
  g_autoptr (GArray) rows = NULL;
  unsigned hottest;

  if (self->shown == NULL)
    return;
  rows = cprof_assembly_text_find (self->shown, self->line, &hottest);
  if (scrolls)
    cprof_source_text_mark_line (self->text, hottest);
  cprof_source_text_highlight (self->text, (const unsigned *) rows->data, rows->len);
}

static void
on_disassembled (gpointer data, gpointer owner)
{
  Request *request = data;
  CprofAssemblyView *self = owner;
  gboolean is_new;

  if (request->text == NULL)
    {
      say (self, request->error->message);
      return;
    }
  is_new = self->shown == NULL || !g_str_equal (self->shown->text, request->text->text);
  g_clear_pointer (&self->shown, cprof_assembly_text_free);
  self->shown = g_steal_pointer (&request->text);
  if (is_new)
    cprof_source_text_set (self->text, "", self->shown->text);
  cprof_source_text_set_shares (self->text, self->shown->shares);
  gtk_stack_set_visible_child_name (self->stack, "text");
  mark (self, is_new);
}

static void
free_request (gpointer data)
{
  Request *request = data;

  g_clear_error (&request->error);
  g_clear_pointer (&request->text, cprof_assembly_text_free);
  g_clear_pointer (&request->summary, cprof_summary_unref);
  cprof_document_filter_free (request->filter);
  cprof_trace_unref (request->trace);
  g_free (request);
}

static void
ask (CprofAssemblyView *self, void (*submit) (CprofJob *job, gpointer request))
{
  CprofSummary *summary;
  const CprofSite *site = NULL;
  uint32_t number, event;
  Request *request;

  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  summary = cprof_document_get_summary (self->document);
  number = cprof_document_get_selection (self->document)->site;
  event = cprof_document_get_event (self->document);
  if (summary != NULL && number != CPROF_NONE && event < summary->events->len)
    site = cprof_catalog_site (summary->catalog, number);
  if (site == NULL || !(site->flags & CPROF_SITE_FRAME))
    {
      cprof_job_cancel (&self->job);
      say (self, _ ("Select a sampled function to see its instructions."));
      return;
    }
  request = g_new0 (Request, 1);
  request->trace = cprof_trace_ref (cprof_document_get_loaded_trace (self->document));
  request->filter = cprof_document_dup_filter (self->document);
  /* Transformed stacks have no addresses. */
  if (summary->catalog == cprof_trace_catalog (request->trace))
    request->summary = cprof_summary_ref (summary);
  request->unsampled =
      cprof_unsampled_weight (summary->catalog, event, cprof_document_shows_all (self->document));
  request->event = event;
  request->function = site->function;
  submit (&self->job, request);
}

static void
refresh (CprofAssemblyView *self)
{
  ask (self, cprof_job_start);
}

static void
on_summary_changed (CprofAssemblyView *self)
{
  ask (self, cprof_job_queue);
}

static void
on_cursor_moved (CprofAssemblyView *self, guint row)
{
  if (self->shown == NULL || row > self->shown->source_lines->len)
    return;
  self->line = g_array_index (self->shown->source_lines, uint32_t, row - 1);
  mark (self, FALSE);
  if (self->line != 0)
    g_signal_emit_by_name (self, "line-picked", self->line);
}

void
cprof_assembly_view_mark_line (CprofAssemblyView *self, unsigned line)
{
  self->line = line;
  mark (self, TRUE);
}

void
cprof_assembly_view_follow (CprofAssemblyView *self, CprofDocument *document)
{
  self->document = g_object_ref (document);
  cprof_document_watch (document, "selection-changed event-changed", G_CALLBACK (refresh), self);
  cprof_document_watch (document, "summary-changed", G_CALLBACK (on_summary_changed), self);
  g_signal_connect_after (self, "map", G_CALLBACK (refresh), NULL);
}

static void
cprof_assembly_view_dispose (GObject *object)
{
  CprofAssemblyView *self = CPROF_ASSEMBLY_VIEW (object);
  g_autoptr (GObject) text = self->text != NULL ? g_object_ref (G_OBJECT (self->text)) : NULL;

  self->text = NULL;
  cprof_job_cancel (&self->job);
  g_clear_pointer (&self->shown, cprof_assembly_text_free);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (cprof_assembly_view_parent_class)->dispose (object);
  /* A GtkSourceView and its gutter hold each other, so it would never be freed. */
  if (text != NULL)
    g_object_run_dispose (text);
}

static void
cprof_assembly_view_class_init (CprofAssemblyViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cprof_assembly_view_dispose;
  g_signal_new ("line-picked", CPROF_TYPE_ASSEMBLY_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void
cprof_assembly_view_init (CprofAssemblyView *self)
{
  static const CprofJobClass job = { disassemble, on_disassembled, free_request };

  cprof_job_init (&self->job, &job, self);
  self->stack = GTK_STACK (gtk_stack_new ());
  self->text = g_object_new (CPROF_TYPE_SOURCE_TEXT, "name", "assembly", NULL);
  g_object_set (self->text, "show-line-numbers", FALSE, "extra-menu", NULL, NULL);
  cprof_set_accessible_name (GTK_WIDGET (self->text), _ ("Assembly"));
  self->message =
      g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "justify",
                    GTK_JUSTIFY_CENTER, "margin-start", 12, "margin-end", 12, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self->message), "dim-label");
  gtk_stack_add_named (self->stack,
                       g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->message,
                                     "hscrollbar-policy", GTK_POLICY_NEVER, NULL),
                       "message");
  gtk_stack_add_named (self->stack,
                       g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->text, NULL), "text");
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->stack));
  g_signal_connect_swapped (self->text, "line-picked", G_CALLBACK (on_cursor_moved), self);
}
