/* The source pane: the file and line of what is selected, or why they cannot be shown. */
#include "source/source-pane.h"

#include "app/application.h"
#include "app/preferences.h"
#include "app/recent.h"
#include "chart/shares.h"
#include "common/dialogs.h"
#include "common/install.h"
#include "common/wording.h"
#include "source/assembly-view.h"
#include "source/editor.h"
#include "source/source-text.h"
#include "util/text.h"

#include <glib/gi18n.h>

#define MAX_PATHS_LISTED 12

struct _CprofSourcePane
{
  AdwBin parent;
  CprofDocument *document;
  GSettings *settings;

  /* What to show. */
  CprofSummary *other_summary; /* NULL while it is a site of the document */
  char *other_path;
  uint32_t site;
  uint32_t other_event;

  CprofSourceFile *file;
  GCancellable *loading; /* NULL once the file is that of the site */
  gboolean opens_editor_when_loaded;

  GtkWidget *header;
  GtkLabel *place_label;
  GtkLabel *share_label;
  GtkWidget *stale_strip;
  GtkLabel *stale_label;
  GtkStack *stack;
  CprofSourceText *text;
  CprofAssemblyView *assembly;
  GtkWidget *editor_button;
  GtkLabel *empty_title;
  GtkLabel *empty_text;
  GtkLabel *tried_label;
  GtkWidget *locate_button;
};

G_DEFINE_FINAL_TYPE (CprofSourcePane, cprof_source_pane, ADW_TYPE_BIN)

static CprofCatalog *
get_catalog (CprofSourcePane *self)
{
  return self->other_summary != NULL ? self->other_summary->catalog
                                     : cprof_document_get_catalog (self->document);
}

static const CprofSite *
get_site (CprofSourcePane *self)
{
  return self->site != CPROF_NONE ? cprof_catalog_site (get_catalog (self), self->site) : NULL;
}

static gboolean
has_text (CprofSourcePane *self)
{
  return self->file != NULL && self->file->text != NULL;
}

static void
show_empty (CprofSourcePane *self, const char *title, const char *text, const char *tried)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_autofree char *name =
      self->site != CPROF_NONE ? cprof_word_site (get_catalog (self), self->site) : NULL;

  gtk_label_set_text (self->empty_title, title);
  gtk_label_set_text (self->empty_text, valid);
  gtk_label_set_text (self->tried_label, tried != NULL ? tried : "");
  gtk_widget_set_visible (GTK_WIDGET (self->tried_label), tried != NULL);
  gtk_widget_set_visible (self->locate_button, tried != NULL);
  /* A function with no source still has instructions. */
  gtk_widget_set_visible (self->header, name != NULL);
  gtk_widget_set_visible (self->editor_button, FALSE);
  gtk_label_set_text (self->place_label, name != NULL ? name : "");
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->place_label), NULL);
  gtk_label_set_text (self->share_label, "");
  gtk_widget_set_visible (self->stale_strip, FALSE);
  gtk_stack_set_visible_child_name (self->stack, "empty");
}

static void
show_missing (CprofSourcePane *self)
{
  g_autofree char *base = g_path_get_basename (get_site (self)->file);
  g_autofree char *name = cprof_text_printable (base);
  g_autofree char *title = g_strdup_printf (_ ("“%s” Was Not Found"), name);
  g_autoptr (GString) tried = g_string_new (NULL);

  for (guint i = 0; i < MIN (self->file->tried->len, MAX_PATHS_LISTED); i++)
    {
      g_autofree char *path = cprof_path_for_display (self->file->tried->pdata[i]);

      g_string_append_printf (tried, "%s%s", i > 0 ? "\n" : "", path);
    }
  show_empty (self, title, _ ("Locate one file, and the rest of its tree is found too. Tried:"),
              tried->str);
}

static void
show_no_place (CprofSourcePane *self, const CprofSite *site)
{
  g_autofree char *base = site->module != NULL ? g_path_get_basename (site->module) : NULL;
  g_autofree char *module = base != NULL ? cprof_text_printable (base) : NULL;
  g_autofree char *text = NULL;

  if (module != NULL && (site->flags & CPROF_SITE_KERNEL) == 0)
    text = g_strdup_printf (_ ("“%s” has no debug information here. Build it with -g, or install "
                               "its debug symbols, and record again."),
                            module);
  show_empty (self, _ ("No Source Line"),
              text != NULL ? text : _ ("The trace does not say where this is."), NULL);
}

