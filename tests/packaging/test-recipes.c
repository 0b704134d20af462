/* Runs what can be run of the recipes in examples/, and checks the Debian packages' lists. */
#include "tests.h"

/* Defines `step NAME`, which runs that step of the workflow as GitHub would. */
#define DEFINE_STEP                                                                                \
  "step () { sed -n \"/- name: $1\\$/,/^\\$/p\" \"$SOURCE\"/examples/regression-gate/workflow.yml" \
  " | sed '1,/run: |/d' >step; test -s step && bash -e step; };"

/* Each side's program is a script. `gh` notes its arguments, and the comment. */
static void
set_up_pull_request (const char *before, const char *after)
{
  cprof_test_shell ("mkdir -p bin before/build after/build after/ci; ln -s '%s' bin/cprof;"
                    "cp \"$SOURCE\"/examples/regression-gate/gate after/ci;"
                    "script () { printf '#!/bin/sh\\n%%s\\n' \"$2\" >$1; chmod +x $1; };"
                    "script before/build/benchmark '%s'; script after/build/benchmark '%s';"
                    "script bin/gh 'echo \"$@\" >posted; cat \"$5\" >>posted'",
                    cprof_test_built ("cli/cprof"), before, after);
}

/* Returns the status of the comparison. */
static const char *
run_workflow (const char *settings)
{
  return cprof_test_shell (DEFINE_STEP
                           "export PATH=$PWD/bin:$PATH GITHUB_STEP_SUMMARY=job-summary"
                           " PULL_REQUEST=7 FROM_FORK=false %s;"
                           "status=0; step Compare || status=$?; step 'Post the summary';"
                           "printf $status",
                           settings);
}

/* Both sides also compute, for so long that every run has samples, even from timers. */
#define WORK "i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done; echo output"

static void
test_gate_fails (void)
{
  /* With one run a side, the gate asks for no proof against noise. */
  set_up_pull_request (WORK, "sleep 2; " WORK);
  g_assert_cmpstr (run_workflow ("RUNS=1"), ==, "3");
  cprof_assert_contains (cprof_test_shell ("cat posted"), "pr comment 7 --body-file summary.md\n");
  cprof_assert_contains (cprof_test_shell ("cat posted"), "**Failed:** above the limit of 10%");
  cprof_test_shell ("cmp summary.md job-summary; ! grep -x output summary.md");
}

static void
test_gate_passes (void)
{
  set_up_pull_request (WORK, WORK);
  g_assert_cmpstr (run_workflow ("RUNS=3 LIMIT=1000000% FROM_FORK=true"), ==, "0");
  cprof_assert_contains (cprof_test_shell ("cat job-summary; test ! -e posted"), "**Passed:**");
}

/* A program that fails early is fast, and must not pass for that. */
static void
test_gate_refuses_a_failure (void)
{
  set_up_pull_request (WORK, "exit 3");
  g_assert_cmpstr (run_workflow ("RUNS=1"), ==, "1");
  cprof_test_shell ("test ! -e posted");
}

/* As under `docker run`, cprof is the first process, and the kernel drops any signal that it has no
 * handler for. `docker stop` sends it SIGTERM. */
static void
test_container (void)
{
  g_autoptr (CprofTestRun) probe = cprof_test_run ("unshare", "-Urpf", "--mount-proc", "true");
  g_autoptr (JsonObject) report = NULL;

  if (probe->status != 0)
    {
      g_test_skip ("this user cannot make namespaces");
      return;
    }
  cprof_test_write ("server.c",
                    "#include <signal.h>\n#include <time.h>\n#include <unistd.h>\n"
                    "void serve (void) { while (clock () < CLOCKS_PER_SEC / 5)"
                    " for (volatile int i = 0; i < 1000000; i++); }\n"
                    "int main (void) { serve (); if (getppid () != 1) return 1;"
                    " kill (1, SIGTERM); pause (); }",
                    -1);
  g_assert_cmpstr (
      cprof_test_shell ("$CC -g server.c -o server; export ASAN_OPTIONS=detect_leaks=0;"
                        "unshare -Urpf --mount-proc '%s' record --timers -o trace.cprof -- ./server"
                        " || printf $?; rm server",
                        cprof_test_built ("cli/cprof")),
      ==, "143");
  report = cprof_test_report (cprof_test_scratch ("trace.cprof"));
  g_assert_true (json_object_get_boolean_member (report, "complete"));
  g_assert_nonnull (cprof_test_find (
      json_array_get_object_element (json_object_get_array_member (report, "samples"), 0),
      "functions", "name", "serve"));
}

static void
test_debian_lists (void)
{
  cprof_assert_contains (cprof_test_shell ("head -n 1 \"$SOURCE\"/debian/changelog"),
                         "cprof (" CPROF_PACKAGE_VERSION ")");
  /* Every Debian build has the C library's package and dpkg's. */
  g_assert_cmpstr (
      cprof_test_shell ("sed -nE 's/^ ([^ ]*-dev)( .*)?,$/\\1/p; /^$/q' \"$SOURCE\"/debian/control"
                        " >control;"
                        "grep -e -dev$ \"$SOURCE\"/packages/build.txt | grep -vE '^(dpkg|libc6)-'"
                        " | sort - control | uniq -u"),
      ==, "");
}

void
cprof_test_add_recipes (void)
{
  g_test_add_func ("/packaging/gate/posts-a-slowdown", test_gate_fails);
  g_test_add_func ("/packaging/gate/passes-and-posts-nothing-from-a-fork", test_gate_passes);
  g_test_add_func ("/packaging/gate/refuses-a-program-that-fails", test_gate_refuses_a_failure);
  g_test_add_func ("/packaging/container/records-as-the-first-process", test_container);
  g_test_add_func ("/packaging/debian/agrees-with-the-build", test_debian_lists);
}
