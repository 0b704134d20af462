/* Asks a worker for the details, and fills rows with them. Rows are used again, so that a live
 * trace does not take one from under the pointer. */
#include "details/details-pane.h"

#include "common/job.h"
#include "common/meter.h"
#include "common/parts.h"
#include "util/text.h"
#include "waits/causes.h"

#include <glib/gi18n.h>

/* The width of a column of values where there are two. */
#define COLUMN_CHARS 8

struct _CprofDetailsPane
{
  GtkBox parent;

  CprofDocument *document;
  CprofJob job;
  CprofDetails *details;

  GtkWidget *back_button;
  GtkWidget *title;
  GtkWidget *subtitle;
  GtkWidget *buttons;
  GtkWidget *verdict;
  GtkWidget *groups;
  GtkWidget *histogram_box;
  GtkWidget *histogram;
  GtkWidget *histogram_ends[2];
};

typedef struct
{
  CprofDetailsQuestion question;
  CprofDetails *details;
} Request;

G_DEFINE_FINAL_TYPE (CprofDetailsPane, cprof_details_pane, GTK_TYPE_BOX)

static void
set_optional_text (GtkWidget *label, const char *text)
{
  gtk_label_set_text (GTK_LABEL (label), text != NULL ? text : "");
  gtk_widget_set_visible (label, text != NULL);
}

static GtkWidget *
new_wrapping_label (const char *css_class, int n_lines)
{
  GtkWidget *label = cprof_label_new ("", css_class);
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();

  /* A hyphen would read as a part of the name. */
  pango_attr_list_insert (attributes, pango_attr_insert_hyphens_new (FALSE));
  g_object_set (label, "attributes", attributes, "wrap", TRUE, "natural-wrap-mode",
                GTK_NATURAL_WRAP_NONE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "lines", n_lines,
                "hexpand", TRUE, NULL);
  return label;
}

/* A label, a value, a second value and an arrow. */
static GtkWidget *
new_line (void)
{
  GtkWidget *line = cprof_meter_new ();
  GtkWidget *label = cprof_label_new ("", NULL);

  gtk_widget_set_hexpand (label, TRUE);
  gtk_box_append (GTK_BOX (line), label);
  for (int i = 0; i < 2; i++)
    {
      label = cprof_label_new ("", "numeric");
      gtk_label_set_xalign (GTK_LABEL (label), 1);
      gtk_box_append (GTK_BOX (line), label);
    }
  gtk_widget_add_css_class (label, "dim-label");
  gtk_box_append (GTK_BOX (line), g_object_new (GTK_TYPE_IMAGE, "icon-name", "go-next-symbolic",
                                                "pixel-size", 10, NULL));
  return line;
}

/* A function's own name comes after its scopes. */
static PangoEllipsizeMode
cut_for (const char *label)
{
  return label != NULL && strstr (label, "::") != NULL ? PANGO_ELLIPSIZE_START
                                                       : PANGO_ELLIPSIZE_END;
}

static void
fill_line (GtkWidget *line, const char *label, const char *value, const char *beside,
           gboolean is_link)
{
  const char *const texts[] = { label, value, beside };
  GtkWidget *child = gtk_widget_get_first_child (line);

  for (size_t i = 0; i < G_N_ELEMENTS (texts); i++, child = gtk_widget_get_next_sibling (child))
    {
      /* A number is never cut, and a long name or annotation gives way to its label. */
      gboolean is_long = texts[i] != NULL && g_utf8_strlen (texts[i], -1) > 2L * COLUMN_CHARS + 2;

      set_optional_text (child, texts[i]);
      gtk_widget_set_tooltip_text (child, is_long ? texts[i] : NULL);
      gtk_label_set_width_chars (GTK_LABEL (child), i > 0 && beside != NULL ? COLUMN_CHARS : -1);
      gtk_label_set_ellipsize (GTK_LABEL (child), i == 0    ? cut_for (label)
                                                  : is_long ? PANGO_ELLIPSIZE_MIDDLE
                                                            : PANGO_ELLIPSIZE_NONE);
    }
  gtk_widget_set_opacity (child, is_link ? 0.55 : 0);
}