static void
update_shares (CprofSourcePane *self)
{
  gboolean is_other = self->other_summary != NULL;
  CprofSummary *summary =
      is_other ? self->other_summary : cprof_document_get_summary (self->document);
  uint32_t event = is_other ? self->other_event : cprof_document_get_event (self->document);
  const CprofLineShare *share = NULL;
  g_autoptr (GArray) shares = NULL;
  g_autofree char *sentence = NULL;
  g_autofree char *text = NULL;

  if (!has_text (self) || self->loading != NULL)
    return;
  if (summary != NULL && event != CPROF_NONE)
    {
      shares = cprof_source_file_shares (
          self->file, summary, event,
          cprof_unsampled_weight (summary->catalog, event,
                                  is_other || cprof_document_shows_all (self->document)));
      share = cprof_line_shares_find (shares, get_site (self)->line);
    }
  if (share != NULL)
    {
      g_autofree char *source = cprof_word_source (summary->catalog, event);

      sentence = cprof_source_gutter_describe (share);
      text = g_strdup_printf ("%s: %s", source, sentence);
    }
  cprof_source_text_set_shares (self->text, shares);
  gtk_label_set_text (self->share_label, text != NULL ? text : "");
}

static void
show_text (CprofSourcePane *self)
{
  unsigned line = get_site (self)->line;
  g_autofree char *path = cprof_path_for_display (self->file->path);
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *place = line > 0 ? g_strdup_printf ("%s:%u", name, line) : g_strdup (name);
  gboolean has_line = cprof_source_text_mark_line (self->text, line);
  /* Translators: %s is a file's name and line. The text shown is the one that the trace holds. */
  g_autofree char *stored = g_strdup_printf (_ ("%s (stored in the trace)"), place);
  const char *doubt = self->file->is_stored
                          ? _ ("This may not be the text that was built. Lines may have moved.")
                          : _ ("This file changed after the recording. Lines may have moved.");

  gtk_label_set_text (self->place_label, self->file->is_stored ? stored : place);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->place_label), path);
  gtk_label_set_text (
      self->stale_label,
      has_line ? doubt : _ ("This file has no such line. It is not the one that was built."));
  gtk_widget_set_visible (self->stale_strip,
                          !has_line || cprof_source_file_is_newer (self->file, get_catalog (self)));
  gtk_widget_set_visible (self->header, TRUE);
  gtk_widget_set_visible (self->editor_button, self->file->disk_path != NULL);
  gtk_stack_set_visible_child_name (self->stack, "text");
  update_shares (self);
}

static void
on_source_line_picked (CprofSourcePane *self, guint line)
{
  if (!gtk_widget_get_visible (GTK_WIDGET (self->assembly)))
    return;
  cprof_source_text_highlight (self->text, &line, 1);
  cprof_assembly_view_mark_line (self->assembly, line);
}

static void
on_instruction_picked (CprofSourcePane *self, guint line)
{
  if (has_text (self))
    cprof_source_text_mark_line (self->text, line);
}

static void
on_editor_advice (CprofSourcePane *self)
{
  cprof_preferences_show (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))), "general");
}

static void
open_editor_at (CprofSourcePane *self, unsigned line)
{
  g_autofree char *command = g_settings_get_string (self->settings, "editor-command");
  g_autoptr (GError) error = NULL;
  AdwMessageDialog *dialog;

  if (self->file == NULL || self->file->disk_path == NULL)
    {
      cprof_toast (GTK_WIDGET (self), "%s", _ ("There is no source file to open"));
      return;
    }
  if (cprof_editor_open (g_strstrip (command), self->file->disk_path, line, &error))
    return;
  dialog = cprof_message (GTK_WIDGET (self), _ ("Could Not Start the Editor"), error->message);
  adw_message_dialog_add_response (dialog, "preferences", _ ("_Preferences"));
  g_signal_connect_object (dialog, "response::preferences", G_CALLBACK (on_editor_advice), self,
                           G_CONNECT_SWAPPED);
}

void
cprof_source_pane_open_in_editor (CprofSourcePane *self)
{
  self->opens_editor_when_loaded = self->loading != NULL;
  if (self->loading == NULL)
    open_editor_at (self, self->file != NULL ? get_site (self)->line : 0);
}

