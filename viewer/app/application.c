/* The application: its command line, its settings, its colours and its windows. */
#include "app/application.h"

#include "analysis/palette-file.h"
#include "app/preferences.h"
#include "app/window.h"
#include "common/dialogs.h"
#include "common/install.h"
#include "document/arguments.h"
#include "symbols/debug-file.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <gtksourceview/gtksource.h>
#include <unistd.h>

#define EXIT_USAGE 2
/* Longer than a toast stays, so that they do not queue up. */
#define DOWNLOAD_NOTICE_S 6

struct _CprofApplication
{
  AdwApplication parent;
  GSettings *settings;
  CprofPalette *palette;
  GError *palette_error; /* why the user's file could not be read */
  gboolean has_told_palette_error;

  /* From the command line, until the first window takes them. */
  gboolean has_parsed_options;
  char **paths;
  const CprofFilter *filter;
};

G_DEFINE_FINAL_TYPE (CprofApplication, cprof_application, ADW_TYPE_APPLICATION)

static guint palette_signal;

static const struct
{
  const char *action;
  const char *keys[3];
} accelerators[] = {
  { "app.quit", { "<Control>q" } },
  { "app.preferences", { "<Control>comma" } },
  { "win.open", { "<Control>o" } },
  { "win.close-tab", { "<Control>w" } },
  { "win.record", { "<Control>n" } },
  { "win.record-again", { "<Control>r" } },
  { "win.save-as", { "<Control><Shift>s", "<Control>s" } },
  { "win.save-png", { "<Control><Shift>p" } },
  { "win.export::perfetto", { "<Control>e" } },
  { "win.open-in-perfetto", { "<Control><Shift>e" } },
  { "win.compare", { "<Control>d" } },
  { "win.open-in-editor", { "<Control>j" } },
};

GSettings *
cprof_application_get_settings (CprofApplication *self)
{
  return self->settings;
}

CprofPalette *
cprof_application_get_palette (CprofApplication *self)
{
  return self->palette;
}

/* A colours file that could not be parsed still holds the user's rules, so it is renamed instead of
 * overwritten. */
static void
set_unreadable_palette_aside (void)
{
  g_autofree char *path = g_build_filename (g_get_user_config_dir (), "cprof", "colors.json", NULL);
  g_autofree char *backup = g_strconcat (path, ".old", NULL);

  g_rename (path, backup);
}

void
cprof_application_set_palette (CprofApplication *self, CprofPalette *palette)
{
  GList *windows = gtk_application_get_windows (GTK_APPLICATION (self));
  g_autoptr (GError) error = NULL;

  if (palette == self->palette)
    return;
  cprof_palette_unref (self->palette);
  self->palette = cprof_palette_ref (palette);
  g_simple_action_set_state (
      G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), "color-by")),
      g_variant_new_string (cprof_color_mode_names[cprof_palette_mode (palette)]));

  if (self->palette_error != NULL)
    set_unreadable_palette_aside ();
  g_clear_error (&self->palette_error);
  if (!cprof_palette_save (palette, NULL, &error) && windows != NULL)
    cprof_toast (windows->data, _ ("Could not save the colours. %s"), error->message);
  g_signal_emit (self, palette_signal, 0);
}

void
cprof_application_set_color_mode (CprofApplication *self, CprofColorMode mode)
{
  size_t n_rules;
  const CprofColorRule *rules = cprof_palette_rules (self->palette, &n_rules);

  if (mode != cprof_palette_mode (self->palette))
    {
      g_autoptr (CprofPalette) palette = cprof_palette_new (mode, rules, n_rules);

      cprof_application_set_palette (self, palette);
    }
}

static CprofWindow *
present_window (CprofApplication *self)
{
  GtkWindow *window = gtk_application_get_active_window (GTK_APPLICATION (self));

  if (window == NULL)
    window = GTK_WINDOW (cprof_window_new (self));
  gtk_window_present (window);
  if (self->palette_error != NULL && !self->has_told_palette_error)
    cprof_toast (GTK_WIDGET (window), "%s", self->palette_error->message);
  self->has_told_palette_error = TRUE;
  return CPROF_WINDOW (window);
}

