/* Runs the real application in the test's process, on an X server of its own, where xdotool clicks
 * and types as a user would. GTK's warnings are fatal.
 *
 * A target names something on the screen:
 *   text:TEXT     a label with exactly that text, in the frontmost window that has one
 *   widget:NAME   a widget with that gtk_widget_set_name()
 * and anything that cprof_page_locate() knows, in the selected tab. Functions wait for theirs. */
#pragma once

#include "app/window.h"
#include "support/support.h"

/* Use these in place of cprof_test_init(), g_test_add_func() and g_test_run(). Each test starts
 * with an empty window, the default settings and an empty scratch folder. */
void cprof_ui_init (int *argc, char ***argv);
void cprof_ui_add (const char *path, void (*test) (void));
int cprof_ui_run (void);

/* harness-leaks.c. A test fails if an object of ours outlives its window, or if it leaks memory. */
void cprof_ui_watch_leaks (void);
void cprof_ui_assert_no_leaks (void);
void cprof_ui_add_leak_tests (void);
/* As g_main_context_iteration(), without taking the blame for what GTK allocates there. */
void cprof_ui_iterate (gboolean may_block);

CprofWindow *cprof_ui_window (void);
GSettings *cprof_ui_settings (void);
/* These three are of the selected tab, and NULL with none. */
CprofTab *cprof_ui_tab (void);
CprofDocument *cprof_ui_document (void);
CprofPage *cprof_ui_page (void);

/* Runs the application until @condition holds. After CPROF_UI_PATIENCE seconds it fails the test,
 * saving the screen as failure.png in the build folder's tests/viewer. */
#define cprof_ui_wait(condition)                                                                   \
  for (int64_t since_us = g_get_monotonic_time (); !(condition);)                                  \
  cprof_ui_step (since_us, G_STRLOC ": " #condition)
void cprof_ui_step (int64_t since_us, const char *awaited);
/* Waits until all input has been handled, no worker is busy, the source is not about to open, and
 * the screen is up to date. */
void cprof_ui_settle (void);

/* Whether the selected tab has read all that there is of its trace. */
gboolean cprof_ui_is_loaded (void);
/* Opens a trace as the command line does, and waits until it is loaded and drawn. */
void cprof_ui_open (const char *path);

/* Whether a visible label or text view has @part in it. */
gboolean cprof_ui_sees (const char *part);
/* For text: and widget: targets. Returns NULL at once if there is none. */
GtkWidget *cprof_ui_find (const char *target);

/* Runs xdotool with these arguments while the application goes on. */
void cprof_ui_xdotoolv (const char *const *arguments);
#define cprof_ui_xdotool(...) cprof_ui_xdotoolv ((const char *const[]){ __VA_ARGS__, NULL })
/* Moves the pointer to the middle of @target. */
void cprof_ui_point (const char *target);
void cprof_ui_click (const char *target);
void cprof_ui_double_click (const char *target);
void cprof_ui_right_click (const char *target);
/* Drags with the first button from one target to another. */
void cprof_ui_drag (const char *from, const char *to);
/* These go to the frontmost window. @keys is as for xdotool, such as "ctrl+shift+s". */
void cprof_ui_key (const char *keys);
void cprof_ui_type (const char *text);

/* Waits for a file chooser, and answers it with @path. */
void cprof_ui_choose_file (const char *path);
/* Drags files from a window of another process, as from a file manager, and drops them. */
void cprof_ui_drop (const char *const *paths, const char *target);

/* Saves the frontmost window as a PNG file, or the whole screen, menus included. */
void cprof_ui_save_window (const char *path);
void cprof_ui_save_screen (const char *path);
