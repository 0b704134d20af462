/* Keeps users' text as text in markup. */
#pragma once

#include "util/output.h"

/* Writes @text for an element's content or a quoted attribute, in XML or HTML. Control characters
 * are made visible, but for newlines if @keeps_newlines. */
void cprof_write_markup (CprofOutput *output, const char *text, gboolean keeps_newlines);

/* Writes @markup, with each "%s" replaced by the next argument as one line of text. */
void cprof_write_template (CprofOutput *output, const char *markup, ...) G_GNUC_PRINTF (2, 3);
