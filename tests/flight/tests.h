/* What the flight recorder's tests share. */
#pragma once

#include "events/sink.h"
#include "support/support.h"

#define CPROF cprof_test_built ("cli/cprof")
#define PROGRAM cprof_test_built ("tests/flight/program")
#define TRACE cprof_test_scratch ("trace.cprof")
#define MIB (1 << 20)

/* The events of one kind in a trace, without their texts. */
typedef struct
{
  CprofSink sink;
  CprofCatalog *catalog;
  GArray *events;
} FlightEvents;

FlightEvents *cprof_test_read_events (const char *path, CprofEventKind kind);
void cprof_test_events_free (FlightEvents *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (FlightEvents, cprof_test_events_free)

/* Returns the catalog's warnings as one text. */
char *cprof_test_dup_warnings (CprofCatalog *catalog);
goffset cprof_test_file_size (const char *path);

void cprof_test_add_editions (void);
void cprof_test_add_bounded (void);
void cprof_test_add_ongoing (void);
void cprof_test_add_save (void);
