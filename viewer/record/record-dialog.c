/* The Record dialog: a form, then the run with its rounds and its output. */
#include "record/record-dialog.h"

#include "common/dialogs.h"
#include "common/install.h"
#include "record/record-form.h"
#include "record/recording.h"
#include "record/rounds-view.h"

#include <glib/gi18n.h>

#define MAX_OUTPUT_CHARS 200000

struct _CprofRecordDialog
{
  AdwWindow parent;
  CprofRecording *recording;
  gboolean is_calibration;
  gboolean follows_output; /* until the user scrolls back */
  guint scroll_tick;

  AdwWindowTitle *heading;
  GtkWidget *back_button;
  GtkWidget *record_button;
  GtkWidget *stop_button;
  GtkStack *stack;
  CprofRecordForm *form;
  GtkWidget *run_page;
  GtkWidget *warning_strip;
  GtkLabel *warning_label;
  GtkWidget *running_icon;
  GtkLabel *status_label;
  GtkWidget *rounds_scroller;
  CprofRoundsView *rounds;
  GtkTextView *output;
};

G_DEFINE_FINAL_TYPE (CprofRecordDialog, cprof_record_dialog, ADW_TYPE_WINDOW)

static guint recorded_signal;

static gboolean
is_running (CprofRecordDialog *self)
{
  return self->recording != NULL && !cprof_recording_is_finished (self->recording);
}

static void
show_page (CprofRecordDialog *self, gboolean is_run)
{
  gtk_stack_set_visible_child (self->stack, is_run ? self->run_page : GTK_WIDGET (self->form));
  adw_window_title_set_subtitle (self->heading,
                                 is_run ? cprof_record_form_get_command (self->form) : "");
  gtk_widget_set_visible (self->back_button, is_run && !is_running (self));
  gtk_widget_set_visible (self->record_button, !is_running (self));
  gtk_widget_set_visible (self->stop_button, is_running (self));
  gtk_widget_set_visible (self->running_icon, is_running (self));
}

static gboolean
has_failed (CprofRecording *recording)
{
  return cprof_recording_get_trace_path (recording) == NULL
         || (cprof_recording_get_status (recording) != 0
             && !cprof_recording_was_interrupted (recording));
}

static char *
describe_run (CprofRecordDialog *self)
{
  CprofRecording *recording = self->recording;
  const CprofRounds *rounds = cprof_recording_get_rounds (recording);

  if (cprof_recording_get_failure (recording) != NULL && !is_running (self))
    return g_utf8_make_valid (cprof_recording_get_failure (recording), -1);
  if (!is_running (self) && has_failed (recording))
    return g_strdup_printf (_ ("The command ended with status %d."),
                            cprof_recording_get_status (recording));
  if (!is_running (self))
    return g_strdup (_ ("Finished."));
  if (cprof_recording_was_interrupted (recording))
    return g_strdup (_ ("Stopping…"));
  if (self->is_calibration
      && (rounds->results->len == 0 || rounds->results->len < rounds->max_rounds))
    return g_strdup_printf (_ ("Round %u is running…"), rounds->results->len + 1);
  return g_strdup (_ ("Recording…"));
}

static void
update_run (CprofRecordDialog *self)
{
  const char *warnings = cprof_recording_get_warnings (self->recording);
  g_autofree char *status = describe_run (self);

  gtk_label_set_text (self->status_label, status);
  gtk_label_set_text (self->warning_label, warnings);
  gtk_widget_set_visible (self->warning_strip, *warnings != '\0');
  cprof_rounds_view_set (self->rounds, cprof_recording_get_rounds (self->recording));
}

static void
on_output (CprofRecordDialog *self, const char *text)
{
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (self->output);
  GtkTextIter start;
  GtkTextIter end;
  int n_extra;

  gtk_text_buffer_get_end_iter (buffer, &end);
  gtk_text_buffer_insert (buffer, &end, text, -1);
  n_extra = gtk_text_buffer_get_char_count (buffer) - MAX_OUTPUT_CHARS;
  if (n_extra > 0)
    {
      gtk_text_buffer_get_start_iter (buffer, &start);
      gtk_text_buffer_get_iter_at_offset (buffer, &end, n_extra);
      gtk_text_buffer_delete (buffer, &start, &end);
    }
}

