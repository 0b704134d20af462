/* Edits the user's colour rules. */
#include "app/color-rules.h"

#include "app/application.h"
#include "common/dialogs.h"

#include <glib/gi18n.h>
#include <math.h>

#define TYPING_PAUSE_MS 250

struct _CprofColorRules
{
  AdwPreferencesGroup parent;
  GtkListBox *list;
  guint pending_commit;
  unsigned n_added;
};

G_DEFINE_FINAL_TYPE (CprofColorRules, cprof_color_rules, ADW_TYPE_PREFERENCES_GROUP)

/* Offered in turn to new rules. */
static const uint32_t fresh_colors[] = { 0x62a0ea, 0xffa348, 0x57e389, 0xc061cb,
                                         0xf8e45c, 0xed333b, 0xb5835a };

static uint32_t
get_rgb (GtkColorChooser *chooser)
{
  GdkRGBA color;

  gtk_color_chooser_get_rgba (chooser, &color);
  return lroundf (color.red * 255) << 16 | lroundf (color.green * 255) << 8
         | lroundf (color.blue * 255);
}

/* Whoever edits the rules wants to see them, so this also switches to them. */
static gboolean
commit (gpointer data)
{
  CprofColorRules *self = data;
  g_autoptr (GArray) rules = g_array_new (FALSE, FALSE, sizeof (CprofColorRule));
  CprofColorMode mode = cprof_palette_mode (cprof_application_get_palette (CPROF_APP));
  g_autoptr (CprofPalette) palette = NULL;
  GObject *row;

  for (int i = 0; (row = G_OBJECT (gtk_list_box_get_row_at_index (self->list, i))) != NULL; i++)
    {
      CprofColorRule rule = { gtk_editable_get_text (g_object_get_data (row, "cprof-pattern")),
                              get_rgb (g_object_get_data (row, "cprof-color")) };

      if (*rule.pattern != '\0')
        g_array_append_val (rules, rule);
    }
  if (rules->len > 0)
    mode = CPROF_COLOR_BY_RULES;
  else if (mode == CPROF_COLOR_BY_RULES)
    mode = CPROF_COLOR_BY_NAME;
  palette = cprof_palette_new (mode, (CprofColorRule *) rules->data, rules->len);
  cprof_application_set_palette (CPROF_APP, palette);
  self->pending_commit = 0;
  return G_SOURCE_REMOVE;
}

static void
commit_soon (CprofColorRules *self)
{
  g_clear_handle_id (&self->pending_commit, g_source_remove);
  self->pending_commit = g_timeout_add (TYPING_PAUSE_MS, commit, self);
}

static GtkWidget *
row_of (GtkWidget *button)
{
  return gtk_widget_get_ancestor (button, GTK_TYPE_LIST_BOX_ROW);
}

static void
on_remove (GtkWidget *button, CprofColorRules *self)
{
  gtk_widget_grab_focus (adw_preferences_group_get_header_suffix (ADW_PREFERENCES_GROUP (self)));
  gtk_list_box_remove (self->list, row_of (button));
  commit_soon (self);
}

/* Moves the row above down, so that the focus stays where it is. */
static void
on_raise (GtkWidget *button, CprofColorRules *self)
{
  int index = gtk_list_box_row_get_index (GTK_LIST_BOX_ROW (row_of (button)));
  g_autoptr (GtkWidget) above = NULL;

  if (index == 0)
    return;
  above = GTK_WIDGET (g_object_ref (gtk_list_box_get_row_at_index (self->list, index - 1)));
  gtk_list_box_remove (self->list, above);
  gtk_list_box_insert (self->list, above, index);
  commit_soon (self);
}

static void
append_button (CprofColorRules *self, GtkWidget *box, const char *icon_name, const char *name,
               GCallback clicked)
{
  GtkWidget *button = cprof_row_button_new (icon_name, name);

  g_signal_connect (button, "clicked", clicked, self);
  gtk_box_append (GTK_BOX (box), button);
}

