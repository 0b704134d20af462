/* Lists the source files in a saved trace, so that the user knows what is about to be sent. */
#include "app/source-report.h"

#include "common/dialogs.h"
#include "util/text.h"

#include <glib/gi18n.h>

#define MAX_HEIGHT_PX 280

static const char *const headings[CPROF_N_PACKED_OUTCOMES] = {
  [CPROF_PACKED_STORED] = N_ ("Stored:"),
  [CPROF_PACKED_OUTSIDE] = N_ ("Left out, since this trace is from elsewhere and they are not in "
                               "its folder or in one that you located:"),
  [CPROF_PACKED_MISSING] = N_ ("Missing or unreadable:"),
  [CPROF_PACKED_NOT_SOURCE] = N_ ("Left out as not source code:"),
  [CPROF_PACKED_TOO_LARGE] = N_ ("Left out as over the limit of 16 MiB each and 64 MiB in all:"),
};

static GtkWidget *
new_list (const char *text)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "yalign", 0.0,
                                   "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);

  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", label, "hscrollbar-policy",
                       GTK_POLICY_NEVER, "propagate-natural-height", TRUE, "max-content-height",
                       MAX_HEIGHT_PX, "min-content-height", MAX_HEIGHT_PX / 2, NULL);
}

void
cprof_source_report_show (GtkWidget *widget, const char *saved_path,
                          const CprofSourcePacker *packer)
{
  g_autoptr (GPtrArray) stored = cprof_source_packer_list (packer, CPROF_PACKED_STORED);
  g_autofree char *name = g_filename_display_basename (saved_path);
  g_autofree char *heading = g_strdup_printf (_ ("Saved “%s”"), name);
  g_autofree char *body = g_strdup_printf (
      ngettext ("%u source file was added.", "%u source files were added.", stored->len),
      stored->len);
  g_autoptr (GString) text = g_string_new (NULL);
  AdwMessageDialog *dialog = cprof_message (widget, heading, body);

  for (int outcome = 0; outcome < CPROF_N_PACKED_OUTCOMES; outcome++)
    {
      g_autoptr (GPtrArray) files = cprof_source_packer_list (packer, outcome);

      if (files->len > 0)
        g_string_append_printf (text, "%s%s", text->len > 0 ? "\n\n" : "", _ (headings[outcome]));
      for (guint i = 0; i < files->len; i++)
        {
          g_autofree char *path =
              cprof_text_printable (((CprofPackedFile *) files->pdata[i])->path);

          g_string_append_printf (text, "\n%s", path);
        }
    }
  if (text->len > 0)
    adw_message_dialog_set_extra_child (dialog, new_list (text->str));
}
