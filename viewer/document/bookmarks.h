/* A document's bookmarks, which are kept in the user's data folder so that the trace stays as it
 * was recorded. */
#pragma once

#include "document/document.h"

typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t site; /* these two are of a section that was selected, or else CPROF_NONE */
  uint32_t thread;
  char *note;
} CprofBookmark;

/* Of CprofBookmark, by time. Empty until the document has a trace. */
const GArray *cprof_document_get_bookmarks (CprofDocument *self);
/* These two emit bookmarks-changed. They return FALSE where the change could not be saved; it then
 * lasts as long as the document. */
gboolean cprof_document_add_bookmark (CprofDocument *self, const CprofBookmark *bookmark,
                                      GError **error);
gboolean cprof_document_remove_bookmark (CprofDocument *self, guint index, GError **error);
