/* Writes a flame graph as a Vega-Lite chart: web/vega-lite.json, with a title and data. */
#include "io/export/assets.h"
#include "io/export/flame.h"
#include "util/text.h"

#include <json-glib/json-glib.h>

/* Vega lays every mark out again at each step of a pan. */
#define MAX_BARS 5000
#define ROW_PX 18

/* Takes @text. */
static void
take_string (JsonObject *object, const char *key, char *text)
{
  json_object_set_string_member (object, key, text != NULL ? text : "");
  g_free (text);
}

static JsonObject *
new_bar (const CprofFlamePicture *flame, uint32_t index)
{
  const CprofNode *node = &flame->tree->nodes[index];
  const CprofSite *site = cprof_flame_picture_site (flame, index);
  uint32_t rgb = cprof_palette_color (flame->palette, site, FALSE);
  double whole = flame->tree->nodes[0].total;
  JsonObject *bar = json_object_new ();

  take_string (bar, "name", cprof_text_printable (cprof_call_tree_name (flame->tree, index)));
  json_object_set_int_member (bar, "depth", node->depth);
  json_object_set_double_member (bar, "start", node->offset / whole);
  json_object_set_double_member (bar, "end", (node->offset + node->total) / whole);
  json_object_set_double_member (bar, "weight", node->total);
  take_string (bar, "total", cprof_flame_picture_dup_share (flame, node->total));
  take_string (bar, "self", cprof_flame_picture_dup_share (flame, node->self));
  take_string (bar, "location", cprof_site_dup_place (site));
  take_string (bar, "status", cprof_site_dup_status (site));
  take_string (bar, "color", g_strdup_printf ("#%06x", rgb));
  take_string (bar, "ink", g_strdup_printf ("#%06x", cprof_color_for_label (rgb)));
  return bar;
}

static void
fill_chart (JsonObject *chart, const CprofFlamePicture *flame, const char *title)
{
  JsonObject *heading = json_object_get_object_member (chart, "title");
  JsonArray *bars = json_array_sized_new (flame->nodes->len);

  json_object_set_string_member (heading, "text", title);
  json_object_set_string_member (heading, "subtitle", flame->caption);
  json_object_set_int_member (chart, "height", flame->n_rows * ROW_PX);
  for (guint i = 0; i < flame->nodes->len; i++)
    json_array_add_object_element (bars,
                                   new_bar (flame, g_array_index (flame->nodes, uint32_t, i)));
  json_object_set_array_member (json_object_get_object_member (chart, "data"), "values", bars);
}

static gboolean
write_summary (CprofExportJob *job, const CprofSummary *summary, GError **error)
{
  g_autofree char *title = cprof_export_dup_title (job);
  g_autoptr (CprofFlamePicture) flame = NULL;
  g_autoptr (JsonNode) chart = NULL;
  g_autofree char *json = NULL;
  uint32_t source;

  if (!cprof_measure_pick (summary, job->options, &source, job->warnings, error)
      || (flame = cprof_flame_picture_new_for_source (job, summary, source, MAX_BARS, error))
             == NULL
      || (chart = json_from_string (cprof_asset_vega_lite_json, error)) == NULL)
    return FALSE;
  fill_chart (json_node_get_object (chart), flame, title);

  /* Notebooks paste a chart into a script element. Outside strings, JSON has no "<". */
  json = json_to_string (chart, FALSE);
  for (const char *p = json; *p != '\0'; p++)
    if (*p == '<')
      cprof_output_puts (job->output, "\\u003c");
    else
      cprof_output_putc (job->output, *p);
  cprof_output_putc (job->output, '\n');
  return TRUE;
}

const CprofWriterClass cprof_vega_lite_writer = { .write_summary = write_summary };