static void
on_row_activated (CprofDetailsPane *self, GtkListBoxRow *row, GObject *list)
{
  guint index = GPOINTER_TO_UINT (g_object_get_data (list, "group"));
  GArray *rows = g_array_index (self->details->groups, CprofDetailsGroup, index).rows;
  const CprofDetailsRow *chosen =
      &g_array_index (rows, CprofDetailsRow, gtk_list_box_row_get_index (row));

  if (chosen->action != NULL)
    gtk_widget_activate_action (GTK_WIDGET (self), chosen->action, "u", chosen->target);
  else
    {
      cprof_document_select (self->document, chosen->link);
      cprof_document_reveal (self->document);
    }
  /* The row is about to go, and the next key is meant for what it led to. */
  gtk_widget_activate_action (GTK_WIDGET (self), "charts.focus", NULL);
}

/* A line above its note. */
static GtkWidget *
new_row (void)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *note = cprof_label_new ("", "dim-label");

  gtk_widget_add_css_class (note, "details-note");
  gtk_label_set_ellipsize (GTK_LABEL (note), PANGO_ELLIPSIZE_MIDDLE);
  gtk_box_append (GTK_BOX (box), new_line ());
  gtk_box_append (GTK_BOX (box), note);
  return g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, NULL);
}

/* A heading above a list. */
static GtkWidget *
new_group (CprofDetailsPane *self, guint index)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 2);
  GtkWidget *heading = new_line ();
  GtkWidget *list = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);

  gtk_widget_add_css_class (heading, "group-heading");
  gtk_widget_add_css_class (gtk_widget_get_first_child (heading), "heading");
  gtk_widget_add_css_class (gtk_widget_get_next_sibling (gtk_widget_get_first_child (heading)),
                            "dim-label");
  g_object_set_data (G_OBJECT (list), "group", GUINT_TO_POINTER (index));
  g_signal_connect_swapped (list, "row-activated", G_CALLBACK (on_row_activated), self);
  gtk_box_append (GTK_BOX (box), heading);
  gtk_box_append (GTK_BOX (box), list);
  return box;
}

static void
fill_row (GtkListBoxRow *widget, const CprofDetailsRow *row)
{
  GtkWidget *line = gtk_widget_get_first_child (gtk_list_box_row_get_child (widget));
  GtkWidget *note = gtk_widget_get_next_sibling (line);
  gboolean is_link = row->link.kind != CPROF_SELECTION_NONE || row->action != NULL;
  g_autofree char *spoken =
      g_strjoin (", ", row->label, row->value, row->beside != NULL ? row->beside : row->note, NULL);

  fill_line (line, row->label, row->value, row->beside, is_link);
  set_optional_text (note, row->note);
  gtk_widget_set_tooltip_text (note, row->note);
  if (row->tooltip != NULL)
    gtk_widget_set_tooltip_text (gtk_widget_get_first_child (line), row->tooltip);
  cprof_meter_set_share (line, row->share);
  cprof_widget_set_class (line, "stands-out", row->stands_out);
  gtk_list_box_row_set_activatable (widget, is_link);
  gtk_accessible_update_property (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_PROPERTY_LABEL, spoken,
                                  -1);
}

static void
fill_group (GtkWidget *box, const CprofDetailsGroup *group)
{
  GtkWidget *heading = gtk_widget_get_first_child (box);
  GtkListBox *list = GTK_LIST_BOX (gtk_widget_get_last_child (box));
  GtkListBoxRow *row;

  gtk_widget_set_visible (heading, group->title != NULL);
  fill_line (heading, group->title, group->value_title, group->beside_title, FALSE);
  for (guint i = 0; (row = gtk_list_box_get_row_at_index (list, i)) != NULL || i < group->rows->len;
       i++)
    {
      if (row == NULL)
        {
          row = GTK_LIST_BOX_ROW (new_row ());
          gtk_list_box_append (list, GTK_WIDGET (row));
        }
      gtk_widget_set_visible (GTK_WIDGET (row), i < group->rows->len);
      if (i < group->rows->len)
        fill_row (row, &g_array_index (group->rows, CprofDetailsRow, i));
    }
}

static void
fill_groups (CprofDetailsPane *self)
{
  GArray *groups = self->details->groups;
  GtkWidget *box = gtk_widget_get_first_child (self->groups);

  for (guint i = 0; box != NULL || i < groups->len; i++, box = gtk_widget_get_next_sibling (box))
    {
      if (box == NULL)
        {
          box = new_group (self, i);
          gtk_box_append (GTK_BOX (self->groups), box);
        }
      gtk_widget_set_visible (box, i < groups->len);
      if (i < groups->len)
        fill_group (box, &g_array_index (groups, CprofDetailsGroup, i));
    }
}

