/* The wording of the reasons that the preloaded library notes in the mailbox. */
#pragma once

#include "preload/mailbox.h"

/* If a program was left alone for @reason, says so in @message and returns the warning's key.
 * Otherwise returns NULL. */
const char *cprof_left_alone_explain (const CprofMailbox *mailbox, CprofReason reason,
                                      char *message, size_t size);
