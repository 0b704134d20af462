/* A tab: one document with its page, its source pane and the notices above them. */
#include "app/tab.h"

#include "app/application.h"
#include "app/recent.h"
#include "common/install.h"
#include "compare/compare-view.h"
#include "page/notice-bar.h"
#include "record/budget-view.h"
#include "record/rounds-view.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

struct _CprofTab
{
  AdwBin parent;
  CprofDocument *document;
  CprofPage *page;
  CprofSourcePane *source_pane;
  char *title;
  gboolean is_part;
  struct stat file; /* as it was when it had been read */
  CprofDocumentState state;
  gboolean has_trace;
  gboolean has_summary;
  gboolean has_rounds;
  gboolean has_had_focus;

  GtkStack *stack;
  GtkBox *content;
  GtkProgressBar *progress;
  GtkLabel *loading_label;
};

G_DEFINE_FINAL_TYPE (CprofTab, cprof_tab, ADW_TYPE_BIN)

static guint changed_signal;

CprofDocument *
cprof_tab_get_document (CprofTab *self)
{
  return self->document;
}

CprofPage *
cprof_tab_get_page (CprofTab *self)
{
  return self->page;
}

CprofSourcePane *
cprof_tab_get_source_pane (CprofTab *self)
{
  return self->source_pane;
}

const char *
cprof_tab_get_title (CprofTab *self)
{
  return self->title;
}

char *
cprof_tab_dup_subtitle (CprofTab *self)
{
  CprofCatalog *catalog = cprof_document_get_catalog (self->document);
  const char *command = catalog != NULL ? cprof_catalog_info (catalog)->title : NULL;
  const char *path = cprof_document_get_path (self->document);
  g_autofree char *folder = g_path_get_dirname (path);

  if (command != NULL)
    {
      g_autofree char *start =
          g_utf8_substring (command, 0, MIN (g_utf8_strlen (command, -1), 300));

      return cprof_text_printable (start);
    }
  return g_path_is_absolute (path) ? cprof_path_for_display (folder) : NULL;
}

gboolean
cprof_tab_shows (CprofTab *self, const char *path)
{
  struct stat now;

  if (self->is_part || self->state > CPROF_DOCUMENT_READY || stat (path, &now) != 0
      || !S_ISREG (now.st_mode) || now.st_dev != self->file.st_dev
      || now.st_ino != self->file.st_ino)
    return FALSE;
  return self->state != CPROF_DOCUMENT_READY
         || (now.st_size == self->file.st_size && now.st_mtim.tv_sec == self->file.st_mtim.tv_sec
             && now.st_mtim.tv_nsec == self->file.st_mtim.tv_nsec);
}

void
cprof_tab_focus (CprofTab *self)
{
  GtkWidget *page = GTK_WIDGET (self->page);

  /* In a tab that never had the focus, the tab view puts it on whatever comes next. */
  if (!self->has_trace || (self->has_had_focus && gtk_widget_get_focus_child (page) != NULL))
    return;
  self->has_had_focus = TRUE;
  if (!gtk_widget_grab_focus (page))
    gtk_widget_child_focus (page, GTK_DIR_TAB_FORWARD);
}

static void
close_comparison (CprofTab *self)
{
  cprof_page_set_view (self->page, "compare", NULL, NULL);
  cprof_tab_focus (self);
}

void
cprof_tab_compare (CprofTab *self, const char *const *paths)
{
  GtkWidget *view = cprof_compare_view_new (self->document, paths, self->source_pane);

  g_signal_connect_object (view, "close", G_CALLBACK (close_comparison), self, G_CONNECT_SWAPPED);
  cprof_page_set_view (self->page, "compare", _ ("Comparison"), view);
  cprof_page_show_view (self->page, "compare");
}

static void
offer_rounds (CprofTab *self)
{
  g_autoptr (CprofRounds) rounds =
      cprof_rounds_new_for_catalog (cprof_document_get_catalog (self->document));
  GtkWidget *view = rounds != NULL
                        ? g_object_new (CPROF_TYPE_ROUNDS_VIEW, NULL)
                        : cprof_budget_view_new (cprof_document_get_trace (self->document));
  GtkWidget *clamp;

  if (view == NULL)
    return;
  if (rounds != NULL)
    cprof_rounds_view_set (CPROF_ROUNDS_VIEW (view), rounds);
  g_object_set (view, "margin-top", 18, "margin-bottom", 18, "margin-start", 12, "margin-end", 12,
                "valign", GTK_ALIGN_START, NULL);
  clamp = g_object_new (ADW_TYPE_CLAMP, "child", view, "maximum-size", 720, "tightening-threshold",
                        720, NULL);
  cprof_page_set_view (self->page, "calibration", _ ("Calibration"),
                       g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", clamp, NULL));
  self->has_rounds = TRUE;
}

static void
on_first_trace (CprofTab *self)
{
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->content));
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    cprof_tab_focus (self);
  if (S_ISREG (self->file.st_mode))
    cprof_recent_add (cprof_application_get_settings (CPROF_APP),
                      cprof_document_get_path (self->document));
}

