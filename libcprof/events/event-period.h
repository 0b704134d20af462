/* What one sample of an event weighs, in a profile that adds up equal stacks and so does not show
 * it. It is a property, which copies of the trace keep. */
#pragma once

#include "events/catalog.h"

static inline char *
cprof_event_period_dup_key (CprofCatalog *catalog, uint32_t event)
{
  return g_strconcat ("import.period.", cprof_catalog_event (catalog, event)->name, NULL);
}

static inline void
cprof_event_period_set (CprofCatalog *catalog, uint32_t event, double period)
{
  g_autofree char *key = cprof_event_period_dup_key (catalog, event);
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  cprof_catalog_add_property (catalog, key, g_ascii_dtostr (digits, sizeof digits, period));
}

/* Returns 0 where it is unknown. */
static inline double
cprof_event_period (CprofCatalog *catalog, uint32_t event)
{
  g_autofree char *key = cprof_event_period_dup_key (catalog, event);
  double period = g_ascii_strtod (cprof_catalog_find_property (catalog, key) ?: "0", NULL);

  return period > 0 && period < 0x1p63 ? period : 0;
}
