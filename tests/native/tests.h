/* The parts of the native reader's and writer's tests. */
#pragma once

#include "craft.h"
#include "dump.h"
#include "support/support.h"

/* The program that records for these tests; see actor.c. */
#define ACTOR cprof_test_built ("tests/native/actor")
/* The trace that every release must open. */
#define FORMAT_1 cprof_test_source ("tests/native/format-1.cprof")

/* Runs the actor with @script to its end, recording to the scratch file that it returns. @setting
 * is a NAME=VALUE for its environment, or NULL. */
const char *cprof_test_act (const char *setting, const char *script);
/* Writes @craft's file, and fails the test unless its dump has these @events. */
Dump *cprof_test_expect (Craft *craft, const char *events);
GByteArray *cprof_test_slurp (const char *path);

/* Has every kind of record. */
Craft *cprof_craft_everything (void);
/* Compares a finished @craft with the file at @path. */
void cprof_craft_assert_is_kept (const Craft *craft, const char *path);

void cprof_test_add_additions (void);
void cprof_test_add_compatibility (void);
void cprof_test_add_copies (void);
void cprof_test_add_damage (void);
void cprof_test_add_kinds (void);
void cprof_test_add_large (void);
void cprof_test_add_live (void);
void cprof_test_add_reader (void);
void cprof_test_add_writer (void);