static void
on_quit (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  g_autoptr (GList) windows = g_list_copy (gtk_application_get_windows (data));

  for (GList *link = windows; link != NULL; link = link->next)
    gtk_window_close (link->data);
}

static void
on_about (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  adw_show_about_window (gtk_application_get_active_window (data), "application-name",
                         _ ("cprof Viewer"), "application-icon", CPROF_APP_ID, "version",
                         CPROF_PACKAGE_VERSION, "license-type", GTK_LICENSE_MIT_X11, "comments",
                         _ ("Find the slow frame and the hot line of a program"),
                         /* Translators: say here who or what made the translation. */
                         "translator-credits", _ ("translator-credits"), NULL);
}

static void
on_preferences (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  cprof_preferences_show (gtk_application_get_active_window (data), "general");
}

static void
on_color_by (GSimpleAction *action, GVariant *name, gpointer data)
{
  for (int mode = 0; mode < CPROF_N_COLOR_MODES; mode++)
    if (g_str_equal (g_variant_get_string (name, NULL), cprof_color_mode_names[mode]))
      cprof_application_set_color_mode (data, mode);
}

static void
apply_style (CprofApplication *self)
{
  static const AdwColorScheme schemes[] = { ADW_COLOR_SCHEME_DEFAULT, ADW_COLOR_SCHEME_FORCE_LIGHT,
                                            ADW_COLOR_SCHEME_FORCE_DARK };

  adw_style_manager_set_color_scheme (adw_style_manager_get_default (),
                                      schemes[g_settings_get_enum (self->settings, "style")]);
}

static gboolean
announce_download (gpointer unused)
{
  GApplication *application = g_application_get_default ();
  GtkWindow *window = application != NULL
                          ? gtk_application_get_active_window (GTK_APPLICATION (application))
                          : NULL;

  if (window != NULL)
    cprof_toast (GTK_WIDGET (window), "%s",
                 _ ("Downloading debug information from the servers in DEBUGINFOD_URLS…"));
  return G_SOURCE_REMOVE;
}

/* Runs in the thread that loads a trace. */
static void
on_download (uint64_t n_bytes_done, uint64_t n_bytes)
{
  g_idle_add (announce_download, NULL);
}

static void
cprof_application_startup (GApplication *application)
{
  static const GActionEntry actions[] = {
    { "quit", on_quit },
    { "about", on_about },
    { "preferences", on_preferences },
    { "color-by", NULL, "s", "'name'", on_color_by },
  };
  CprofApplication *self = CPROF_APPLICATION (application);

  G_APPLICATION_CLASS (cprof_application_parent_class)->startup (application);
  gtk_source_init ();
  cprof_watch_downloads (on_download, DOWNLOAD_NOTICE_S);
  g_set_application_name (_ ("cprof Viewer"));
  gtk_window_set_default_icon_name (CPROF_APP_ID);

  g_action_map_add_action_entries (G_ACTION_MAP (self), actions, G_N_ELEMENTS (actions), self);
  for (size_t i = 0; i < G_N_ELEMENTS (accelerators); i++)
    gtk_application_set_accels_for_action (GTK_APPLICATION (self), accelerators[i].action,
                                           accelerators[i].keys);
  g_signal_connect_object (self->settings, "changed::style", G_CALLBACK (apply_style), self,
                           G_CONNECT_SWAPPED);
  apply_style (self);

  self->palette = cprof_palette_load (NULL, &self->palette_error);
  if (self->palette == NULL)
    self->palette = cprof_palette_new (CPROF_COLOR_BY_NAME, NULL, 0);
  g_action_group_change_action_state (
      G_ACTION_GROUP (self), "color-by",
      g_variant_new_string (cprof_color_mode_names[cprof_palette_mode (self->palette)]));
}

static void
cprof_application_activate (GApplication *application)
{
  CprofApplication *self = CPROF_APPLICATION (application);
  CprofWindow *window = present_window (self);
  g_auto (GStrv) paths = g_steal_pointer (&self->paths);

  for (char **path = paths; path != NULL && *path != NULL; path++)
    cprof_window_open (window, *path, self->filter);
}

static void
cprof_application_open (GApplication *application, GFile **files, int n_files, const char *hint)
{
  CprofWindow *window = present_window (CPROF_APPLICATION (application));

  for (int i = 0; i < n_files; i++)
    cprof_window_open_file (window, files[i]);
}

