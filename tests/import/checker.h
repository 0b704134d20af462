/* A sink that aborts when a reader breaks a promise of trace/sink.h, and writes what it gets as
 * text. */
#pragma once

#include "events/sink.h"

typedef struct CprofChecker CprofChecker;

/* With @keeps_text false it only checks. */
CprofChecker *cprof_checker_new (CprofCatalog *catalog, gboolean keeps_text);
CprofSink *cprof_checker_input (CprofChecker *self);
/* Checks what must hold after a whole read, and returns the text; g_free() it.
 *
 * Nested sections read "name@start-end(children)", with "?" after an unfinished end and a note in
 * braces; each thread's are on one line. Every other event has a line of its own. */
char *cprof_checker_finish (CprofChecker *self);
void cprof_checker_free (CprofChecker *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofChecker, cprof_checker_free)
