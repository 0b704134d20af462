/* Chooses the bars of an exported flame graph, and describes them. */
#include "io/export/flame.h"

#include "events/site-cache.h"
#include "io/export/long-texts.h"
#include "util/text.h"

/* A taller picture passes what browsers can paint on a canvas. */
#define MAX_ROWS 800
#define MAX_FULL_NAME_CHARACTERS 400
#define MAX_LEGEND_ENTRIES 8

static char *
dup_shown (const char *text)
{
  g_autofree char *start = cprof_long_text_dup_start (text);

  return cprof_text_printable (start);
}

const CprofSite *
cprof_flame_picture_site (const CprofFlamePicture *flame, uint32_t node)
{
  uint32_t site = flame->tree->nodes[node].site;

  return site == CPROF_NONE ? NULL : cprof_catalog_site (flame->tree->catalog, site);
}

char *
cprof_flame_picture_dup_label (const CprofFlamePicture *flame, uint32_t node)
{
  uint32_t site = flame->tree->nodes[node].site;

  return dup_shown (site != CPROF_NONE ? cprof_site_label (flame->tree->catalog, site)
                                       : cprof_call_tree_name (flame->tree, node));
}

void
cprof_flame_picture_append_full_name (const CprofFlamePicture *flame, uint32_t node,
                                      GString *tooltip)
{
  g_autofree char *label = cprof_flame_picture_dup_label (flame, node);
  g_autofree char *name = dup_shown (cprof_call_tree_name (flame->tree, node));
  glong length = g_utf8_strlen (name, -1);
  const char *end = g_utf8_offset_to_pointer (name, MIN (length, MAX_FULL_NAME_CHARACTERS));

  if (!g_str_equal (label, name))
    g_string_append_printf (tooltip, "\n%.*s%s", (int) (end - name), name, *end != '\0' ? "…" : "");
}

char *
cprof_flame_picture_dup_share (const CprofFlamePicture *flame, double weight)
{
  g_autofree char *amount = cprof_text_weight (weight, flame->tree->unit);
  double percent = 100 * weight / flame->tree->nodes[0].total;
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_ascii_formatd (digits, sizeof digits, percent > 0 && percent < 1 ? "%.2f" : "%.1f", percent);
  return g_strdup_printf ("%s (%s%%)", amount, digits);
}

char *
cprof_site_dup_place (const CprofSite *site)
{
  g_autofree char *place = NULL;

  if (site == NULL || (site->file == NULL && site->module == NULL))
    return NULL;
  place = dup_shown (site->file != NULL ? site->file : site->module);
  if (site->file != NULL && site->line != 0)
    return g_strdup_printf ("%s:%u", place, site->line);
  return g_steal_pointer (&place);
}

char *
cprof_site_dup_status (const CprofSite *site)
{
  static const struct
  {
    CprofSiteFlags flag;
    const char *word;
  } words[] = {
    { CPROF_SITE_INLINED, "inlined" },     { CPROF_SITE_ALLOCATOR, "allocator" },
    { CPROF_SITE_LOCK, "lock" },           { CPROF_SITE_KERNEL, "kernel" },
    { CPROF_SITE_TRUNCATED, "truncated" },
  };
  GString *status = g_string_new (NULL);

  for (size_t i = 0; i < G_N_ELEMENTS (words) && site != NULL; i++)
    if (site->flags & words[i].flag)
      g_string_append_printf (status, "%s%s", status->len > 0 ? ", " : "", words[i].word);
  return g_string_free (status, status->len == 0);
}

static uint32_t
describe (const CprofFlamePicture *flame, uint32_t node, GString *tooltip)
{
  const CprofSite *site = cprof_flame_picture_site (flame, node);
  g_autofree char *total = cprof_flame_picture_dup_share (flame, flame->tree->nodes[node].total);
  g_autofree char *self = cprof_flame_picture_dup_share (flame, flame->tree->nodes[node].self);
  g_autofree char *place = cprof_site_dup_place (site);
  g_autofree char *status = cprof_site_dup_status (site);

  g_string_append_printf (tooltip, "\nTotal %s, self %s", total, self);
  if (place != NULL)
    g_string_append_printf (tooltip, "\n%s", place);
  if (status != NULL)
    g_string_append_printf (tooltip, "\n%s", status);
  return cprof_palette_color (flame->palette, site, FALSE);
}

static int
compare_places (gconstpointer a, gconstpointer b)
{
  uint32_t first = *(const uint32_t *) a, second = *(const uint32_t *) b;

  return (first > second) - (first < second);
}

/* Widest first. At a tie a parent comes first, so no bar is kept without its parent. */
static int
compare_widths (gconstpointer a, gconstpointer b, gpointer data)
{
  const CprofNode *nodes = data;
  double first = nodes[*(const uint32_t *) a].total, second = nodes[*(const uint32_t *) b].total;

  return first != second ? (first < second) - (first > second) : compare_places (a, b);
}

