/* Runs each part. */
#include "public-names.h"

int
main (void)
{
  use_recorder ();
  use_handle ();
  use_perf ();
  use_sampling ();
  use_trace ();
  return 0;
}
