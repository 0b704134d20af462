/* What an empty window shows: Open, Record and the recent traces. */
#include "app/start-page.h"

#include "app/application.h"
#include "app/recent.h"
#include "common/install.h"

#define MAX_ROWS 4

struct _CprofStartPage
{
  AdwBin parent;
  GtkWidget *recent_group;
  GtkListBox *recent_list;
};

G_DEFINE_FINAL_TYPE (CprofStartPage, cprof_start_page, ADW_TYPE_BIN)

static char *
escape_path (const char *path)
{
  g_autofree char *shown = cprof_path_for_display (path);

  return g_markup_escape_text (shown, -1);
}

static GtkWidget *
new_row (const char *path)
{
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *title = escape_path (name);
  g_autofree char *subtitle = escape_path (folder);
  GtkWidget *row = g_object_new (ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle,
                                 "title-lines", 1, "subtitle-lines", 1, "activatable", TRUE, NULL);

  adw_action_row_add_suffix (ADW_ACTION_ROW (row),
                             gtk_image_new_from_icon_name ("go-next-symbolic"));
  gtk_actionable_set_action_target_value (GTK_ACTIONABLE (row), g_variant_new_bytestring (path));
  gtk_actionable_set_action_name (GTK_ACTIONABLE (row), "win.open-path");
  return row;
}

/* The list is read whenever the page comes into sight, so it names no file that has gone. */
static void
cprof_start_page_map (GtkWidget *widget)
{
  CprofStartPage *self = CPROF_START_PAGE (widget);
  g_auto (GStrv) paths = cprof_recent_list (cprof_application_get_settings (CPROF_APP));
  GtkListBoxRow *row;

  while ((row = gtk_list_box_get_row_at_index (self->recent_list, 0)) != NULL)
    gtk_list_box_remove (self->recent_list, GTK_WIDGET (row));
  for (size_t i = 0; paths[i] != NULL && i < MAX_ROWS; i++)
    gtk_list_box_append (self->recent_list, new_row (paths[i]));
  gtk_widget_set_visible (self->recent_group, paths[0] != NULL);
  GTK_WIDGET_CLASS (cprof_start_page_parent_class)->map (widget);
}

static void
cprof_start_page_class_init (CprofStartPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->map = cprof_start_page_map;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CPROF_RESOURCE_PATH "/app/start-page.ui");
  gtk_widget_class_bind_template_child (widget_class, CprofStartPage, recent_group);
  gtk_widget_class_bind_template_child (widget_class, CprofStartPage, recent_list);
}

static void
cprof_start_page_init (CprofStartPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
