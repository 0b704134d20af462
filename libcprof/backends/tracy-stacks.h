/* Keeps the frames of the recorder and of Tracy's client out of a zone's call stack. */
#pragma once

#pragma GCC visibility push(hidden)

/* Call once, with the handle that dlopen() gave for the client. One that does not unwind with the C
 * library's backtrace() is left as it is. */
void cprof_tracy_stacks_start (void *client);
/* The calling thread's stacks start at the return address @caller, until this is called with NULL.
 */
void cprof_tracy_stacks_set_top (const void *caller);

#pragma GCC visibility pop
