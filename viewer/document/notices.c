/* What the viewer says above a trace: how far its loading has come, and how its program is doing.
 */
#include "document/notices.h"

#include <glib/gi18n.h>

static CprofTone
say (CprofTone tone, const char *sentence, char **text)
{
  *text = g_strdup (sentence);
  return tone;
}

CprofTone
cprof_notices_state (CprofDocument *document, gboolean was_live, gboolean is_part, char **text)
{
  CprofCatalog *catalog = cprof_document_get_catalog (document);

  switch (cprof_document_get_state (document))
    {
    case CPROF_DOCUMENT_LOADING:
      return say (CPROF_TONE_BUSY, _ ("Loading…"), text);
    case CPROF_DOCUMENT_FOLLOWING:
      return say (CPROF_TONE_LIVE, _ ("Live: the program is still running."), text);
    case CPROF_DOCUMENT_CANCELLED:
      return was_live
                 ? say (CPROF_TONE_INFO,
                        _ ("No longer following. Open the trace again to see the rest."), text)
                 : say (CPROF_TONE_WARNING,
                        _ ("Loading was cancelled, so this is only a part of the trace."), text);
    case CPROF_DOCUMENT_FAILED:
      *text = g_strdup_printf (_ ("This is only a part of the trace. %s"),
                               cprof_document_get_error (document)->message);
      return CPROF_TONE_WARNING;
    case CPROF_DOCUMENT_READY:
      break;
    }

  if (was_live && cprof_catalog_info (catalog)->state == CPROF_STATE_CUT)
    return say (CPROF_TONE_WARNING,
                g_strcmp0 (cprof_document_get_path (document), "-") == 0
                    ? _ ("The program died, or the stream broke off.")
                    : _ ("The program died. The trace holds all that it had recorded."),
                text);
  if (was_live)
    return say (CPROF_TONE_INFO, _ ("The program has ended."), text);
  if (is_part)
    return say (CPROF_TONE_INFO,
                _ ("Only the chosen time range and threads were loaded. Frame numbers and memory "
                   "growth ignore the rest."),
                text);
  return say (CPROF_TONE_NONE, NULL, text);
}
