/* Where Tracy's client listens, and the wait for its server. */
#pragma once

#pragma GCC visibility push(hidden)

/* Call before the client is loaded. Returns the port that it will take, or 0 if none is free. */
int cprof_tracy_port_prepare (void);
/* If CPROF_WAIT is set, says how to connect to @port, and waits for that. */
void cprof_tracy_port_wait (int port);

#pragma GCC visibility pop
