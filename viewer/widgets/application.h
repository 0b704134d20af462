/* The application: its command line, its settings and its windows. */
#pragma once

#include <adwaita.h>

#define CPROF_TYPE_APPLICATION (cprof_application_get_type ())
G_DECLARE_FINAL_TYPE (CprofApplication, cprof_application, CPROF, APPLICATION, AdwApplication)

CprofApplication *cprof_application_new (void);
