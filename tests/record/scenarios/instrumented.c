/* Code that is compiled with -finstrument-functions. */
#include <cprof.h>

void instrumented (int depth);

static void
hidden_leaf (void)
{
  CPROF_SECTION ("by hand");
}

void
instrumented (int depth)
{
  if (depth > 0)
    instrumented (depth - 1);
  else
    hidden_leaf ();
}