static void
on_document_changed (CprofTab *self)
{
  CprofDocumentState state = cprof_document_get_state (self->document);
  gboolean has_trace = cprof_document_get_trace (self->document) != NULL;
  gboolean is_first = has_trace && !self->has_trace;
  g_autoptr (CprofTab) kept = g_object_ref (self); /* a handler may close it */

  cprof_show_fraction (self->progress, cprof_document_get_progress (self->document));
  if (state == self->state && !is_first)
    return;

  if (state == CPROF_DOCUMENT_READY && S_ISREG (self->file.st_mode))
    {
      struct stat now;

      if (stat (cprof_document_get_path (self->document), &now) == 0
          && now.st_ino == self->file.st_ino)
        self->file = now;
    }
  self->state = state;
  self->has_trace = has_trace;
  if (is_first)
    on_first_trace (self);
  if (has_trace && state == CPROF_DOCUMENT_READY && !self->has_rounds)
    offer_rounds (self);
  g_signal_emit (kept, changed_signal, 0);
}

/* After a cancel the summary comes later than the state, and actions wait for it. */
static void
on_summary_changed (CprofTab *self)
{
  if (self->has_summary || cprof_document_get_whole_summary (self->document) == NULL)
    return;
  self->has_summary = TRUE;
  g_signal_emit (self, changed_signal, 0);
}

static void
take_application_palette (CprofTab *self)
{
  cprof_document_set_palette (self->document, cprof_application_get_palette (CPROF_APP));
}

static void
share_document_palette (CprofTab *self)
{
  cprof_application_set_palette (CPROF_APP, cprof_document_get_palette (self->document));
}

static void
on_cancel (CprofTab *self)
{
  cprof_document_cancel (self->document);
}

static void
cprof_tab_dispose (GObject *object)
{
  CprofTab *self = CPROF_TAB (object);

  g_signal_handlers_disconnect_by_data (CPROF_APP, self);
  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (self->document, self);
  G_OBJECT_CLASS (cprof_tab_parent_class)->dispose (object);
  g_clear_object (&self->document);
  g_clear_pointer (&self->title, g_free);
}

static void
cprof_tab_class_init (CprofTabClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = cprof_tab_dispose;
  changed_signal = g_signal_new ("changed", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource (widget_class, CPROF_RESOURCE_PATH "/app/tab.ui");
  gtk_widget_class_bind_template_child (widget_class, CprofTab, stack);
  gtk_widget_class_bind_template_child (widget_class, CprofTab, content);
  gtk_widget_class_bind_template_child (widget_class, CprofTab, progress);
  gtk_widget_class_bind_template_child (widget_class, CprofTab, loading_label);
  gtk_widget_class_bind_template_callback (widget_class, on_cancel);
}

static void
cprof_tab_init (CprofTab *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

CprofTab *
cprof_tab_new (const char *path, const CprofFilter *filter)
{
  CprofTab *self = g_object_new (CPROF_TYPE_TAB, NULL);
  g_autofree char *name = g_path_get_basename (path);

  if (g_str_equal (path, "-"))
    {
      self->title = g_strdup (_ ("Standard Input"));
      gtk_label_set_text (self->loading_label, _ ("Waiting for the trace…"));
    }
  else
    {
      self->title = cprof_text_printable (name);
      stat (path, &self->file);
    }
  self->is_part = cprof_filter_selects (filter);
  self->document = cprof_document_new (path, filter);
  take_application_palette (self);

  self->page = CPROF_PAGE (cprof_page_new (self->document));
  self->source_pane = cprof_source_pane_new (self->document);
  cprof_page_set_source_pane (self->page, GTK_WIDGET (self->source_pane));
  gtk_widget_set_vexpand (GTK_WIDGET (self->page), TRUE);
  gtk_box_append (self->content, cprof_notice_bar_new (self->document, self->is_part));
  gtk_box_append (self->content, GTK_WIDGET (self->page));

  g_signal_connect_swapped (self->document, "state-changed", G_CALLBACK (on_document_changed),
                            self);
  g_signal_connect_swapped (self->document, "trace-changed", G_CALLBACK (on_document_changed),
                            self);
  g_signal_connect_swapped (self->document, "summary-changed", G_CALLBACK (on_summary_changed),
                            self);
  g_signal_connect_swapped (self->document, "palette-changed", G_CALLBACK (share_document_palette),
                            self);
  g_signal_connect_swapped (CPROF_APP, "palette-changed", G_CALLBACK (take_application_palette),
                            self);
  return self;
}
