/* Draws the flame graph of the run after a change, coloured by how each bar has changed. */
#include "io/export/diff-svg.h"

#include "io/export/flame.h"
#include "util/text.h"

#include <math.h>

static uint32_t
describe (const CprofFlamePicture *flame, uint32_t node, GString *tooltip)
{
  const CprofDiffTree *diff = flame->data;
  double change = cprof_diff_tree_change (diff, node);
  g_autofree char *total = cprof_flame_picture_dup_share (flame, flame->tree->nodes[node].total);
  g_autofree char *self = cprof_flame_picture_dup_share (flame, flame->tree->nodes[node].self);
  g_autofree char *old_total =
      cprof_text_weight (round (diff->before_total[node] * 1000) / 1000, flame->tree->unit);
  g_autofree char *old_self =
      cprof_text_weight (round (diff->before_self[node] * 1000) / 1000, flame->tree->unit);
  g_autofree char *percent = cprof_diff_format_change (change);
  g_autofree char *place = cprof_site_dup_place (cprof_flame_picture_site (flame, node));

  g_string_append_printf (tooltip, "\nTotal %s, self %s", total, self);
  if (isinf (change))
    g_string_append (tooltip, "\nNew");
  else
    g_string_append_printf (tooltip, "\n%s; before, total %s, self %s", percent, old_total,
                            old_self);
  if (place != NULL)
    g_string_append_printf (tooltip, "\n%s", place);
  return cprof_diff_color (change, FALSE);
}

static char *
dup_caption (const CprofDiffTree *diff)
{
  const CprofCallTree *tree = diff->tree;
  g_autofree char *total = cprof_text_weight (tree->nodes[0].total, tree->unit);
  g_autofree char *change = cprof_diff_format_change (cprof_diff_tree_change (diff, 0));
  g_autofree char *vanished = cprof_text_weight (round (diff->vanished * 1000) / 1000, tree->unit);

  if (diff->vanished == 0)
    return g_strdup_printf ("After: %s, %s", total, change);
  return g_strdup_printf ("After: %s, %s. Vanished, and not drawn: %s", total, change, vanished);
}

gboolean
cprof_export_diff_svg (const CprofDiffTree *tree, const char *title, const char *path,
                       GPtrArray *warnings, GError **error)
{
  static const struct
  {
    const char *key;
    double change;
  } keys[] = { { "half or less", -0.5 },
               { "20% less", -0.2 },
               { "unchanged", 0 },
               { "20% more", 0.2 },
               { "double, or new", 1 } };
  g_autoptr (CprofOutput) output = NULL;
  g_autoptr (CprofFlamePicture) flame = NULL;

  if (tree->tree->nodes[0].total == 0)
    {
      g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY,
                           "nothing in the run after takes any time, so there is nothing to draw");
      return FALSE;
    }
  output = cprof_output_open (path, error);
  if (output == NULL)
    return FALSE;

  flame = cprof_flame_picture_new (tree->tree, NULL, CPROF_SVG_MAX_BARS, warnings);
  flame->describe = describe;
  flame->data = (gpointer) tree;
  g_free (flame->caption);
  flame->caption = dup_caption (tree);
  for (size_t i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      CprofFlameLegendEntry entry = { g_strdup (keys[i].key),
                                      cprof_diff_color (keys[i].change, FALSE) };

      g_array_append_val (flame->legend, entry);
    }
  cprof_flame_picture_write_svg_document (flame, title, output);
  return cprof_output_commit (output, error);
}