static int
refuse (int status, const char *message)
{
  g_printerr ("cprof-viewer: %s\n", message);
  return status;
}

/* Hands plain files to the viewer that is running, if there is one. */
static int
open_in_primary (CprofApplication *self)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GError) error = NULL;

  if (!g_application_register (G_APPLICATION (self), NULL, &error))
    return refuse (EXIT_FAILURE, error->message);
  if (!g_application_get_is_remote (G_APPLICATION (self)) || self->paths == NULL)
    return -1;
  for (char **path = self->paths; *path != NULL; path++)
    g_ptr_array_add (files, g_file_new_for_path (*path));
  g_application_open (G_APPLICATION (self), (GFile **) files->pdata, files->len, "");
  return -1;
}

/* Returns the number of times that standard input is named. */
static unsigned
take_paths (CprofApplication *self, const char *const *arguments)
{
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();
  unsigned n_pipes = 0;

  for (; *arguments != NULL; arguments++)
    {
      g_autofree char *from_uri = g_filename_from_uri (*arguments, NULL, NULL);

      n_pipes += g_str_equal (*arguments, "-");
      if (!g_str_equal (*arguments, "--"))
        g_strv_builder_add (paths, from_uri != NULL ? from_uri : *arguments);
    }
  self->paths = g_strv_builder_end (paths);
  return n_pipes;
}

/* Another process could not read this one's pipes, such as the /dev/fd/63 of a shell's <(…). */
static gboolean
has_private_input (CprofApplication *self)
{
  for (char **path = self->paths; path != NULL && *path != NULL; path++)
    if (g_str_equal (*path, "-") || g_str_has_prefix (*path, "/dev/")
        || g_str_has_prefix (*path, "/proc/"))
      return TRUE;
  return FALSE;
}

static int
cprof_application_handle_local_options (GApplication *application, GVariantDict *options)
{
  CprofApplication *self = CPROF_APPLICATION (application);
  g_autofree const char **arguments = NULL;
  g_autofree const char **threads = NULL;
  g_autoptr (GError) error = NULL;
  g_auto (CprofStackOptions) stacks = { 0 };
  const char *from = NULL;
  const char *to = NULL;
  unsigned n_pipes = 0;

  self->has_parsed_options = TRUE;
  if (g_variant_dict_contains (options, "version"))
    {
      g_print ("cprof-viewer %s\n", CPROF_PACKAGE_VERSION);
      return EXIT_SUCCESS;
    }
  g_variant_dict_lookup (options, "from", "&s", &from);
  g_variant_dict_lookup (options, "to", "&s", &to);
  g_variant_dict_lookup (options, "thread", "^a&s", &threads);
  g_variant_dict_lookup (options, "in", "s", &stacks.in_section);
  g_variant_dict_lookup (options, "focus", "s", &stacks.focus);
  g_variant_dict_lookup (options, "own-code", "b", &stacks.own_code);
  g_variant_dict_lookup (options, "own", "^as", &stacks.own);
  g_variant_dict_lookup (options, "hide", "^as", &stacks.hide);
  g_variant_dict_lookup (options, "fold-recursion", "b", &stacks.fold_recursion);
  g_variant_dict_lookup (options, "full-names", "b", &stacks.full_names);
  if (!cprof_arguments_parse_filter (from, to, threads, &stacks, &self->filter, &error))
    return refuse (EXIT_USAGE, error->message);
  if (g_variant_dict_lookup (options, G_OPTION_REMAINING, "^a&ay", &arguments))
    n_pipes = take_paths (self, arguments);
  if (cprof_filter_selects (self->filter) && self->paths == NULL)
    return refuse (EXIT_USAGE, _ ("--from, --to and --thread need a file."));
  if (self->filter != NULL && self->paths == NULL)
    return refuse (EXIT_USAGE, _ ("The options that shape stacks need a file."));
  if (n_pipes > 1)
    return refuse (EXIT_USAGE, _ ("Standard input can be read only once."));
  if (n_pipes > 0 && isatty (STDIN_FILENO))
    return refuse (EXIT_USAGE, _ ("Standard input is a terminal. Pipe a trace into it."));
  if (!gtk_init_check ())
    return refuse (EXIT_FAILURE,
                   _ ("Cannot open a display. “cprof report” and “cprof export” need none."));

  if (self->filter != NULL || has_private_input (self))
    g_application_set_flags (application,
                             g_application_get_flags (application) | G_APPLICATION_NON_UNIQUE);
  return open_in_primary (self);
}

