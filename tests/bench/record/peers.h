/* What an empty section costs in other profilers. */
#pragma once

#include <glib.h>

/* Prints a line for each peer, over @n sections, as a multiple of @floor_ns. */
void compare_with_peers (guint64 n, double floor_ns);
