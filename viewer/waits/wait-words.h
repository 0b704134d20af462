/* Says why a thread waited. Each function returns a new string. */
#pragma once

#include "analysis/dependencies.h"

/* "In pthread_mutex_lock at game.c:90, for score_lock, held by worker 2 in send_score", or NULL if
 * nothing is known of the wait that @bar shows. */
char *cprof_word_wait (const CprofDependencies *dependencies, const CprofBar *bar);
/* "worker 2 in send_score", or only the thread if @stack is CPROF_NONE. */
char *cprof_word_thread_in (CprofCatalog *catalog, uint32_t thread, uint32_t stack);
/* "fdatasync on test.db". @call and @object may be NULL. */
char *cprof_word_call (const char *call, const char *object);
