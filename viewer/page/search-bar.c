/* The search entry, its buttons, and the share that a worker finds for it. */
#include "page/search-bar.h"

#include "analysis/inspect.h"
#include "common/job.h"
#include "common/parts.h"
#include "document/search.h"

#include <glib/gi18n.h>

struct _CprofSearchBar
{
  AdwBin parent;

  CprofDocument *document;
  CprofJob job;
  GtkWidget *bar;
  GtkWidget *entry;
  GtkWidget *result;
};

typedef struct
{
  CprofTrace *trace;
  CprofFilter *filter;
  CprofSummary *summary;
  CprofMatch *match;
  char *text;
  unsigned long n_annotations;
} Request;

G_DEFINE_FINAL_TYPE (CprofSearchBar, cprof_search_bar, ADW_TYPE_BIN)

static void
weigh (gpointer data, const CprofProgress *progress)
{
  Request *request = data;
  g_autoptr (GError) error = NULL;
  g_autofree char *names = cprof_search_describe (request->summary, request->match, progress);
  g_autofree char *annotations = NULL;
  unsigned long n = request->n_annotations =
      cprof_count_annotations (request->trace, request->filter, request->match, progress, &error);

  annotations = g_strdup_printf (ngettext ("%lu annotation", "%lu annotations", n), n);
  if (n == 0)
    request->text = g_steal_pointer (&names);
  else
    request->text = g_strjoin (" · ", annotations,
                               cprof_match_n_sites (request->match) > 0 ? names : NULL, NULL);
}

static void
on_weighed (gpointer data, gpointer owner)
{
  CprofSearchBar *self = owner;
  Request *request = data;

  gtk_label_set_text (GTK_LABEL (self->result), request->text);
  cprof_widget_set_class (self->entry, "error",
                          cprof_match_n_sites (request->match) + request->n_annotations == 0);
}

static void
free_request (gpointer data)
{
  Request *request = data;

  cprof_document_filter_free (request->filter);
  cprof_trace_unref (request->trace);
  cprof_summary_unref (request->summary);
  cprof_match_unref (request->match);
  g_free (request->text);
  g_free (request);
}

static void
update (CprofSearchBar *self)
{
  CprofSummary *summary = cprof_document_get_summary (self->document);
  CprofMatch *match = cprof_document_get_match (self->document);
  Request *request;

  if (summary == NULL || match == NULL)
    {
      cprof_job_cancel (&self->job);
      gtk_widget_remove_css_class (self->entry, "error");
      gtk_label_set_text (GTK_LABEL (self->result),
                          *cprof_document_get_search (self->document) == '\0'
                              ? _ ("* stands for any text, and | separates choices")
                              : "");
      return;
    }
  request = g_new0 (Request, 1);
  request->trace = cprof_trace_ref (cprof_document_get_trace (self->document));
  request->filter = cprof_document_dup_filter (self->document);
  request->summary = cprof_summary_ref (summary);
  request->match = cprof_match_ref (match);
  if (cprof_document_get_state (self->document) == CPROF_DOCUMENT_FOLLOWING)
    cprof_job_queue (&self->job, request);
  else
    cprof_job_start (&self->job, request);
}

static void
on_typed (CprofSearchBar *self)
{
  cprof_document_set_search (self->document, gtk_editable_get_text (GTK_EDITABLE (self->entry)));
}

static void
on_toggled (CprofSearchBar *self)
{
  if (gtk_revealer_get_reveal_child (GTK_REVEALER (self->bar)))
    gtk_widget_grab_focus (self->entry);
  else
    gtk_editable_set_text (GTK_EDITABLE (self->entry), "");
}

static void
on_stopped (CprofSearchBar *self)
{
  gtk_revealer_set_reveal_child (GTK_REVEALER (self->bar), FALSE);
}

static void
on_activated (GtkWidget *self)
{
  gtk_widget_activate_action (self, "page.search-next", NULL);
}

