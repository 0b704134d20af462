/* What the viewer says above a trace: how far its loading has come, and how its program is doing.
 */
#pragma once

#include "document/document.h"

typedef enum
{
  CPROF_TONE_NONE,
  CPROF_TONE_BUSY,
  CPROF_TONE_LIVE,
  CPROF_TONE_INFO,
  CPROF_TONE_WARNING,
} CprofTone;

/* Sets @text to a sentence on the state of @document, or to NULL where there is nothing to say.
 * @was_live says that it has been followed, and @is_part that a filter limited its loading. */
CprofTone cprof_notices_state (CprofDocument *document, gboolean was_live, gboolean is_part,
                               char **text);
