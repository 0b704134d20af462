/* The application: its command line, its settings and its windows. */
#include "widgets/application.h"

#include "model/install.h"

struct _CprofApplication
{
  AdwApplication parent;
};

G_DEFINE_FINAL_TYPE (CprofApplication, cprof_application, ADW_TYPE_APPLICATION)

static void
cprof_application_activate (GApplication *application)
{
  gtk_window_present (GTK_WINDOW (adw_application_window_new (GTK_APPLICATION (application))));
}

static void
cprof_application_class_init (CprofApplicationClass *klass)
{
  G_APPLICATION_CLASS (klass)->activate = cprof_application_activate;
}

static void
cprof_application_init (CprofApplication *self)
{
}

CprofApplication *
cprof_application_new (void)
{
  return g_object_new (CPROF_TYPE_APPLICATION, "application-id", CPROF_APP_ID, "flags",
                       G_APPLICATION_NON_UNIQUE, NULL);
}
