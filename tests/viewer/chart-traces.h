/* Traces for the tests of the charts, made by hand so that every number is known. */
#pragma once

#include "document/document.h"

#define CPROF_MS INT64_C (1000000)

/* Pushes events into a store. Set `thread` to choose whose they are. */
typedef struct
{
  CprofCatalog *catalog;
  struct CprofStore *store;
  CprofSink *sink;
  uint32_t thread;
} CprofMaker;

/* It starts with one process, and one thread called "main". */
void cprof_maker_init (CprofMaker *maker);
void cprof_maker_add_thread (CprofMaker *maker, const char *name);
uint32_t cprof_maker_site (CprofMaker *maker, const char *name, uint32_t line, uint32_t flags);
/* A NULL @name ends the innermost section. */
void cprof_maker_edge (CprofMaker *maker, const char *name, int64_t time_ns);
void cprof_maker_section (CprofMaker *maker, const char *name, int64_t start_ns, int64_t end_ns);
CprofTrace *cprof_maker_finish (CprofMaker *maker);

/* A game of 5,040 ms, in "game.c". In milliseconds:
 *
 *   main    500 frames of 10, each "physics" for 4 and "draw" for 5; in frame 333, from 3,320,
 *           physics takes 44. Snapshots of 1, 2, 50 and 49 MiB, one a second from 0: "start",
 *           "after menu", "after level", "end". The plot "queue", the mark "vsync" at 500, and the
 *           async section "request" from 1,000 to 3,000.
 *   worker  "take lock" from 100 to 1,100, blocked from 200 to 1,000. "crunch" from 2,000 to 3,000,
 *           coloured 0x123456 and annotated "<b>big</b>", with 1,000 samples under "run": 750 in
 *           the inlined "hot" at line 42, then 250 in "malloc". */
CprofTrace *cprof_story_new (void);
/* Saves it in the scratch folder, and returns its path. */
const char *cprof_story_write (void);

/* Runs the main loop until no worker is busy. */
void cprof_finish_jobs (void);
/* Takes @trace, and returns its document once that has a summary. */
CprofDocument *cprof_document_take (CprofTrace *trace);
/* The first site called @name. */
uint32_t cprof_site_called (CprofDocument *document, const char *name);

void cprof_add_document_tests (void);
void cprof_add_scene_tests (void);
void cprof_add_screen_tests (void);
void cprof_add_text_tests (void);
void cprof_add_paint_tests (void);
void cprof_add_wait_tests (void);
