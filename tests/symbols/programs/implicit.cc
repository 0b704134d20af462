/* A copy constructor that the compiler writes, between a lambda and one that a person wrote. */
#include "probe.h"

struct Part
{
  Part () = default;
  __attribute__ ((always_inline)) Part (const Part &) { PROBE ("copy"); }
};

struct Whole
{
  Part part;
};

int
main ()
{
  [] () {
    Whole first;
    Whole second = first;
  }();
  return 0;
}
