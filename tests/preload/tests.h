/* What the tests of harmlessness share. */
#pragma once

#include "support/support.h"

void cprof_test_add_hosts (void);
void cprof_test_add_terminal (void);
