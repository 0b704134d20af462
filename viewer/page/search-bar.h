/* The bar that sets a document's search, and says what share of the trace it matches. */
#pragma once

#include "document/document.h"

#include <adwaita.h>

#define CPROF_TYPE_SEARCH_BAR (cprof_search_bar_get_type ())
G_DECLARE_FINAL_TYPE (CprofSearchBar, cprof_search_bar, CPROF, SEARCH_BAR, AdwBin)

GtkWidget *cprof_search_bar_new (CprofDocument *document);
/* It says whether the bar is open. Closing it ends the search. */
GtkRevealer *cprof_search_bar_get_revealer (CprofSearchBar *self);
/* Opens the bar and takes the focus, with @text in it unless that is NULL. */
void cprof_search_bar_open (CprofSearchBar *self, const char *text);
const char *cprof_search_bar_get_result (CprofSearchBar *self);
