/* Writes a flame graph as a Vega-Lite chart: the members of web/vega-lite.json, whose last is an
 * array, and then a title and data. */
#include "io/export/assets.h"
#include "io/export/flame.h"
#include "util/json.h"
#include "util/text.h"

/* Vega lays every mark out again at each step of a pan. */
#define MAX_BARS 5000
#define ROW_PX 18

/* Takes @text. */
static void
take_text (CprofJson *json, const char *key, char *text)
{
  cprof_json_text (json, key, text != NULL ? text : "");
  g_free (text);
}

static void
write_bar (CprofJson *json, const CprofFlamePicture *flame, uint32_t index)
{
  const CprofNode *node = &flame->tree->nodes[index];
  const CprofSite *site = cprof_flame_picture_site (flame, index);
  uint32_t rgb = cprof_palette_color (flame->palette, site, FALSE);
  double whole = flame->tree->nodes[0].total;

  cprof_json_open_object (json, NULL);
  take_text (json, "name", cprof_flame_picture_dup_label (flame, index));
  cprof_json_count (json, "depth", node->depth);
  cprof_json_real (json, "start", node->offset / whole);
  cprof_json_real (json, "end", (node->offset + node->total) / whole);
  cprof_json_real (json, "weight", node->total);
  take_text (json, "total", cprof_flame_picture_dup_share (flame, node->total));
  take_text (json, "self", cprof_flame_picture_dup_share (flame, node->self));
  take_text (json, "location", cprof_site_dup_place (site));
  take_text (json, "status", cprof_site_dup_status (site));
  take_text (json, "color", g_strdup_printf ("#%06x", rgb));
  take_text (json, "ink", g_strdup_printf ("#%06x", cprof_color_for_label (rgb)));
  cprof_json_close (json);
}

static void
write_chart (CprofJson *json, const CprofFlamePicture *flame, const char *title)
{
  const char *members = strchr (cprof_asset_vega_lite_json, '{') + 1;

  cprof_json_open_object (json, NULL);
  cprof_output_write (json->output, members, (size_t) (strrchr (members, ']') + 1 - members));
  cprof_output_putc (json->output, ',');

  cprof_json_open_object (json, "title");
  cprof_json_text (json, "text", title);
  cprof_json_text (json, "subtitle", flame->caption);
  cprof_json_text (json, "anchor", "start");
  cprof_json_count (json, "limit", 900);
  cprof_json_text (json, "subtitleColor", "#59636e");
  cprof_json_count (json, "subtitlePadding", 6);
  cprof_json_close (json);
  cprof_json_count (json, "height", (uint64_t) flame->n_rows * ROW_PX);

  cprof_json_open_object (json, "data");
  cprof_json_open_array (json, "values");
  for (guint i = 0; i < flame->nodes->len; i++)
    write_bar (json, flame, g_array_index (flame->nodes, uint32_t, i));
  cprof_json_close (json);
  cprof_json_close (json);
  cprof_json_close (json);
}

static gboolean
write_summary (CprofExportJob *job, const CprofSummary *summary, GError **error)
{
  g_autofree char *title = cprof_export_dup_title (job);
  g_autoptr (CprofFlamePicture) flame = NULL;
  uint32_t source;

  if (!cprof_measure_pick (summary, job->options, &source, job->warnings, error)
      || (flame = cprof_flame_picture_new_for_source (job, summary, source, MAX_BARS, error))
             == NULL)
    return FALSE;
  /* Notebooks paste a chart into a page. */
  write_chart (&(CprofJson){ job->output, .hides_tags = TRUE }, flame, title);
  return TRUE;
}

const CprofWriterClass cprof_vega_lite_writer = { .write_summary = write_summary };
