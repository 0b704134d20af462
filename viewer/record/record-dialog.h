/* The Record dialog: a form, then the run with its rounds and its output. Closing it only hides it,
 * and stops the run.
 *
 * Its signal recorded (const char *path) comes with each trace. */
#pragma once

#include "document/document.h"

#include <adwaita.h>

#define CPROF_TYPE_RECORD_DIALOG (cprof_record_dialog_get_type ())
G_DECLARE_FINAL_TYPE (CprofRecordDialog, cprof_record_dialog, CPROF, RECORD_DIALOG, AdwWindow)

CprofRecordDialog *cprof_record_dialog_new (GtkWindow *parent);

/* Shows the form, or the run if one is under way. */
void cprof_record_dialog_ask (CprofRecordDialog *self);
/* Records as it last did. Before its first run it only asks, suggesting the command of @document,
 * which may be NULL: a command that came in a file never runs unseen. */
void cprof_record_dialog_repeat (CprofRecordDialog *self, CprofDocument *document);