static void
on_open_at_cursor (GtkWidget *widget, const char *action, GVariant *parameter)
{
  CprofSourcePane *self = CPROF_SOURCE_PANE (widget);

  if (has_text (self))
    open_editor_at (self, cprof_source_text_get_cursor_line (self->text));
}

typedef struct
{
  CprofSourceLocator *locator;
  const char *recorded; /* in the locator's catalog */
} Load;

static void
free_load (gpointer data)
{
  cprof_source_locator_unref (((Load *) data)->locator);
  g_free (data);
}

static void
find_file (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  const Load *load = data;

  g_task_return_pointer (task, cprof_source_file_find (load->locator, load->recorded),
                         (GDestroyNotify) cprof_source_file_free);
}

static void
on_found (GObject *source, GAsyncResult *result, gpointer data)
{
  CprofSourceFile *file = g_task_propagate_pointer (G_TASK (result), NULL);
  CprofSourcePane *self = data;

  if (file == NULL) /* cancelled: the pane may be gone */
    return;
  if (file->text != NULL
      && (!has_text (self) || g_strcmp0 (file->path, self->file->path) != 0
          || !g_str_equal (file->text, self->file->text)))
    cprof_source_text_set (self->text, file->path, file->text);
  g_clear_pointer (&self->file, cprof_source_file_free);
  self->file = file;
  g_clear_object (&self->loading);

  if (self->file->path == NULL)
    show_missing (self);
  else if (self->file->text == NULL)
    show_empty (self, _ ("Cannot Show the Source"), self->file->problem, NULL);
  else
    show_text (self);
  if (self->opens_editor_when_loaded)
    cprof_source_pane_open_in_editor (self);
}

/* The file is looked at afresh for each selection: the user is likely to be editing it. */
static void
refresh (CprofSourcePane *self)
{
  const CprofSite *site = get_site (self);
  g_autoptr (GVariant) rules = g_settings_get_value (self->settings, "source-rules");
  const char *trace_path =
      self->other_summary != NULL ? self->other_path : cprof_document_get_path (self->document);
  g_autoptr (GTask) task = NULL;
  Load *load;

  g_cancellable_cancel (self->loading);
  g_clear_object (&self->loading);
  self->opens_editor_when_loaded = FALSE;
  if (site == NULL || site->file == NULL)
    {
      g_clear_pointer (&self->file, cprof_source_file_free);
      if (site == NULL)
        show_empty (self, _ ("Source"), _ ("Click a bar or a row to see its line of code."), NULL);
      else
        show_no_place (self, site);
      return;
    }

  load = g_new (Load, 1);
  load->locator = cprof_source_locator_new (get_catalog (self), trace_path, rules);
  load->recorded = site->file;
  self->loading = g_cancellable_new ();
  task = g_task_new (NULL, self->loading, on_found, self);
  g_task_set_task_data (task, load, free_load);
  g_task_run_in_thread (task, find_file);
}

static void
forget_other (CprofSourcePane *self)
{
  g_clear_pointer (&self->other_summary, cprof_summary_unref);
  g_clear_pointer (&self->other_path, g_free);
}

static void
on_selection_changed (CprofSourcePane *self)
{
  const CprofSelection *selection = cprof_document_get_selection (self->document);

  forget_other (self);
  self->site = selection->kind != CPROF_SELECTION_NONE ? selection->site : CPROF_NONE;
  cprof_assembly_view_mark_line (self->assembly,
                                 self->site != CPROF_NONE ? get_site (self)->line : 0);
  refresh (self);
}

void
cprof_source_pane_show_other (CprofSourcePane *self, CprofSummary *summary, const char *trace_path,
                              uint32_t site, uint32_t event)
{
  cprof_document_select_site (self->document, CPROF_NONE, CPROF_NONE);
  forget_other (self);
  self->other_summary = cprof_summary_ref (summary);
  self->other_path = g_strdup (trace_path);
  self->other_event = event;
  self->site = site;
  refresh (self);
  /* The page opens the pane only for the document's own selections. */
  gtk_widget_set_visible (gtk_widget_get_parent (GTK_WIDGET (self)), TRUE);
}