static gboolean
scroll_to_end (GtkWidget *output, GdkFrameClock *clock, gpointer data)
{
  CprofRecordDialog *self = data;
  GtkAdjustment *rows = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (output));

  if (self->follows_output)
    gtk_adjustment_set_value (rows, gtk_adjustment_get_upper (rows));
  self->scroll_tick = 0;
  return G_SOURCE_REMOVE;
}

/* This signal may come while GTK draws a frame, when a scroll bar must not move. */
static void
on_output_resized (CprofRecordDialog *self)
{
  if (self->scroll_tick == 0)
    self->scroll_tick =
        gtk_widget_add_tick_callback (GTK_WIDGET (self->output), scroll_to_end, self, NULL);
}

/* Dropping old output moves the text up too, but then the length changes with it. */
static void
on_output_scrolled (CprofRecordDialog *self, GtkAdjustment *rows)
{
  double rest_px = gtk_adjustment_get_upper (rows) - gtk_adjustment_get_page_size (rows)
                   - gtk_adjustment_get_value (rows);

  if (self->scroll_tick == 0 || rest_px < 1)
    self->follows_output = rest_px < 1;
}

/* After a failure the dialog stays, since the output says why. */
static void
on_finished (CprofRecordDialog *self)
{
  const char *path = cprof_recording_get_trace_path (self->recording);

  update_run (self);
  show_page (self, TRUE);
  gtk_widget_grab_focus (self->back_button);
  if (!has_failed (self->recording))
    {
      GtkWindow *parent = gtk_window_get_transient_for (GTK_WINDOW (self));
      AdwToast *toast = adw_toast_new (_ ("Recording finished"));

      gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
      adw_toast_set_button_label (toast, _ ("Show Output"));
      adw_toast_set_action_name (toast, "win.show-output");
      cprof_show_toast (GTK_WIDGET (parent), toast);
    }
  if (path != NULL)
    g_signal_emit (self, recorded_signal, 0, path);
}

static void
drop_recording (CprofRecordDialog *self)
{
  if (self->recording == NULL)
    return;
  g_signal_handlers_disconnect_by_data (self->recording, self);
  cprof_recording_interrupt (self->recording);
  g_clear_object (&self->recording);
}

static void
on_record (CprofRecordDialog *self)
{
  g_autoptr (CprofRecordPlan) plan = NULL;
  g_autoptr (GError) error = NULL;

  if (is_running (self))
    return;
  show_page (self, FALSE);
  plan = cprof_record_form_plan (self->form);
  if (plan == NULL)
    return;
  drop_recording (self);
  self->recording = cprof_recording_new (plan, &error);
  if (self->recording == NULL)
    {
      cprof_message (GTK_WIDGET (self), _ ("Could Not Record"), error->message);
      return;
    }

  g_signal_connect_swapped (self->recording, "output", G_CALLBACK (on_output), self);
  g_signal_connect_swapped (self->recording, "changed", G_CALLBACK (update_run), self);
  g_signal_connect_swapped (self->recording, "finished", G_CALLBACK (on_finished), self);
  self->is_calibration = cprof_record_form_calibrates (self->form);
  gtk_widget_set_visible (self->rounds_scroller, self->is_calibration);
  gtk_text_buffer_set_text (gtk_text_view_get_buffer (self->output), "", 0);
  self->follows_output = TRUE;
  update_run (self);
  show_page (self, TRUE);
  gtk_widget_grab_focus (self->stop_button);
}

static void
on_record_key (GtkWidget *widget, const char *action, GVariant *parameter)
{
  on_record (CPROF_RECORD_DIALOG (widget));
}

static void
on_stop (CprofRecordDialog *self)
{
  if (!is_running (self))
    return;
  cprof_recording_interrupt (self->recording);
  update_run (self);
}

static void
on_back (CprofRecordDialog *self)
{
  show_page (self, FALSE);
  cprof_record_form_focus (self->form);
}

