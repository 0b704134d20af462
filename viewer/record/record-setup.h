/* What the user asked to record, and the `cprof record` command line for it. */
#pragma once

#include <gio/gio.h>

/* No string is NULL. */
typedef struct
{
  const char *command;     /* words quoted as for a shell, which does not run */
  const char *folder;      /* empty for the current one */
  const char *environment; /* NAME=VALUE words */
  const char *input;       /* the file for standard input; empty for none */
  gboolean attaches;       /* to @pid, in place of all the above */
  int pid;                 /* 0 while none is chosen */
  const char *event;
  unsigned frequency_hz;
  double budget_percent;       /* in place of that, unless it is 0 */
  const char *const *switches; /* more options, or NULL */

  gboolean calibrate;
  const char *initial_delay; /* these two as typed, such as "10 ms" */
  const char *min_delay;
  unsigned buffer_slots;
  unsigned max_rounds;
  double max_inflation;
  double max_step;
} CprofRecordSetup;

/* An error's code names the field that is wrong. */
#define CPROF_SETUP_ERROR (cprof_setup_error_quark ())
GQuark cprof_setup_error_quark (void);

typedef enum
{
  CPROF_SETUP_COMMAND,
  CPROF_SETUP_FOLDER,
  CPROF_SETUP_ENVIRONMENT,
  CPROF_SETUP_INPUT,
  CPROF_SETUP_EVENT,
  CPROF_SETUP_INITIAL_DELAY,
  CPROF_SETUP_MIN_DELAY,
  CPROF_SETUP_PROCESS,
  CPROF_SETUP_N_FIELDS,
} CprofSetupField;

typedef struct
{
  char **options;     /* of `cprof record` */
  char **command;     /* empty when it attaches */
  char **assignments; /* NAME=VALUE */
  char *folder;       /* absolute */
} CprofRecordPlan;

CprofRecordPlan *cprof_record_plan_new (const CprofRecordSetup *setup, GError **error);
void cprof_record_plan_free (CprofRecordPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofRecordPlan, cprof_record_plan_free)
