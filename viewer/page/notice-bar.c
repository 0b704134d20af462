/* The strips above a page: one for loading, live, ended and died, and one for a trace's gaps. */
#include "page/notice-bar.h"

#include "common/dialogs.h"
#include "common/install.h"
#include "document/notices.h"
#include "io/native/warning-keys.h"

#include <glib/gi18n.h>

struct _CprofNoticeBar
{
  AdwBin parent;
  CprofDocument *document;
  gboolean is_part;
  gboolean was_live;
  char **gaps;
  /* A strip that the user closed stays closed until the state changes or a new gap appears. */
  int closed_state;
  guint n_closed_gaps;

  GtkWidget *state_strip;
  GtkImage *state_icon;
  GtkLabel *state_label;
  GtkProgressBar *progress;
  GtkButton *stop_button;
  GtkWidget *state_close_button;
  GtkWidget *gaps_strip;
  GtkLabel *gaps_label;
  GtkButton *gaps_button;
};

G_DEFINE_FINAL_TYPE (CprofNoticeBar, cprof_notice_bar, ADW_TYPE_BIN)

static const struct
{
  const char *css_class;
  const char *icon_name;
} tones[] = {
  [CPROF_TONE_NONE] = { "info", "dialog-information-symbolic" },
  [CPROF_TONE_BUSY] = { "info", "content-loading-symbolic" },
  [CPROF_TONE_LIVE] = { "live", "media-record-symbolic" },
  [CPROF_TONE_INFO] = { "info", "dialog-information-symbolic" },
  [CPROF_TONE_WARNING] = { "gap", "dialog-warning-symbolic" },
};

void
cprof_show_fraction (GtkProgressBar *bar, double fraction)
{
  if (fraction >= 0)
    gtk_progress_bar_set_fraction (bar, fraction);
  else if (gtk_widget_get_mapped (GTK_WIDGET (bar)))
    gtk_progress_bar_pulse (bar);
}

static void
update_state (CprofNoticeBar *self)
{
  CprofDocumentState state = cprof_document_get_state (self->document);
  g_autofree char *text = NULL;
  g_autofree char *valid = NULL;
  CprofTone tone;
  gboolean is_running;

  self->was_live |= state == CPROF_DOCUMENT_FOLLOWING;
  tone = cprof_notices_state (self->document, self->was_live, self->is_part, &text);
  is_running = tone == CPROF_TONE_BUSY || tone == CPROF_TONE_LIVE;
  valid = g_utf8_make_valid (text != NULL ? text : "", -1);

  gtk_widget_set_visible (self->state_strip,
                          tone != CPROF_TONE_NONE && (int) state != self->closed_state);
  if (!g_str_equal (valid, gtk_label_get_text (self->state_label)))
    {
      gtk_label_set_text (self->state_label, valid);
      gtk_widget_set_css_classes (
          self->state_strip,
          (const char *[]){ "horizontal", "notice", tones[tone].css_class, NULL });
      gtk_image_set_from_icon_name (self->state_icon, tones[tone].icon_name);
      gtk_button_set_label (self->stop_button,
                            tone == CPROF_TONE_LIVE ? _ ("Stop Following") : _ ("Cancel"));
    }
  gtk_widget_set_visible (GTK_WIDGET (self->stop_button), is_running);
  gtk_widget_set_visible (self->state_close_button, !is_running);
  gtk_widget_set_visible (GTK_WIDGET (self->progress), tone == CPROF_TONE_BUSY);
  cprof_show_fraction (self->progress, cprof_document_get_progress (self->document));
}

/* How a followed program ended is for the other strip to say. */
static char **
dup_gaps (CprofNoticeBar *self, CprofCatalog *catalog)
{
  g_auto (GStrv) pairs = cprof_catalog_dup_keys_and_warnings (catalog);
  g_autoptr (GStrvBuilder) gaps = g_strv_builder_new ();

  for (char **pair = pairs; *pair != NULL; pair += 2)
    if (!self->was_live || !g_str_equal (pair[0], CPROF_WARNING_ENDING))
      g_strv_builder_add (gaps, pair[1]);
  return g_strv_builder_end (gaps);
}

