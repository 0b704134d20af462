/* The colours in which the charts show a document. */
#pragma once

#include "document/document.h"

/* The document's palette, fitted to its whole trace. It lives until the next call, and changes with
 * palette-changed, trace-changed and summary-changed. */
CprofPalette *cprof_document_get_colors (CprofDocument *document);
