/* C++ functions of every linkage. */
#include "probe.h"

namespace shapes
{
template <typename T> struct Pool
{
  __attribute__ ((noinline)) void
  run (T, char)
  {
    PROBE ("method");
    step ();
  }

  __attribute__ ((always_inline)) void
  step ()
  {
    PROBE ("inlined-method");
  }
};

namespace
{
INLINE void
local ()
{
  PROBE ("local");
}
}
}

int
main (int argc, char **)
{
  shapes::Pool<int> ().run (argc, 'x');
  shapes::local ();
  []() __attribute__ ((noinline)) { PROBE ("lambda"); }
  ();
  return 0;
}
