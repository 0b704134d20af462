/* Spells the events of trace-event JSON. An event is opened, gets any further members, then any
 * arguments, and is closed. */
#pragma once

#include "io/export/timeline.h"
#include "util/json.h"

typedef struct
{
  int64_t pid;
  int64_t tid;
} CprofChromeRow;

typedef struct
{
  CprofJson json;
  CprofExportJob *job;
  GArray *sites; /* their texts, quoted */
  gboolean is_in_args;
} CprofChromeEvents;

/* Writes the start of the file. */
void cprof_chrome_events_init (CprofChromeEvents *self, CprofExportJob *job);
void cprof_chrome_events_finish (CprofChromeEvents *self, const char *title);
void cprof_chrome_events_clear (CprofChromeEvents *self);

/* @name must outlive the job. With NULL, the caller adds one. */
void cprof_chrome_events_open (CprofChromeEvents *self, char phase, CprofChromeRow row,
                               const char *name);
/* Takes the name and the category from @site. */
void cprof_chrome_events_open_site (CprofChromeEvents *self, char phase, CprofChromeRow row,
                                    uint32_t site);
/* Times are written from integers, and never pass through a double. */
void cprof_chrome_events_add_time (CprofChromeEvents *self, int64_t time_ns);
void cprof_chrome_events_add_extent (CprofChromeEvents *self, int64_t start_ns, int64_t end_ns);
/* Returns the writer, inside the event's "args". */
CprofJson *cprof_chrome_events_args (CprofChromeEvents *self);
void cprof_chrome_events_add_section_args (CprofChromeEvents *self, uint32_t site,
                                           const CprofNote *note, uint32_t ending);
/* As a text, since a reader may hold numbers in doubles. */
void cprof_chrome_events_add_id_arg (CprofChromeEvents *self, uint64_t id);
void cprof_chrome_events_close (CprofChromeEvents *self);
