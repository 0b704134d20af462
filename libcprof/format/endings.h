/* The property in which `cprof record` says how a recording ended. */
#pragma once

#define CPROF_KEY_ENDING "record.ending"

#define CPROF_ENDING_EXIT "exit"       /* the command ran to its end */
#define CPROF_ENDING_STOPPED "stopped" /* by a signal or a time limit */
#define CPROF_ENDING_ATTACHED "attached"
