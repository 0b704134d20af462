/* Toasts, messages and file choosers, as every part of the window needs them. */
#pragma once

#include <adwaita.h>

/* These show a toast in the main window that holds @widget. The first takes @toast, and the second
 * plain text. */
void cprof_show_toast (GtkWidget *widget, AdwToast *toast);
void cprof_toast (GtkWidget *widget, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Shows plain text over the window of @widget, with a Close button. */
AdwMessageDialog *cprof_message (GtkWidget *widget, const char *heading, const char *body);

/* @paths has at least one. */
typedef void (*CprofChosenFunc) (GtkWidget *owner, const char *const *paths,
                                 GtkFileChooser *chooser);

/* Make one, set it up, then run it. */
GtkFileChooser *cprof_chooser_new (GtkWidget *owner, GtkFileChooserAction action, const char *title,
                                   const char *accept_label);
/* Starts in the folder of @path, which may be NULL or "-". */
void cprof_chooser_start_near (GtkFileChooser *chooser, const char *path);
/* Lets it pick several traces. */
void cprof_chooser_offer_traces (GtkFileChooser *chooser);
/* Takes @chooser. Calls @chosen if the user accepts while the owner is still in a window. */
void cprof_chooser_run (GtkFileChooser *chooser, CprofChosenFunc chosen);

void cprof_set_accessible_name (GtkWidget *widget, const char *name);
/* A flat button with an icon for a row of a list, whose tooltip is its accessible name too. */
GtkWidget *cprof_row_button_new (const char *icon_name, const char *name);