static void
fill_histogram (CprofDetailsPane *self)
{
  const CprofDetails *details = self->details;

  gtk_widget_set_visible (self->histogram_box, details->has_histogram);
  cprof_meter_set_bins (self->histogram, details->bins, CPROF_DETAILS_N_BINS);
  for (int i = 0; i < 2 && details->has_histogram; i++)
    {
      g_autofree char *text = cprof_text_duration (i == 0 ? details->min_ns : details->max_ns);

      gtk_label_set_text (GTK_LABEL (self->histogram_ends[i]), text);
    }
}

static void
answer (gpointer data, const CprofProgress *progress)
{
  Request *request = data;

  request->details = cprof_details_new (&request->question, progress);
}

static void
on_answered (gpointer data, gpointer owner)
{
  Request *request = data;
  CprofDetailsPane *self = owner;
  gboolean has_selection = request->question.selection.kind != CPROF_SELECTION_NONE;

  g_clear_pointer (&self->details, cprof_details_free);
  self->details = g_steal_pointer (&request->details);
  gtk_widget_set_visible (self->back_button, has_selection);
  set_optional_text (self->title, self->details->title);
  gtk_widget_set_tooltip_text (self->title, self->details->signature);
  set_optional_text (self->subtitle, self->details->subtitle);
  set_optional_text (self->verdict, self->details->verdict);
  fill_groups (self);
  fill_histogram (self);
}

static void
free_request (gpointer data)
{
  Request *request = data;

  cprof_details_question_clear (&request->question);
  g_clear_pointer (&request->details, cprof_details_free);
  g_free (request);
}

static void
ask (CprofDetailsPane *self, void (*submit) (CprofJob *job, gpointer request))
{
  Request *request;

  if (self->document == NULL || cprof_document_get_trace (self->document) == NULL)
    return;
  request = g_new0 (Request, 1);
  cprof_details_question_init (&request->question, self->document);
  submit (&self->job, request);
}

static void
on_selection_changed (CprofDetailsPane *self)
{
  ask (self, cprof_job_start);
}

static void
on_data_changed (CprofDetailsPane *self)
{
  if (self->document != NULL
      && (!cprof_document_is_summarizing (self->document)
          || cprof_document_get_state (self->document) == CPROF_DOCUMENT_FOLLOWING))
    ask (self, cprof_job_queue);
}

static void
go_back (CprofDetailsPane *self)
{
  cprof_document_select_site (self->document, CPROF_NONE, CPROF_NONE);
}

/* Only what applies to the selection shows. */
static void
update_buttons (GtkWidget *box)
{
  gboolean has_any = FALSE;

  for (GtkWidget *button = gtk_widget_get_first_child (box); button != NULL;
       button = gtk_widget_get_next_sibling (button))
    {
      gtk_widget_set_visible (button, gtk_widget_get_sensitive (button));
      has_any |= gtk_widget_get_sensitive (button);
    }
  gtk_widget_set_visible (box, has_any);
}

static void
add_button (CprofDetailsPane *self, const char *label, const char *tooltip, const char *action)
{
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "label", label, "tooltip-text", tooltip, "action-name", action,
                    "name", action, "hexpand", TRUE, "focus-on-click", FALSE, NULL);

  gtk_label_set_ellipsize (GTK_LABEL (gtk_button_get_child (GTK_BUTTON (button))),
                           PANGO_ELLIPSIZE_END);
  g_signal_connect_object (button, "notify::sensitive", G_CALLBACK (update_buttons), self->buttons,
                           G_CONNECT_SWAPPED);
  gtk_box_append (GTK_BOX (self->buttons), button);
  update_buttons (self->buttons);
}

static GtkWidget *
new_header (CprofDetailsPane *self)
{
  GtkWidget *header = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *titles = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);

  self->title = new_wrapping_label ("title-4", 3);
  self->subtitle = new_wrapping_label ("dim-label", 2);
  self->back_button = cprof_icon_button (gtk_button_new (), "window-close-symbolic",
                                         _ ("Clear the Selection"), NULL);
  g_object_set (self->back_button, "valign", GTK_ALIGN_START, "visible", FALSE, "focus-on-click",
                FALSE, "name", "clear-selection", "css-classes",
                (const char *[]){ "flat", "circular", NULL }, NULL);
  g_signal_connect_swapped (self->back_button, "clicked", G_CALLBACK (go_back), self);
  gtk_widget_add_css_class (header, "details-header");
  gtk_box_append (GTK_BOX (titles), self->title);
  gtk_box_append (GTK_BOX (titles), self->subtitle);
  gtk_box_append (GTK_BOX (header), titles);
  gtk_box_append (GTK_BOX (header), self->back_button);
  return header;
}

