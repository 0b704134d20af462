/* Keeps the collector's memory level in keep-latest mode. Whoever holds the id of a stack, of a
 * site from cprof_look_site() or of an ended thread between two turns must mark it here. */
#pragma once

#include "sampling/wait-poller.h"

/* Forgets the definitions that are out of use, if enough are new. Call it between turns. @poller
 * may be NULL. */
void cprof_sweep_if_due (CprofCollector *collector, CprofWaitPoller *poller);

void cprof_sweep_mark_look (CprofDictionary *dictionary, const CprofLook *look);

/* Each holder's part, in its own file. They also drop what they keep about ended threads. */
void cprof_waits_mark (CprofSeenThread *task, CprofDictionary *dictionary);
void cprof_wait_poller_mark (CprofWaitPoller *self, CprofDictionary *dictionary);
void cprof_heap_source_mark (CprofHeapSource *self, CprofDictionary *dictionary);
/* @living holds the ids of the threads that have not ended. */
void cprof_lock_notes_mark (CprofLockNotes *notes, CprofMap *living, CprofDictionary *dictionary);
/* After the sweep. */
void cprof_wakes_purge (CprofWakes *wakes, CprofDictionary *dictionary);
