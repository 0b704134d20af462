/* Runs the flight recorder's tests, and reads traces for them. */
#include "load/reader.h"
#include "tests.h"

#include <sys/stat.h>

static void
on_event (CprofSink *sink, const CprofEvent *event)
{
  g_array_append_vals (((FlightEvents *) sink)->events, event, 1);
}

FlightEvents *
cprof_test_read_events (const char *path, CprofEventKind kind)
{
  FlightEvents *self = g_new (FlightEvents, 1);
  GError *error = NULL;

  *self = (FlightEvents){ { NULL, on_event, ~CPROF_KIND (kind) },
                          cprof_catalog_new (),
                          g_array_new (FALSE, FALSE, sizeof (CprofEvent)) };
  cprof_read (path, self->catalog, &self->sink, NULL, &error);
  g_assert_no_error (error);
  return self;
}

void
cprof_test_events_free (FlightEvents *self)
{
  cprof_catalog_unref (self->catalog);
  g_array_unref (self->events);
  g_free (self);
}

char *
cprof_test_dup_warnings (CprofCatalog *catalog)
{
  g_auto (GStrv) warnings = cprof_catalog_dup_warnings (catalog);

  return g_strjoinv ("\n", warnings);
}

goffset
cprof_test_file_size (const char *path)
{
  struct stat status;

  g_assert_cmpint (stat (path, &status), ==, 0);
  return status.st_size;
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_test_add_editions ();
  cprof_test_add_bounded ();
  cprof_test_add_ongoing ();
  cprof_test_add_save ();
  return g_test_run ();
}
