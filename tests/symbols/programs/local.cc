/* Functions that are local to their file, and so have no mangled name in GCC's debug information.
 * -DHOW=noinline keeps them apart, and -DHOW=always_inline leaves none of them. */
#include "probe.h"

#define LOCAL inline __attribute__ ((HOW))

namespace app
{
typedef unsigned long Size;
typedef struct
{
  int x;
} Point;
enum class Mode
{
  FAST
};

static LOCAL void
count (const int)
{
  PROBE ("int");
}

static LOCAL void
count (Size, const char *const *, Point &&, Mode, void (*) (short, ...))
{
  PROBE ("many");
}

namespace
{
struct Reader
{
  LOCAL void
  read (const Point &) const
  {
    PROBE ("method");
  }
};
}
}

int
main (int argc, char **argv)
{
  app::count (argc);
  app::count (argc, argv, app::Point{}, app::Mode::FAST, nullptr);
  app::Reader ().read (app::Point{});
  [](long) __attribute__ ((HOW)) { PROBE ("lambda"); }
  (argc);
  return 0;
}
