/* What the packaging tests share. Their shell commands see the source tree as $SOURCE, and this
 * build's compiler as $CC and $CFLAGS. */
#pragma once

#include "support/support.h"

void cprof_test_add_builds (void);
void cprof_test_add_docs (void);
void cprof_test_add_layers (void);
void cprof_test_add_recipes (void);

/* Appends the first group of each match to @found. */
void cprof_test_collect (GPtrArray *found, const char *pattern, const char *text);

/* Installs this build's libraries, once, where pkg-config and CMake find them. */
void cprof_test_install (void);