static void
on_lengths_picked (GtkWidget *histogram, double from, double to)
{
  gtk_widget_activate_action (histogram, "page.show-lengths", "(dd)", from, to);
}

static GtkWidget *
new_histogram (CprofDetailsPane *self)
{
  GtkWidget *ends = gtk_center_box_new ();

  self->histogram_box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL,
                                      "spacing", 2, "visible", FALSE, NULL);
  self->histogram = cprof_meter_new ();
  cprof_widget_set_title (self->histogram,
                          _ ("How many instances had each length, on a logarithmic scale"));
  gtk_widget_set_name (self->histogram, "details-histogram");
  cprof_meter_allow_picking (self->histogram);
  g_signal_connect (self->histogram, "picked", G_CALLBACK (on_lengths_picked), NULL);
  gtk_widget_set_size_request (self->histogram, -1, 56);
  gtk_widget_add_css_class (self->histogram_box, "histogram");
  for (int i = 0; i < 2; i++)
    self->histogram_ends[i] = cprof_label_new ("", "caption");
  gtk_center_box_set_start_widget (GTK_CENTER_BOX (ends), self->histogram_ends[0]);
  gtk_center_box_set_end_widget (GTK_CENTER_BOX (ends), self->histogram_ends[1]);
  gtk_box_append (GTK_BOX (self->histogram_box), self->histogram);
  gtk_box_append (GTK_BOX (self->histogram_box), ends);
  return self->histogram_box;
}

static void
cprof_details_pane_dispose (GObject *object)
{
  CprofDetailsPane *self = CPROF_DETAILS_PANE (object);

  cprof_job_cancel (&self->job);
  g_clear_pointer (&self->details, cprof_details_free);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (cprof_details_pane_parent_class)->dispose (object);
}

static void
cprof_details_pane_class_init (CprofDetailsPaneClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cprof_details_pane_dispose;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "details");
}

static void
cprof_details_pane_init (CprofDetailsPane *self)
{
  static const CprofJobClass job = { answer, on_answered, free_request };
  GtkWidget *body = gtk_box_new (GTK_ORIENTATION_VERTICAL, 10);

  cprof_job_init (&self->job, &job, self);
  self->verdict = new_wrapping_label ("verdict", 5);
  self->groups = gtk_box_new (GTK_ORIENTATION_VERTICAL, 12);
  self->buttons = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  add_button (self, _ ("Zoom"), _ ("Fill the timeline with it"), "page.zoom-selection");
  add_button (self, _ ("Filter"), _ ("Show only its time and its thread in all views"),
              "page.range-from-selection");
  add_button (self, _ ("Slowest"), _ ("Show the slowest instance"), "page.show-slowest");
  gtk_widget_hide (self->verdict);
  gtk_widget_add_css_class (body, "details-body");
  gtk_widget_add_css_class (self->buttons, "details-buttons");
  gtk_box_append (GTK_BOX (body), self->buttons);
  gtk_box_append (GTK_BOX (body), self->verdict);
  gtk_box_append (GTK_BOX (body), self->groups);
  gtk_box_append (GTK_BOX (body), new_histogram (self));

  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  gtk_box_append (GTK_BOX (self), new_header (self));
  gtk_box_append (GTK_BOX (self), g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", body, "vexpand",
                                                TRUE, "hscrollbar-policy", GTK_POLICY_NEVER, NULL));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Details"), -1);
}

GtkWidget *
cprof_details_pane_new (CprofDocument *document)
{
  CprofDetailsPane *self = g_object_new (CPROF_TYPE_DETAILS_PANE, NULL);

  self->document = g_object_ref (document);
  cprof_document_watch (document, "selection-changed", G_CALLBACK (on_selection_changed), self);
  g_signal_connect_object (cprof_causes_of (document), "changed", G_CALLBACK (on_data_changed),
                           self, G_CONNECT_SWAPPED);
  cprof_document_watch (document, "summary-changed trace-changed state-changed",
                        G_CALLBACK (on_data_changed), self);
  on_selection_changed (self);
  return GTK_WIDGET (self);
}

const CprofDetails *
cprof_details_pane_get_details (CprofDetailsPane *self)
{
  return self->details;
}
