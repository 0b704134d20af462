/* The preferences: the editor, the style, moved source trees and the colours. */
#include "app/preferences.h"

#include "app/application.h"
#include "app/color-rules.h"
#include "app/recent.h"
#include "common/dialogs.h"
#include "common/install.h"
#include "source/editor.h"

#include <glib/gi18n.h>

struct _CprofPreferences
{
  AdwPreferencesWindow parent;
  GSettings *settings;
  gboolean is_syncing;

  AdwComboRow *editor_row;
  GtkEditable *command_row;
  AdwComboRow *style_row;
  GtkListBox *rules_list;
  GtkWidget *from_row;
  GtkWidget *to_row;
  AdwComboRow *mode_row;
};

G_DEFINE_FINAL_TYPE (CprofPreferences, cprof_preferences, ADW_TYPE_PREFERENCES_WINDOW)

/* The editor's list is "Automatic", the presets, then one for any other command. */
static void
select_editor_of_command (CprofPreferences *self)
{
  const char *command = gtk_editable_get_text (self->command_row);
  guint index = 0;

  if (self->is_syncing)
    return;
  while (cprof_editors[index].name != NULL && !g_str_equal (cprof_editors[index].command, command))
    index++;
  self->is_syncing = TRUE;
  adw_combo_row_set_selected (self->editor_row, *command == '\0' ? 0 : index + 1);
  self->is_syncing = FALSE;
}

static void
take_command_of_editor (CprofPreferences *self)
{
  guint index = adw_combo_row_get_selected (self->editor_row);
  const char *command = index == 0 ? "" : cprof_editors[index - 1].command;

  if (self->is_syncing || command == NULL)
    return;
  self->is_syncing = TRUE;
  gtk_editable_set_text (self->command_row, command);
  self->is_syncing = FALSE;
}

static void
set_up_editor (CprofPreferences *self)
{
  g_autoptr (GtkStringList) names = gtk_string_list_new (NULL);

  gtk_string_list_append (names, _ ("Automatic"));
  for (const CprofEditor *editor = cprof_editors; editor->name != NULL; editor++)
    gtk_string_list_append (names, editor->name);
  gtk_string_list_append (names, _ ("Your Own Command"));
  adw_combo_row_set_model (self->editor_row, G_LIST_MODEL (names));

  g_settings_bind (self->settings, "editor-command", self->command_row, "text",
                   G_SETTINGS_BIND_DEFAULT);
  select_editor_of_command (self);
  g_signal_connect_object (self->command_row, "changed", G_CALLBACK (select_editor_of_command),
                           self, G_CONNECT_SWAPPED);
  g_signal_connect_object (self->editor_row, "notify::selected",
                           G_CALLBACK (take_command_of_editor), self, G_CONNECT_SWAPPED);
}

static void
on_remove_rule (GtkWidget *button, CprofPreferences *self)
{
  g_autofree char *from = g_strdup (g_object_get_data (G_OBJECT (button), "cprof-from"));

  cprof_recent_set_rule (self->settings, from, NULL);
}

static void
on_add_rule (CprofPreferences *self)
{
  g_autofree char *from = g_strdup (gtk_editable_get_text (GTK_EDITABLE (self->from_row)));
  g_autofree char *to =
      cprof_path_expand_home (gtk_editable_get_text (GTK_EDITABLE (self->to_row)));

  if (!g_path_is_absolute (to) || !g_file_test (to, G_FILE_TEST_IS_DIR))
    {
      adw_preferences_window_add_toast (ADW_PREFERENCES_WINDOW (self),
                                        adw_toast_new (_ ("Enter the whole path of a folder")));
      gtk_widget_grab_focus (self->to_row);
      return;
    }
  cprof_recent_set_rule (self->settings, from, to);
  gtk_editable_set_text (GTK_EDITABLE (self->from_row), "");
  gtk_editable_set_text (GTK_EDITABLE (self->to_row), "");
}

