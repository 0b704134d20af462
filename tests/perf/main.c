/* Runs the tests of the perf layer. */
#include "tests.h"

#include <sys/mman.h>

gboolean
cprof_test_needs_perf (void)
{
  int error = cprof_event_probe ("cpu-clock");

  if (error != 0)
    g_test_skip_printf ("perf is refused: %s", g_strerror (-error));
  return error == 0;
}

char *
cprof_test_map_pages (size_t n_pages)
{
  size_t size = n_pages * getpagesize ();
  char *pages = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  g_assert_true (pages != MAP_FAILED);
  madvise (pages, size, MADV_NOHUGEPAGE);
  return pages;
}

/* A sanitizer's check would fault its shadow pages too. */
__attribute__ ((no_sanitize ("address"))) void
cprof_test_touch (char *pages, size_t first, size_t end)
{
  for (size_t i = first; i < end; i++)
    ((volatile char *) pages)[i * getpagesize ()] = 1;
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_test_add_events ();
  cprof_test_add_counter ();
  cprof_test_add_sampler ();
  cprof_test_add_commands ();
  return g_test_run ();
}