static void
on_previous (GtkWidget *self)
{
  gtk_widget_activate_action (self, "page.search-previous", NULL);
}

static void
cprof_search_bar_dispose (GObject *object)
{
  CprofSearchBar *self = CPROF_SEARCH_BAR (object);

  cprof_job_cancel (&self->job);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (cprof_search_bar_parent_class)->dispose (object);
}

static void
cprof_search_bar_class_init (CprofSearchBarClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cprof_search_bar_dispose;
  gtk_widget_class_add_binding_action (GTK_WIDGET_CLASS (klass), GDK_KEY_Return, GDK_SHIFT_MASK,
                                       "page.search-previous", NULL);
}

static void
cprof_search_bar_init (CprofSearchBar *self)
{
  static const CprofJobClass job = { weigh, on_weighed, free_request };
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12);
  GtkWidget *linked = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);

  cprof_job_init (&self->job, &job, self);
  self->entry =
      g_object_new (GTK_TYPE_SEARCH_ENTRY, "placeholder-text", _ ("Name or annotation"), "name",
                    "search-entry", "width-chars", 16, "max-width-chars", 30, NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->entry), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Name or annotation"), -1);
  self->result = cprof_label_new ("", "numeric");

  gtk_widget_set_hexpand (self->result, TRUE);
  gtk_widget_add_css_class (linked, "linked");
  gtk_box_append (GTK_BOX (linked), self->entry);
  gtk_box_append (GTK_BOX (linked),
                  cprof_icon_button (gtk_button_new (), "go-up-symbolic", _ ("Previous Match"),
                                     "page.search-previous"));
  gtk_box_append (GTK_BOX (linked), cprof_icon_button (gtk_button_new (), "go-down-symbolic",
                                                       _ ("Next Match"), "page.search-next"));
  gtk_box_append (GTK_BOX (box), linked);
  gtk_box_append (GTK_BOX (box), self->result);

  /* GtkSearchBar would centre its content, and leave the result no room. Sliding in, the entry
   * would miss the keys that come before the next frame. */
  self->bar = g_object_new (GTK_TYPE_REVEALER, "child", box, "transition-duration", 0, NULL);
  gtk_widget_add_css_class (box, "view-controls");
  g_signal_connect_swapped (self->bar, "notify::reveal-child", G_CALLBACK (on_toggled), self);
  g_signal_connect_swapped (self->entry, "stop-search", G_CALLBACK (on_stopped), self);
  adw_bin_set_child (ADW_BIN (self), self->bar);
  g_signal_connect_object (self->entry, "changed", G_CALLBACK (on_typed), self, G_CONNECT_SWAPPED);
  g_signal_connect_swapped (self->entry, "activate", G_CALLBACK (on_activated), self);
  g_signal_connect_swapped (self->entry, "next-match", G_CALLBACK (on_activated), self);
  g_signal_connect_swapped (self->entry, "previous-match", G_CALLBACK (on_previous), self);
}

GtkWidget *
cprof_search_bar_new (CprofDocument *document)
{
  CprofSearchBar *self = g_object_new (CPROF_TYPE_SEARCH_BAR, NULL);

  self->document = g_object_ref (document);
  cprof_document_watch (document, "search-changed summary-changed", G_CALLBACK (update), self);
  update (self);
  return GTK_WIDGET (self);
}

GtkRevealer *
cprof_search_bar_get_revealer (CprofSearchBar *self)
{
  return GTK_REVEALER (self->bar);
}

void
cprof_search_bar_open (CprofSearchBar *self, const char *text)
{
  gtk_revealer_set_reveal_child (GTK_REVEALER (self->bar), TRUE);
  if (text != NULL)
    gtk_editable_set_text (GTK_EDITABLE (self->entry), text);
  gtk_widget_grab_focus (self->entry);
  gtk_editable_select_region (GTK_EDITABLE (self->entry), 0, -1);
}

const char *
cprof_search_bar_get_result (CprofSearchBar *self)
{
  return gtk_label_get_text (GTK_LABEL (self->result));
}
