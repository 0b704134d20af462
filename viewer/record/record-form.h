/* The form of the Record dialog. It keeps what is entered in the settings. */
#pragma once

#include "record/record-setup.h"

#include <adwaita.h>

#define CPROF_TYPE_RECORD_FORM (cprof_record_form_get_type ())
G_DECLARE_FINAL_TYPE (CprofRecordForm, cprof_record_form, CPROF, RECORD_FORM, AdwBin)

/* Returns NULL after marking the field that is wrong, and saying why. */
CprofRecordPlan *cprof_record_form_plan (CprofRecordForm *self);
gboolean cprof_record_form_calibrates (CprofRecordForm *self);
const char *cprof_record_form_get_command (CprofRecordForm *self);
/* @folder may be NULL. */
void cprof_record_form_suggest (CprofRecordForm *self, const char *command, const char *folder);
/* Takes the focus to the command. */
void cprof_record_form_focus (CprofRecordForm *self);
/* Turns calibration off, and sets the rate that it found. */
void cprof_record_form_use_period (CprofRecordForm *self, int64_t period_ns);
