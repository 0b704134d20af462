/* Lets a program end although Tracy's client has threads in it. */
#pragma once

#pragma GCC visibility push(hidden)

/* Call once the client is loaded, so that the exit handler runs ahead of its destructors. */
void cprof_tracy_exit_start (void);

#pragma GCC visibility pop
