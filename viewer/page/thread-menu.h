/* The button whose list chooses a document's threads. */
#pragma once

#include "document/document.h"

#include <gtk/gtk.h>

GtkWidget *cprof_thread_menu_new (CprofDocument *document);