static void
remember_located (GtkWidget *widget, const char *const *paths, GtkFileChooser *chooser)
{
  CprofPathRule rule =
      cprof_path_rule_infer (g_object_get_data (G_OBJECT (chooser), "cprof-recorded"), paths[0]);

  cprof_recent_set_rule (CPROF_SOURCE_PANE (widget)->settings, rule.from, rule.to);
  cprof_path_rule_clear (&rule);
}

static void
on_locate (GtkWidget *widget, const char *action, GVariant *parameter)
{
  const CprofSite *site = get_site (CPROF_SOURCE_PANE (widget));
  g_autofree char *name = NULL;
  g_autofree char *title = NULL;
  GtkFileChooser *chooser;

  if (site == NULL || site->file == NULL)
    return;
  name = g_path_get_basename (site->file);
  title = g_strdup_printf (_ ("Locate “%s”"), name);
  chooser = cprof_chooser_new (widget, GTK_FILE_CHOOSER_ACTION_OPEN, title, _ ("_Select"));
  g_object_set_data_full (G_OBJECT (chooser), "cprof-recorded", g_strdup (site->file), g_free);
  cprof_chooser_start_near (chooser, NULL);
  cprof_chooser_run (chooser, remember_located);
}

const char *
cprof_source_pane_get_path (CprofSourcePane *self)
{
  return has_text (self) && self->loading == NULL ? self->file->path : NULL;
}

unsigned
cprof_source_pane_get_line (CprofSourcePane *self)
{
  return cprof_source_pane_get_path (self) != NULL ? cprof_source_text_get_visible_mark (self->text)
                                                   : 0;
}

static void
cprof_source_pane_dispose (GObject *object)
{
  CprofSourcePane *self = CPROF_SOURCE_PANE (object);
  g_autoptr (GObject) text = self->text != NULL ? g_object_ref (G_OBJECT (self->text)) : NULL;

  g_cancellable_cancel (self->loading);
  g_clear_object (&self->loading);
  g_signal_handlers_disconnect_by_data (self->settings, self);
  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (self->document, self);
  g_clear_object (&self->document);
  g_clear_pointer (&self->file, cprof_source_file_free);
  forget_other (self);
  G_OBJECT_CLASS (cprof_source_pane_parent_class)->dispose (object);
  /* A GtkSourceView and its gutter hold each other, so it would never be freed. */
  if (text != NULL)
    g_object_run_dispose (text);
}

static void
cprof_source_pane_class_init (CprofSourcePaneClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = cprof_source_pane_dispose;
  gtk_widget_class_install_action (widget_class, "source.open-in-editor", NULL, on_open_at_cursor);
  gtk_widget_class_install_action (widget_class, "source.locate", NULL, on_locate);

  g_type_ensure (CPROF_TYPE_SOURCE_TEXT);
  g_type_ensure (CPROF_TYPE_ASSEMBLY_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CPROF_RESOURCE_PATH "/source/source-pane.ui");
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, header);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, place_label);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, share_label);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, stale_strip);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, stale_label);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, stack);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, text);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, empty_title);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, empty_text);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, tried_label);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, locate_button);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, editor_button);
  gtk_widget_class_bind_template_child (widget_class, CprofSourcePane, assembly);
  gtk_widget_class_bind_template_callback (widget_class, on_source_line_picked);
  gtk_widget_class_bind_template_callback (widget_class, on_instruction_picked);
}

static void
cprof_source_pane_init (CprofSourcePane *self)
{
  self->settings = cprof_application_get_settings (CPROF_APP);
  gtk_widget_init_template (GTK_WIDGET (self));
}

CprofSourcePane *
cprof_source_pane_new (CprofDocument *document)
{
  CprofSourcePane *self = g_object_new (CPROF_TYPE_SOURCE_PANE, NULL);

  self->document = g_object_ref (document);
  cprof_assembly_view_follow (self->assembly, document);
  g_signal_connect_swapped (document, "selection-changed", G_CALLBACK (on_selection_changed), self);
  g_signal_connect_swapped (document, "summary-changed", G_CALLBACK (update_shares), self);
  g_signal_connect_swapped (document, "event-changed", G_CALLBACK (update_shares), self);
  g_signal_connect_swapped (self->settings, "changed::source-rules", G_CALLBACK (refresh), self);
  on_selection_changed (self);
  return self;
}
