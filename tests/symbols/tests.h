/* What the tests of the symbols layer share. */
#pragma once

#include "support/support.h"
#include "symbols/module.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofModule, cprof_module_free)

void cprof_test_add_annotate (void);
void cprof_test_add_debug_files (void);
void cprof_test_add_forms (void);
void cprof_test_add_names (void);
void cprof_test_add_recorded (void);
void cprof_test_add_short_names (void);
void cprof_test_add_stored_source (void);
void cprof_test_add_tables (void);

/* As cprof_test_shell(), with the test programs in src/. */
#define cprof_test_build(...) (cprof_test_copy_programs (), cprof_test_shell (__VA_ARGS__))
void cprof_test_copy_programs (void);

/* Records the shell's @command into trace.cprof. Skips the test and returns FALSE where nothing can
 * be sampled. */
gboolean cprof_test_record (const char *command);

/* Opens a file in the scratch folder, or fails the test. */
CprofModule *cprof_test_open_module (const char *name);
/* Returns the address of the probe called @label in @output, which a program printed. */
uint64_t cprof_test_probe_address (const char *output, const char *label);
/* Returns the names at @address, outermost first, joined by " > ", with inlined ones in []. They
 * live until the program ends. */
const char *cprof_test_chain (CprofModule *module, uint64_t address);
/* Checks every name, file and line of the chain in programs/inlined.c. */
void cprof_test_assert_inlined (CprofModule *module, const char *output);