/* GApplication exits with 1 on wrong usage, as for any failure. */
static gboolean
cprof_application_local_command_line (GApplication *application, char ***arguments, int *status)
{
  gboolean is_handled = G_APPLICATION_CLASS (cprof_application_parent_class)
                            ->local_command_line (application, arguments, status);

  if (*status != EXIT_SUCCESS && !CPROF_APPLICATION (application)->has_parsed_options)
    *status = EXIT_USAGE;
  return is_handled;
}

static void
cprof_application_finalize (GObject *object)
{
  CprofApplication *self = CPROF_APPLICATION (object);

  g_clear_object (&self->settings);
  g_clear_pointer (&self->palette, cprof_palette_unref);
  g_clear_error (&self->palette_error);
  g_strfreev (self->paths);
  G_OBJECT_CLASS (cprof_application_parent_class)->finalize (object);
}

static void
cprof_application_class_init (CprofApplicationClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cprof_application_finalize;
  G_APPLICATION_CLASS (klass)->startup = cprof_application_startup;
  G_APPLICATION_CLASS (klass)->activate = cprof_application_activate;
  G_APPLICATION_CLASS (klass)->open = cprof_application_open;
  G_APPLICATION_CLASS (klass)->handle_local_options = cprof_application_handle_local_options;
  G_APPLICATION_CLASS (klass)->local_command_line = cprof_application_local_command_line;
  palette_signal = g_signal_new ("palette-changed", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0,
                                 NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
cprof_application_init (CprofApplication *self)
{
  static const GOptionEntry options[] = {
    { "from", 0, 0, G_OPTION_ARG_STRING, NULL,
      N_ ("Load only what follows this time, such as 1.5s"), N_ ("TIME") },
    { "to", 0, 0, G_OPTION_ARG_STRING, NULL, N_ ("Load only what comes before this time"),
      N_ ("TIME") },
    { "thread", 0, 0, G_OPTION_ARG_STRING_ARRAY, NULL,
      N_ ("Load only the threads with this id, name or pattern"), N_ ("THREAD") },
    { "in", 0, 0, G_OPTION_ARG_STRING, NULL, N_ ("Load only the samples inside this section"),
      N_ ("SECTION") },
    { "focus", 0, 0, G_OPTION_ARG_STRING, NULL, N_ ("Load only this function and what it calls"),
      N_ ("FUNCTION") },
    { "own-code", 0, 0, G_OPTION_ARG_NONE, NULL, N_ ("Charge library code to its own caller") },
    { "own", 0, 0, G_OPTION_ARG_STRING_ARRAY, NULL, N_ ("Count only this as own code"),
      N_ ("PATTERN") },
    { "hide", 0, 0, G_OPTION_ARG_STRING_ARRAY, NULL, N_ ("Charge these frames to their callers"),
      N_ ("PATTERN") },
    { "fold-recursion", 0, 0, G_OPTION_ARG_NONE, NULL,
      N_ ("Show a recursive function once in a stack") },
    { "full-names", 0, 0, G_OPTION_ARG_NONE, NULL, N_ ("Never shorten the names of functions") },
    { "version", 0, 0, G_OPTION_ARG_NONE, NULL, N_ ("Print the version") },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, NULL, NULL, N_ ("[FILE…]") },
    { NULL },
  };

  g_application_add_main_option_entries (G_APPLICATION (self), options);
  g_application_set_option_context_summary (
      G_APPLICATION (self), _ ("Shows traces as flame charts. The file “-” is standard input."));
}

CprofApplication *
cprof_application_new (GSettings *settings)
{
  CprofApplication *self = g_object_new (CPROF_TYPE_APPLICATION, "application-id", CPROF_APP_ID,
                                         "flags", G_APPLICATION_HANDLES_OPEN, NULL);

  self->settings = g_object_ref (settings);
  return self;
}
