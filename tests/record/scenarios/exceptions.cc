/* A C++ exception that passes through open sections. */
#include <cprof.h>

static void
thrower ()
{
  CPROF_SECTION ("thrower");
  CPROF_BEGIN ("by hand");
  throw 1;
}

int
main ()
{
  CPROF_SECTION ("main");

  try
    {
      CPROF_SECTION ("try");
      thrower ();
    }
  catch (int)
    {
      CPROF_SECTION ("catch");
    }
}
