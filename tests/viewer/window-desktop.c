/* Colours, the other windows, and use without a pointer or a screen. */
#include "analysis/palette-file.h"
#include "window-tests.h"

static CprofColorMode
shown_mode (void)
{
  return cprof_palette_mode (cprof_document_get_palette (cprof_ui_document ()));
}

static void
test_color_mode (void)
{
  g_autoptr (CprofPalette) saved = NULL;

  cprof_ui_open (cprof_sample_trace_write ("a.cprof", NULL));
  cprof_ui_open (cprof_sample_trace_write ("b.cprof", NULL));
  cprof_ui_click ("widget:main-menu");
  cprof_ui_click ("text:Colours");
  cprof_ui_click ("text:By Module");
  cprof_ui_wait (shown_mode () == CPROF_COLOR_BY_MODULE);

  /* The page's own menu reaches the other tabs and the file too. */
  gtk_widget_activate_action (GTK_WIDGET (cprof_ui_page ()), "page.color-by", "s", "folder");
  cprof_ui_key ("ctrl+w");
  g_assert_cmpint (shown_mode (), ==, CPROF_COLOR_BY_FOLDER);
  saved = cprof_palette_load (NULL, NULL);
  g_assert_cmpint (cprof_palette_mode (saved), ==, CPROF_COLOR_BY_FOLDER);
}

static void
test_color_rules (void)
{
  g_autoptr (CprofTestRun) export = NULL;
  g_autofree char *color = NULL;

  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  gtk_widget_activate_action (GTK_WIDGET (cprof_ui_window ()), "win.edit-color-rules", NULL);
  cprof_ui_click ("widget:add-color-rule");
  cprof_ui_type ("pars*");
  cprof_ui_key ("Escape");
  cprof_ui_wait (shown_mode () == CPROF_COLOR_BY_RULES);

  color = g_strdup_printf ("#%06x",
                           cprof_palette_color (cprof_document_get_palette (cprof_ui_document ()),
                                                &(CprofSite){ .name = "parse" }, FALSE));
  g_assert_cmpstr (color, ==, "#62a0ea");
  export = cprof_test_cprof ("export", "--format", "svg", "--source", "sections", "-o", "-",
                             "run.cprof");
  cprof_assert_contains (export->out, color);
}

static gboolean
has_text (GtkWidget *widget)
{
  if (GTK_IS_LABEL (widget) && *gtk_label_get_text (GTK_LABEL (widget)) != '\0')
    return TRUE;
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (has_text (child))
      return TRUE;
  return FALSE;
}

/* Counts the buttons that were looked at. The insides of the toolkit's controls are its own. */
static unsigned
assert_buttons_are_named (GtkWidget *widget)
{
  unsigned n_buttons = 0;

  if (!gtk_widget_get_mapped (widget) || GTK_IS_WINDOW_CONTROLS (widget)
      || GTK_IS_SPIN_BUTTON (widget) || ADW_IS_TAB_BAR (widget) || ADW_IS_SPLIT_BUTTON (widget))
    return 0;
  if (GTK_IS_BUTTON (widget) || GTK_IS_MENU_BUTTON (widget))
    {
      if (!has_text (widget)
          && !gtk_test_accessible_has_property (GTK_ACCESSIBLE (widget),
                                                GTK_ACCESSIBLE_PROPERTY_LABEL))
        g_test_fail_printf ("a button with the tooltip \"%s\" has no accessible name",
                            gtk_widget_get_tooltip_text (widget));
      return 1;
    }
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    n_buttons += assert_buttons_are_named (child);
  return n_buttons;
}

static void
test_keyboard_and_names (void)
{
  static const char *const windows[][2] = {
    { "ctrl+question", "Record Again" },
    { "ctrl+comma", "Moved Source Trees" },
    { "ctrl+n", "Working Folder" },
  };

  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  cprof_ui_key ("ctrl+f");
  cprof_ui_type ("render");
  cprof_ui_wait (cprof_document_get_match (cprof_ui_document ()) != NULL);
  cprof_ui_key ("ctrl+g");
  cprof_ui_wait (cprof_shown_line () == 150);
  g_assert_cmpuint (assert_buttons_are_named (GTK_WIDGET (cprof_ui_window ())), >, 5);

  for (size_t i = 0; i < G_N_ELEMENTS (windows); i++)
    {
      cprof_ui_key (windows[i][0]);
      cprof_ui_wait (cprof_ui_sees (windows[i][1]));
      cprof_ui_key ("Escape");
      cprof_ui_wait (!cprof_ui_sees (windows[i][1]));
    }

  cprof_ui_key ("F10");
  cprof_ui_click ("text:About cprof Viewer");
  cprof_ui_wait (cprof_ui_sees (CPROF_PACKAGE_VERSION));
  cprof_ui_key ("Escape");
  cprof_ui_key ("ctrl+q");
  cprof_ui_wait (gtk_application_get_windows (GTK_APPLICATION (CPROF_APP)) == NULL);
}

void
cprof_add_desktop_tests (void)
{
  cprof_ui_add ("/colors/a-mode-reaches-every-tab-and-is-saved", test_color_mode);
  cprof_ui_add ("/colors/rules-reach-exports", test_color_rules);
  cprof_ui_add ("/desktop/works-by-keyboard-with-named-buttons", test_keyboard_and_names);
}
