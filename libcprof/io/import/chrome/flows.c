/* Reads flow events, and the flows that slices carry themselves. */
#include "io/import/chrome/chrome.h"

static void
add_ends (CprofChrome *self, const CprofChromeEvent *event, CprofFlowEnd end, gboolean takes,
          gboolean gives)
{
  CprofName *name = cprof_chrome_name (self, cprof_chrome_field (event, CPROF_CHROME_NAME));

  end.thread = cprof_chrome_thread (self, event);
  end.site = cprof_chrome_site (self, name, NULL, NULL, 0);
  cprof_importer_keep_time (self->importer, end.time_ns);
  if (gives)
    *CPROF_LIST_ADD (&self->flows) = end;
  end.is_in = TRUE;
  if (takes)
    *CPROF_LIST_ADD (&self->flows) = end;
}

/* Ids pair only within one category and name, and local ones within one process. */
void
cprof_chrome_add_flow (CprofChrome *self, const CprofChromeEvent *event, char phase,
                       int64_t time_ns)
{
  gboolean is_local;
  CprofFlowEnd end = { time_ns, cprof_chrome_id (event, &is_local) };
  uint64_t scope = cprof_names_hash (cprof_chrome_field (event, CPROF_CHROME_CAT)->text)
                   + 3 * cprof_names_hash (cprof_chrome_field (event, CPROF_CHROME_NAME)->text);

  if (is_local)
    scope += 5 * cprof_names_hash (cprof_chrome_field (event, CPROF_CHROME_PID)->text);
  end.id ^= scope << 32;
  add_ends (self, event, end, phase != 's', phase != 'f');
}

static gboolean
is_true (const CprofChromeEvent *event, CprofChromeField field)
{
  return cprof_slice_is (cprof_chrome_field (event, field)->text, "true");
}

void
cprof_chrome_add_bound_flows (CprofChrome *self, const CprofChromeEvent *event, int64_t time_ns)
{
  CprofSlice text = cprof_chrome_field (event, CPROF_CHROME_BIND_ID)->text;
  int64_t number;
  CprofFlowEnd end = { time_ns, cprof_parse_integer (text, &number) ? (uint64_t) number
                                                                    : cprof_names_hash (text) };

  add_ends (self, event, end, is_true (event, CPROF_CHROME_FLOW_IN),
            is_true (event, CPROF_CHROME_FLOW_OUT));
}

void
cprof_chrome_push_flows (CprofChrome *self)
{
  for (size_t i = 0; i < self->flows.length && self->importer->input.error == NULL; i++)
    {
      const CprofFlowEnd *end = &self->flows.items[i];

      cprof_sink_push (self->importer->sink,
                       &(CprofEvent){ end->is_in ? CPROF_EVENT_FLOW_IN : CPROF_EVENT_FLOW_OUT,
                                      end->thread, end->time_ns - self->importer->first_ns,
                                      .site = end->site, .id = end->id });
      self->importer->has_content = TRUE;
    }
}