void
cprof_record_dialog_ask (CprofRecordDialog *self)
{
  gtk_window_present (GTK_WINDOW (self));
  if (!is_running (self))
    on_back (self);
}

/* @rounds may be NULL. */
static void
reuse_calibration (CprofRecordDialog *self, const CprofRounds *rounds)
{
  for (guint i = 0; rounds != NULL && i < rounds->results->len; i++)
    {
      const CprofRoundResult *round = &g_array_index (rounds->results, CprofRoundResult, i);

      if (round->number == rounds->kept)
        cprof_record_form_use_period (self->form, round->period_ns);
    }
}

void
cprof_record_dialog_repeat (CprofRecordDialog *self, CprofDocument *document)
{
  CprofCatalog *catalog = document != NULL ? cprof_document_get_catalog (document) : NULL;
  const char *command =
      catalog != NULL ? cprof_catalog_find_property (catalog, "record.argv") : NULL;

  if (self->recording == NULL && command != NULL)
    {
      g_autoptr (CprofRounds) rounds = cprof_rounds_new_for_catalog (catalog);

      cprof_record_form_suggest (self->form, command,
                                 cprof_catalog_find_property (catalog, "record.cwd"));
      reuse_calibration (self, rounds);
    }
  else if (self->recording != NULL && !is_running (self))
    reuse_calibration (self, cprof_recording_get_rounds (self->recording));
  cprof_record_dialog_ask (self);
  if (self->recording != NULL)
    on_record (self);
}

static gboolean
cprof_record_dialog_close_request (GtkWindow *window)
{
  on_stop (CPROF_RECORD_DIALOG (window));
  return GTK_WINDOW_CLASS (cprof_record_dialog_parent_class)->close_request (window);
}

static void
cprof_record_dialog_unrealize (GtkWidget *widget)
{
  drop_recording (CPROF_RECORD_DIALOG (widget));
  GTK_WIDGET_CLASS (cprof_record_dialog_parent_class)->unrealize (widget);
}

static void
cprof_record_dialog_class_init (CprofRecordDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->unrealize = cprof_record_dialog_unrealize;
  GTK_WINDOW_CLASS (klass)->close_request = cprof_record_dialog_close_request;
  recorded_signal = g_signal_new ("recorded", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
  gtk_widget_class_install_action (widget_class, "record.start", NULL, on_record_key);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_r, GDK_CONTROL_MASK, "record.start",
                                       NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);

  g_type_ensure (CPROF_TYPE_RECORD_FORM);
  g_type_ensure (CPROF_TYPE_ROUNDS_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CPROF_RESOURCE_PATH "/record/record-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, heading);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, back_button);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, record_button);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, stop_button);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, stack);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, form);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, run_page);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, warning_strip);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, warning_label);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, running_icon);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, status_label);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, rounds_scroller);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, rounds);
  gtk_widget_class_bind_template_child (widget_class, CprofRecordDialog, output);
  gtk_widget_class_bind_template_callback (widget_class, on_back);
  gtk_widget_class_bind_template_callback (widget_class, on_record);
  gtk_widget_class_bind_template_callback (widget_class, on_stop);
}

static void
cprof_record_dialog_init (CprofRecordDialog *self)
{
  GtkAdjustment *rows;

  gtk_widget_init_template (GTK_WIDGET (self));
  adw_window_title_set_title (self->heading, gtk_window_get_title (GTK_WINDOW (self)));
  gtk_widget_add_css_class (GTK_WIDGET (self->output), "source-text");
  gtk_text_buffer_set_enable_undo (gtk_text_view_get_buffer (self->output), FALSE);
  rows = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->output));
  g_signal_connect_swapped (rows, "changed", G_CALLBACK (on_output_resized), self);
  g_signal_connect_swapped (rows, "value-changed", G_CALLBACK (on_output_scrolled), self);
  show_page (self, FALSE);
}

CprofRecordDialog *
cprof_record_dialog_new (GtkWindow *parent)
{
  return g_object_new (CPROF_TYPE_RECORD_DIALOG, "transient-for", parent, NULL);
}