static void
fill_rules (CprofPreferences *self)
{
  g_autoptr (GVariant) rules = g_settings_get_value (self->settings, "source-rules");
  GtkListBoxRow *old;
  GVariantIter iter;
  const char *from;
  const char *to;

  while ((old = gtk_list_box_get_row_at_index (self->rules_list, 0)) != NULL)
    gtk_list_box_remove (self->rules_list, GTK_WIDGET (old));
  g_variant_iter_init (&iter, rules);
  while (g_variant_iter_next (&iter, "(&s&s)", &from, &to))
    {
      g_autofree char *title = g_markup_escape_text (*from ? from : _ ("Relative paths"), -1);
      g_autofree char *shown = cprof_path_for_display (to);
      g_autofree char *subtitle = g_markup_printf_escaped ("→ %s", shown);
      GtkWidget *row =
          g_object_new (ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle, NULL);
      GtkWidget *button = cprof_row_button_new ("user-trash-symbolic", _ ("Remove Rule"));

      g_object_set_data_full (G_OBJECT (button), "cprof-from", g_strdup (from), g_free);
      g_signal_connect (button, "clicked", G_CALLBACK (on_remove_rule), self);
      adw_action_row_add_suffix (ADW_ACTION_ROW (row), button);
      gtk_list_box_append (self->rules_list, row);
    }
  gtk_widget_set_visible (GTK_WIDGET (self->rules_list), g_variant_n_children (rules) > 0);
}

static void
on_style_selected (CprofPreferences *self)
{
  g_settings_set_enum (self->settings, "style", adw_combo_row_get_selected (self->style_row));
}

static void
on_mode_selected (CprofPreferences *self)
{
  cprof_application_set_color_mode (CPROF_APP, adw_combo_row_get_selected (self->mode_row));
}

static void
show_mode (CprofPreferences *self)
{
  adw_combo_row_set_selected (self->mode_row,
                              cprof_palette_mode (cprof_application_get_palette (CPROF_APP)));
}

/* The toolkit may keep an entry alive after its window. */
static void
cprof_preferences_unrealize (GtkWidget *widget)
{
  g_settings_unbind (CPROF_PREFERENCES (widget)->command_row, "text");
  GTK_WIDGET_CLASS (cprof_preferences_parent_class)->unrealize (widget);
}

static void
cprof_preferences_class_init (CprofPreferencesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->unrealize = cprof_preferences_unrealize;
  g_type_ensure (CPROF_TYPE_COLOR_RULES);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CPROF_RESOURCE_PATH "/app/preferences.ui");
  gtk_widget_class_bind_template_child (widget_class, CprofPreferences, editor_row);
  gtk_widget_class_bind_template_child (widget_class, CprofPreferences, command_row);
  gtk_widget_class_bind_template_child (widget_class, CprofPreferences, style_row);
  gtk_widget_class_bind_template_child (widget_class, CprofPreferences, rules_list);
  gtk_widget_class_bind_template_child (widget_class, CprofPreferences, from_row);
  gtk_widget_class_bind_template_child (widget_class, CprofPreferences, to_row);
  gtk_widget_class_bind_template_child (widget_class, CprofPreferences, mode_row);
  gtk_widget_class_bind_template_callback (widget_class, on_add_rule);
}

static void
cprof_preferences_init (CprofPreferences *self)
{
  self->settings = cprof_application_get_settings (CPROF_APP);
  gtk_widget_init_template (GTK_WIDGET (self));
  set_up_editor (self);
  fill_rules (self);
  show_mode (self);
  adw_combo_row_set_selected (self->style_row, g_settings_get_enum (self->settings, "style"));

  g_signal_connect_object (self->style_row, "notify::selected", G_CALLBACK (on_style_selected),
                           self, G_CONNECT_SWAPPED);
  g_signal_connect_object (self->mode_row, "notify::selected", G_CALLBACK (on_mode_selected), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->settings, "changed::source-rules", G_CALLBACK (fill_rules), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (CPROF_APP, "palette-changed", G_CALLBACK (show_mode), self,
                           G_CONNECT_SWAPPED);
}

void
cprof_preferences_show (GtkWindow *parent, const char *page)
{
  gtk_window_present (g_object_new (CPROF_TYPE_PREFERENCES, "transient-for", parent,
                                    "visible-page-name", page, NULL));
}