static void
update_gaps (CprofNoticeBar *self)
{
  CprofCatalog *catalog = cprof_document_get_catalog (self->document);
  g_auto (GStrv) gaps = NULL;
  g_autofree char *label = NULL;
  guint n_gaps;

  if (catalog == NULL)
    return;
  gaps = dup_gaps (self, catalog);
  if (self->gaps != NULL && g_strv_equal ((const char **) gaps, (const char **) self->gaps))
    return;
  g_strfreev (self->gaps);
  self->gaps = g_steal_pointer (&gaps);

  n_gaps = g_strv_length (self->gaps);
  label = n_gaps > 1 ? g_strdup_printf (_ ("Show All %u"), n_gaps) : g_strdup (_ ("Details"));
  gtk_button_set_label (self->gaps_button, label);
  gtk_label_set_text (self->gaps_label, n_gaps > 0 ? self->gaps[0] : "");
  gtk_widget_set_visible (self->gaps_strip, n_gaps > self->n_closed_gaps);
}

static void
on_stop (CprofNoticeBar *self)
{
  cprof_document_cancel (self->document);
}

static void
on_close_state (CprofNoticeBar *self)
{
  self->closed_state = cprof_document_get_state (self->document);
  update_state (self);
}

static void
on_close_gaps (CprofNoticeBar *self)
{
  self->n_closed_gaps = g_strv_length (self->gaps);
  gtk_widget_set_visible (self->gaps_strip, FALSE);
}

static void
on_show_gaps (CprofNoticeBar *self)
{
  g_autofree char *text = g_strjoinv ("\n\n", self->gaps);
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", text, "wrap", TRUE, "wrap-mode",
                                   PANGO_WRAP_WORD_CHAR, "xalign", 0.0, "selectable", TRUE,
                                   "focusable", FALSE, "max-width-chars", 64, NULL);
  GtkWidget *scroller = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", label, "hscrollbar-policy",
                                      GTK_POLICY_NEVER, "propagate-natural-height", TRUE,
                                      "max-content-height", 400, "width-request", 440, NULL);

  adw_message_dialog_set_extra_child (
      cprof_message (GTK_WIDGET (self), _ ("Gaps in This Trace"), ""), scroller);
}

static void
cprof_notice_bar_dispose (GObject *object)
{
  CprofNoticeBar *self = CPROF_NOTICE_BAR (object);

  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (self->document, self);
  g_clear_object (&self->document);
  g_clear_pointer (&self->gaps, g_strfreev);
  G_OBJECT_CLASS (cprof_notice_bar_parent_class)->dispose (object);
}

static void
cprof_notice_bar_class_init (CprofNoticeBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = cprof_notice_bar_dispose;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CPROF_RESOURCE_PATH "/page/notice-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, CprofNoticeBar, state_strip);
  gtk_widget_class_bind_template_child (widget_class, CprofNoticeBar, state_icon);
  gtk_widget_class_bind_template_child (widget_class, CprofNoticeBar, state_label);
  gtk_widget_class_bind_template_child (widget_class, CprofNoticeBar, progress);
  gtk_widget_class_bind_template_child (widget_class, CprofNoticeBar, stop_button);
  gtk_widget_class_bind_template_child (widget_class, CprofNoticeBar, state_close_button);
  gtk_widget_class_bind_template_child (widget_class, CprofNoticeBar, gaps_strip);
  gtk_widget_class_bind_template_child (widget_class, CprofNoticeBar, gaps_label);
  gtk_widget_class_bind_template_child (widget_class, CprofNoticeBar, gaps_button);
  gtk_widget_class_bind_template_callback (widget_class, on_stop);
  gtk_widget_class_bind_template_callback (widget_class, on_close_state);
  gtk_widget_class_bind_template_callback (widget_class, on_close_gaps);
  gtk_widget_class_bind_template_callback (widget_class, on_show_gaps);
}

static void
cprof_notice_bar_init (CprofNoticeBar *self)
{
  self->closed_state = -1;
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
cprof_notice_bar_new (CprofDocument *document, gboolean is_part)
{
  CprofNoticeBar *self = g_object_new (CPROF_TYPE_NOTICE_BAR, NULL);

  self->document = g_object_ref (document);
  self->is_part = is_part;
  g_signal_connect_swapped (document, "state-changed", G_CALLBACK (update_state), self);
  g_signal_connect_swapped (document, "trace-changed", G_CALLBACK (update_gaps), self);
  update_state (self);
  return GTK_WIDGET (self);
}
