/* Sorts the ends of flows by id and time, and looks back from each in for its out. */
#include "events/flows.h"

/* An in looks this far among the outs that share its id. */
#define MAX_SEARCH 64

void
cprof_flow_ends_add (GArray **ends, const CprofEvent *event)
{
  CprofFlowEnd end = {
    event->time_ns, event->id, event->thread, event->site, event->kind == CPROF_EVENT_FLOW_IN,
  };

  if (*ends == NULL)
    *ends = g_array_new (FALSE, FALSE, sizeof end);
  g_array_append_val (*ends, end);
}

static int
compare_ends (gconstpointer a, gconstpointer b)
{
  const CprofFlowEnd *x = a, *y = b;

  return CPROF_COMPARE (x->id, y->id) ?: CPROF_COMPARE (x->time_ns, y->time_ns) ?: x->is_in - y->is_in;
}

static int
compare_flows (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofFlow *) a)->in.time_ns, ((const CprofFlow *) b)->in.time_ns);
}

static const CprofFlowEnd *
find_out (const GPtrArray *outs, const CprofFlowEnd *in, CprofCatalog *catalog)
{
  uint32_t process = cprof_catalog_thread (catalog, in->thread)->process;
  const CprofFlowEnd *foreign = NULL;

  for (guint i = outs->len; i-- > 0 && outs->len - i <= MAX_SEARCH;)
    {
      const CprofFlowEnd *out = outs->pdata[i];

      /* A step of a chain is an in and an out at one instant. */
      if (out->thread == in->thread && out->time_ns == in->time_ns)
        continue;
      /* Named flows come from trace events, whose ids hold across processes. */
      if (out->site != CPROF_NONE
          || cprof_catalog_thread (catalog, out->thread)->process == process)
        return out;
      foreign = foreign ?: out;
    }
  return foreign;
}

GArray *
cprof_flow_ends_pair (GArray *ends, CprofCatalog *catalog)
{
  GArray *flows = g_array_new (FALSE, FALSE, sizeof (CprofFlow));
  g_autoptr (GPtrArray) outs = g_ptr_array_new ();

  if (ends == NULL)
    return flows;
  g_array_sort (ends, compare_ends);
  for (guint i = 0; i < ends->len; i++)
    {
      CprofFlowEnd *end = &g_array_index (ends, CprofFlowEnd, i);
      const CprofFlowEnd *out;

      if (i > 0 && end[-1].id != end->id)
        g_ptr_array_set_size (outs, 0);
      if (!end->is_in)
        g_ptr_array_add (outs, end);
      else if ((out = find_out (outs, end, catalog)) != NULL)
        g_array_append_vals (flows, &(CprofFlow){ *out, *end }, 1);
    }
  g_array_sort (flows, compare_flows);
  return flows;
}
