/* The command line of `cprof record`. */
#pragma once

#include "record/record.h"

/* Fills @job and @calibration, whose strings live as long as the program. Prints what is wrong and
 * returns FALSE on wrong usage. */
gboolean cprof_record_parse (int argc, char **argv, CprofRecordJob *job,
                             CprofCalibration *calibration);
