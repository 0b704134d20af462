/* Source text to read, with one line marked and the shares of the samples beside it.
 *
 * Its signal line-picked (guint line) comes when the user moves the cursor to another line.
 * Its menu has the action source.open-in-editor, which an ancestor gives. */
#pragma once

#include "source/source-gutter.h"

#define CPROF_TYPE_SOURCE_TEXT (cprof_source_text_get_type ())
G_DECLARE_FINAL_TYPE (CprofSourceText, cprof_source_text, CPROF, SOURCE_TEXT, GtkSourceView)

/* @path picks the language. */
void cprof_source_text_set (CprofSourceText *self, const char *path, const char *text);
void cprof_source_text_set_shares (CprofSourceText *self, GArray *shares);

/* Lines count from 1. Marks @line, scrolls to it and puts the cursor there. Marks nothing for 0,
 * and returns FALSE too for a line past the end. */
gboolean cprof_source_text_mark_line (CprofSourceText *self, unsigned line);
/* Marks these lines in place of the marked one, and leaves the cursor and the scrolling alone. */
void cprof_source_text_highlight (CprofSourceText *self, const unsigned *lines, size_t n_lines);
/* The line of the cursor, which a right click moves too. */
unsigned cprof_source_text_get_cursor_line (CprofSourceText *self);
/* The marked line, if it is in sight, else 0. */
unsigned cprof_source_text_get_visible_mark (CprofSourceText *self);
