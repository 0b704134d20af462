/* Writes a trace out on a worker thread: as an export, as a .cprof file, or to a browser.
 *
 * Its signals come on the main thread, without arguments:
 *   changed    the progress, or a browser's address is ready
 *   finished   once, last */
#pragma once

#include "analysis/source/packer.h"
#include "document/document.h"
#include "io/export/export.h"

#define CPROF_TYPE_DELIVERY (cprof_delivery_get_type ())
G_DECLARE_FINAL_TYPE (CprofDelivery, cprof_delivery, CPROF, DELIVERY, GObject)

/* Each takes the trace and the palette that @document has now, and if @is_filtered its range and
 * threads. The strings of @options must live as long as the trace. A delivery keeps itself alive
 * until it has finished. */
CprofDelivery *cprof_delivery_export (CprofDocument *document, gboolean is_filtered,
                                      const CprofExportFormat *format,
                                      const CprofExportOptions *options, const char *path);
/* Takes @packer, which may be NULL, and stores the source files that it finds. */
CprofDelivery *cprof_delivery_save (CprofDocument *document, gboolean is_filtered,
                                    CprofSourcePacker *packer, const char *path);
CprofDelivery *cprof_delivery_hand_off (CprofDocument *document, gboolean is_filtered);

void cprof_delivery_cancel (CprofDelivery *self);

/* NULL for a browser. */
const char *cprof_delivery_get_path (CprofDelivery *self);
/* From 0 to 1. */
double cprof_delivery_get_progress (CprofDelivery *self);
/* The address at which a browser is awaited, or NULL. */
const char *cprof_delivery_get_url (CprofDelivery *self);
/* These three are for when it has finished, and may be NULL. A cancelled delivery has the error
 * G_IO_ERROR_CANCELLED. */
const GError *cprof_delivery_get_error (CprofDelivery *self);
const char *const *cprof_delivery_get_warnings (CprofDelivery *self);
const CprofSourcePacker *cprof_delivery_get_packer (CprofDelivery *self);
