/* What shares are shares of. */
#pragma once

#include "document/document.h"

/* Whether the document's summary holds all that was recorded. */
static inline gboolean
cprof_document_shows_all (CprofDocument *document)
{
  const CprofTransforms *transforms = cprof_document_get_transforms (document);
  CprofCatalog *catalog = cprof_document_get_catalog (document);

  return catalog != NULL && cprof_catalog_find_property (catalog, CPROF_PROPERTY_RANGE) == NULL
         && cprof_catalog_find_property (catalog, CPROF_PROPERTY_THREADS) == NULL
         && !cprof_document_is_filtered (document) && !cprof_document_is_part (document)
         && !cprof_transforms_have (transforms, CPROF_TRANSFORM_FOCUS)
         && !cprof_transforms_have (transforms, CPROF_TRANSFORM_IN_SECTION);
}

/* The time that no sample of @source stands for. As in the tables, it counts in the whole, but it
 * belongs to no moment and no thread, so only where all is shown. */
static inline double
cprof_unsampled_weight (CprofCatalog *catalog, uint32_t source, gboolean shows_all)
{
  if (!shows_all || source == CPROF_NONE
      || !cprof_catalog_event_is (catalog, source, CPROF_SAMPLED_TIME))
    return 0;
  return MAX (cprof_catalog_event (catalog, source)->unsampled_ns, 0);
}
