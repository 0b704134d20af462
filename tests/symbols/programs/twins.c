/* Two functions with the same code, and one function with two names. It is C++ too. */
#include "probe.h"

#ifdef __cplusplus
extern "C"
#endif
    void
    alias (void) __attribute__ ((alias ("inner_name")));
void left (void);
void right (void);

__attribute__ ((noinline)) void
left (void)
{
  PROBE ("twin");
}

__attribute__ ((noinline)) void
right (void)
{
  PROBE ("twin");
}

static inline __attribute__ ((always_inline)) void inner_name (void) __asm__("inner_name");

static inline void
inner_name (void)
{
  PROBE ("named");
}

int
main (void)
{
  void (*volatile calls[]) (void) = { right, left, alias };

  for (int i = 0; i < 3; i++)
    calls[i]();
  fputs ("inlined-", stdout);
  inner_name ();
  return 0;
}