static void
choose_nodes (CprofFlamePicture *flame, uint32_t max_bars, GPtrArray *warnings)
{
  const CprofCallTree *tree = flame->tree;

  for (uint32_t i = 0; i < tree->n_nodes; i++)
    if (tree->nodes[i].depth < MAX_ROWS)
      g_array_append_val (flame->nodes, i);
  if (tree->max_depth >= MAX_ROWS)
    g_ptr_array_add (warnings, g_strdup_printf ("the flame graph is cut at a depth of %d, of %u",
                                                MAX_ROWS - 1, tree->max_depth));
  if (tree->is_pruned)
    g_ptr_array_add (warnings, g_strdup ("there were too many different stacks, so \"[other]\" "
                                         "stands for some of them"));

  if (flame->nodes->len > max_bars)
    {
      g_ptr_array_add (warnings,
                       g_strdup_printf ("the flame graph draws, and searches, the widest %u of its "
                                        "%u bars; a time range or a thread shows more detail",
                                        max_bars, flame->nodes->len));
      g_array_sort_with_data (flame->nodes, compare_widths, tree->nodes);
      g_array_set_size (flame->nodes, max_bars);
      g_array_sort (flame->nodes, compare_places);
    }
  for (guint i = 0; i < flame->nodes->len; i++)
    flame->n_rows =
        MAX (flame->n_rows, tree->nodes[g_array_index (flame->nodes, uint32_t, i)].depth + 1);
}

static void
clear_legend_entry (gpointer entry)
{
  g_free (((CprofFlameLegendEntry *) entry)->key);
}

/* Lists the colours of the widest bars. Colours by name need no legend. */
static void
fill_legend (CprofFlamePicture *flame)
{
  g_autoptr (GArray) widest = g_array_copy (flame->nodes);
  g_autoptr (GHashTable) listed = g_hash_table_new (g_str_hash, g_str_equal);

  g_array_sort_with_data (widest, compare_widths, flame->tree->nodes);
  for (guint i = 0; i < widest->len && flame->legend->len < MAX_LEGEND_ENTRIES; i++)
    {
      const CprofSite *site = cprof_flame_picture_site (flame, g_array_index (widest, uint32_t, i));
      g_autofree char *key = cprof_palette_dup_key (flame->palette, site);

      if (key != NULL && !g_hash_table_contains (listed, key))
        {
          CprofFlameLegendEntry entry = { g_steal_pointer (&key),
                                          cprof_palette_color (flame->palette, site, FALSE) };

          g_hash_table_add (listed, entry.key);
          g_array_append_val (flame->legend, entry);
        }
    }
}

CprofFlamePicture *
cprof_flame_picture_new (CprofCallTree *tree, const CprofPalette *palette, uint32_t max_bars,
                         GPtrArray *warnings)
{
  CprofFlamePicture *flame = g_new (CprofFlamePicture, 1);

  *flame = (CprofFlamePicture){
    .tree = cprof_call_tree_ref (tree),
    .palette = palette != NULL ? cprof_palette_ref ((CprofPalette *) palette)
                               : cprof_palette_new (CPROF_COLOR_BY_NAME, NULL, 0),
    .nodes = g_array_new (FALSE, FALSE, sizeof (uint32_t)),
    .caption = cprof_text_weight (tree->nodes[0].total, tree->unit),
    .describe = describe,
    .legend = g_array_new (FALSE, FALSE, sizeof (CprofFlameLegendEntry)),
  };
  g_array_set_clear_func (flame->legend, clear_legend_entry);
  choose_nodes (flame, max_bars, warnings);
  if (cprof_palette_mode (flame->palette) != CPROF_COLOR_BY_NAME)
    fill_legend (flame);
  return flame;
}

CprofFlamePicture *
cprof_flame_picture_new_for_source (CprofExportJob *job, const CprofSummary *summary,
                                    uint32_t source, uint32_t max_bars, GError **error)
{
  g_autoptr (CprofCallTree) tree = cprof_measure_call_tree (summary, job->options, source, error);
  g_autofree char *name = cprof_text_printable (cprof_measure_name (job->catalog, source));
  g_autofree char *total = NULL;
  g_autoptr (CprofPalette) palette = NULL;
  g_autoptr (CprofPalette) fitted = NULL;
  CprofFlamePicture *flame;

  if (tree == NULL)
    return NULL;
  palette = job->options->palette != NULL
                ? cprof_palette_ref ((CprofPalette *) job->options->palette)
                : cprof_palette_new (CPROF_COLOR_BY_NAME, NULL, 0);
  fitted = cprof_palette_fit (palette, summary->catalog, summary, NULL);
  flame = cprof_flame_picture_new (tree, fitted, max_bars, job->warnings);
  total = flame->caption;
  flame->caption = g_strdup_printf (
      "%s%s%s: %s", source == CPROF_SOURCE_SECTIONS ? "Sections" : name,
      source == CPROF_SOURCE_SECTIONS || g_str_equal (name, "samples") ? "" : " samples",
      job->options->bottom_up ? ", bottom-up" : "", total);
  return flame;
}

void
cprof_flame_picture_free (CprofFlamePicture *flame)
{
  cprof_call_tree_unref (flame->tree);
  cprof_palette_unref (flame->palette);
  g_array_unref (flame->nodes);
  g_array_unref (flame->legend);
  g_free (flame->caption);
  g_free (flame);
}
