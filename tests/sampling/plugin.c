/* A library that is loaded late. It is built twice, alike but for the name PLUGIN_WORK. */
#include "spin.h"

void PLUGIN_WORK (long ms);

void
PLUGIN_WORK (long ms)
{
  spin (ms);
}
