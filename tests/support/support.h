/* What tests share: paths, scratch files, and running programs as a user would. */
#pragma once

#include <json-glib/json-glib.h>

/* Starts GLib's test framework with a private home and scratch folder for each test. */
void cprof_test_init (int *argc, char ***argv);

/* These paths live until the program ends. */
const char *cprof_test_built (const char *relative);
const char *cprof_test_source (const char *relative);
/* A path in the running test's scratch folder, which is removed after the test. */
const char *cprof_test_scratch (const char *name);
/* Writes a scratch file and returns its path. A negative @length means up to the NUL. */
const char *cprof_test_write (const char *name, const void *content, gssize length);
/* One of the public trace files. Skips the test and returns NULL where they are absent. */
const char *cprof_test_public (const char *relative);
/* Skips the test and returns FALSE unless @program is on the PATH. */
gboolean cprof_test_needs (const char *program);

typedef struct
{
  int status; /* as a shell gives it: 128+N after signal N */
  char *out;
  char *err;
} CprofTestRun;

void cprof_test_run_free (CprofTestRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofTestRun, cprof_test_run_free)

/* Runs a program in the scratch folder. Leading NAME=VALUE words go to its environment. */
CprofTestRun *cprof_test_runv (const char *const *argv);
#define cprof_test_run(...) cprof_test_runv ((const char *const[]){ __VA_ARGS__, NULL })
#define cprof_test_cprof(...) cprof_test_run (cprof_test_built ("cli/cprof"), __VA_ARGS__)

/* Runs a shell command in the scratch folder, and fails the test if it fails. Returns its output,
 * which lives until the program ends. */
const char *cprof_test_shell (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Parses a JSON object, or fails the test. */
JsonObject *cprof_test_parse_json (const char *text);
/* Returns what `cprof report --json` prints for @path, or fails the test. */
JsonObject *cprof_test_report (const char *path);
/* Returns the first object in @parent's array @list whose @key is @value, or NULL. */
JsonObject *cprof_test_find (JsonObject *parent, const char *list, const char *key,
                             const char *value);

/* Fails the test, showing @text, unless it has @part in it. */
#define cprof_assert_contains(text, part)                                                          \
  cprof_test_assert_contains ((text), (part), __FILE__, __LINE__)
void cprof_test_assert_contains (const char *text, const char *part, const char *file, int line);
