/* The tests of the application that need no display. */
#pragma once

#include "support/support.h"

void cprof_add_source_model_tests (void);
void cprof_add_record_model_tests (void);
void cprof_add_desktop_tests (void);
void cprof_add_translation_tests (void);