/* Returns the entry of its pattern. */
static GtkWidget *
append_row (CprofColorRules *self, const CprofColorRule *rule)
{
  GdkRGBA color = { (rule->rgb >> 16 & 255) / 255.f, (rule->rgb >> 8 & 255) / 255.f,
                    (rule->rgb & 255) / 255.f, 1 };
  GtkWidget *swatch = gtk_color_button_new_with_rgba (&color);
  GtkWidget *entry = g_object_new (GTK_TYPE_ENTRY, "text", rule->pattern, "placeholder-text",
                                   _ ("Pattern"), "hexpand", TRUE, NULL);
  GtkWidget *box = g_object_new (GTK_TYPE_BOX, "spacing", 6, "margin-top", 8, "margin-bottom", 8,
                                 "margin-start", 12, "margin-end", 6, NULL);
  GObject *row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", FALSE,
                               "focusable", FALSE, NULL);

  gtk_color_button_set_modal (GTK_COLOR_BUTTON (swatch), TRUE);
  cprof_set_accessible_name (swatch, _ ("Colour"));
  cprof_set_accessible_name (entry, _ ("Pattern"));
  gtk_box_append (GTK_BOX (box), swatch);
  gtk_box_append (GTK_BOX (box), entry);
  append_button (self, box, "go-up-symbolic", _ ("Move Up"), G_CALLBACK (on_raise));
  append_button (self, box, "user-trash-symbolic", _ ("Remove Rule"), G_CALLBACK (on_remove));
  g_object_set_data (row, "cprof-pattern", entry);
  g_object_set_data (row, "cprof-color", swatch);
  g_signal_connect_swapped (entry, "changed", G_CALLBACK (commit_soon), self);
  g_signal_connect_swapped (swatch, "color-set", G_CALLBACK (commit_soon), self);
  gtk_list_box_append (self->list, GTK_WIDGET (row));
  self->n_added++;
  return entry;
}

static void
on_add (CprofColorRules *self)
{
  CprofColorRule rule = { "", fresh_colors[self->n_added % G_N_ELEMENTS (fresh_colors)] };

  gtk_widget_grab_focus (append_row (self, &rule));
}

static void
cprof_color_rules_unmap (GtkWidget *widget)
{
  CprofColorRules *self = CPROF_COLOR_RULES (widget);

  if (self->pending_commit != 0)
    {
      g_source_remove (self->pending_commit);
      commit (self);
    }
  GTK_WIDGET_CLASS (cprof_color_rules_parent_class)->unmap (widget);
}

static void
cprof_color_rules_dispose (GObject *object)
{
  G_OBJECT_CLASS (cprof_color_rules_parent_class)->dispose (object);
  g_clear_handle_id (&CPROF_COLOR_RULES (object)->pending_commit, g_source_remove);
}

static void
cprof_color_rules_class_init (CprofColorRulesClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cprof_color_rules_dispose;
  GTK_WIDGET_CLASS (klass)->unmap = cprof_color_rules_unmap;
}

static void
cprof_color_rules_init (CprofColorRules *self)
{
  AdwPreferencesGroup *group = ADW_PREFERENCES_GROUP (self);
  GtkWidget *add = cprof_row_button_new ("list-add-symbolic", _ ("Add Rule"));
  GtkWidget *placeholder = g_object_new (GTK_TYPE_LABEL, "label", _ ("No rules yet"), "margin-top",
                                         18, "margin-bottom", 18, NULL);
  size_t n_rules;
  const CprofColorRule *rules =
      cprof_palette_rules (cprof_application_get_palette (CPROF_APP), &n_rules);

  adw_preferences_group_set_title (group, _ ("Your Rules"));
  adw_preferences_group_set_description (
      group, _ ("A pattern is looked for in a bar’s name, subsystem, file and module. * stands for "
                "any text, and | separates choices. The first rule that matches wins."));
  gtk_widget_set_name (add, "add-color-rule");
  g_signal_connect_swapped (add, "clicked", G_CALLBACK (on_add), self);
  adw_preferences_group_set_header_suffix (group, add);

  self->list = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
  cprof_set_accessible_name (GTK_WIDGET (self->list), _ ("Your Rules"));
  gtk_widget_add_css_class (GTK_WIDGET (self->list), "boxed-list");
  gtk_widget_add_css_class (placeholder, "dim-label");
  gtk_list_box_set_placeholder (self->list, placeholder);
  adw_preferences_group_add (group, GTK_WIDGET (self->list));
  for (size_t i = 0; i < n_rules; i++)
    append_row (self, &rules[i]);
}
