/* Tells tests what the page shows, and where on the screen. */
#include "page/page-private.h"

#include "common/wording.h"

#define MAX_DESCRIBED_ROWS 20

/* Takes @text, which may be NULL. */
static void
take_text (JsonObject *object, const char *key, char *text)
{
  json_object_set_string_member (object, key, text);
  g_free (text);
}

static JsonObject *
new_range (int64_t from_ns, int64_t to_ns)
{
  JsonObject *range = json_object_new ();

  json_object_set_int_member (range, "from_ns", from_ns);
  json_object_set_int_member (range, "to_ns", to_ns);
  return range;
}

static JsonObject *
describe_timeline (CprofScene *scene)
{
  JsonObject *object = new_range (cprof_scene_time (scene, scene->gutter_px),
                                  cprof_scene_time (scene, scene->width_px));

  json_object_set_boolean_member (object, "follows", scene->anchor != CPROF_ANCHOR_NONE);
  json_object_set_int_member (object, "n_bands", scene->bands->bands->len);
  json_object_set_int_member (object, "scroll_px", scene->scroll_px);
  return object;
}

static JsonObject *
describe_flame_graph (CprofFlameGraph *graph)
{
  JsonObject *object = json_object_new ();
  CprofCallTree *tree = cprof_flame_graph_get_tree (graph);

  json_object_set_double_member (object, "total", tree != NULL ? tree->nodes[0].total : 0);
  json_object_set_string_member (
      object, "zoom",
      tree != NULL ? cprof_call_tree_name (tree, cprof_flame_graph_get_zoom (graph)) : NULL);
  return object;
}

static JsonObject *
describe_table (const CprofTable *table)
{
  JsonObject *object = json_object_new ();
  guint n_rows = table != NULL ? cprof_table_n_rows (table) : 0;
  GString *names = g_string_new (NULL);

  for (guint row = 0; row < MIN (n_rows, MAX_DESCRIBED_ROWS); row++)
    {
      g_autofree char *name =
          cprof_table_dup_text (table, row, cprof_table_name_column (table->klass));

      g_string_append_printf (names, "%s%s", row > 0 ? ", " : "", name);
    }
  json_object_set_int_member (object, "n_rows", n_rows);
  take_text (object, "names", g_string_free (names, FALSE));
  return object;
}

gboolean
cprof_page_is_opening_source (CprofPage *self)
{
  return self->source_timeout != 0;
}

JsonObject *
cprof_page_describe (CprofPage *self)
{
  JsonObject *object = json_object_new ();
  const CprofDetails *details = cprof_details_pane_get_details (self->details);
  uint32_t site = cprof_document_get_selection (self->document)->site;
  int64_t from_ns, to_ns;

  json_object_set_string_member (object, "view", gtk_stack_get_visible_child_name (self->views));
  json_object_set_object_member (object, "range",
                                 cprof_document_get_range (self->document, &from_ns, &to_ns)
                                     ? new_range (from_ns, to_ns)
                                     : NULL);
  json_object_set_int_member (object, "threads", cprof_document_n_chosen_threads (self->document));
  take_text (object, "selection",
             site != CPROF_NONE
                 ? cprof_word_site (cprof_document_get_catalog (self->document), site)
                 : NULL);
  json_object_set_string_member (object, "search", cprof_search_bar_get_result (self->search_bar));
  take_text (object, "details", details != NULL ? cprof_details_dup_text (details) : NULL);
  json_object_set_string_member (object, "legend", cprof_legend_get_text (self->legend));
  json_object_set_object_member (object, "timeline",
                                 describe_timeline (cprof_timeline_get_scene (self->timeline)));
  json_object_set_object_member (
      object, "flame-graph", describe_flame_graph (cprof_flame_view_get_graph (self->flame_view)));
  for (const CprofViewClass *view = cprof_views; view->name != NULL; view++)
    {
      CprofTableList *list =
          cprof_table_list_find (gtk_stack_get_child_by_name (self->views, view->name));

      if (list != NULL)
        json_object_set_object_member (object, view->name,
                                       describe_table (cprof_table_list_get_table (list)));
    }
  return object;
}

static gboolean
locate_heading (CprofScene *scene, const char *thread, gboolean wants_arrow, CprofRect *rect)
{
  for (guint i = 0; i < scene->bands->bands->len; i++)
    {
      const CprofBand *band = cprof_bands_get (scene->bands, i);
      g_autofree char *name = NULL;

      if (band->kind == CPROF_BAND_THREAD)
        name = cprof_word_thread (cprof_document_get_catalog (scene->document), band->thread);
      if (g_strcmp0 (name, thread) != 0)
        continue;
      *rect = cprof_scene_fold_rect (scene, band);
      rect->x += wants_arrow ? 0 : 2 * rect->width;
      return rect->y >= scene->bands_y_px && rect->y + rect->height <= scene->height_px;
    }
  return FALSE;
}

static gboolean
locate_in_timeline (CprofScene *scene, const char *kind, const char *name, CprofRect *rect)
{
  int64_t time_ns = g_ascii_strtoll (name, NULL, 10);
  CprofSelection selection;
  CprofBar bar;

  if (g_str_equal (kind, "ruler"))
    *rect = (CprofRect){ cprof_scene_x (scene, time_ns), scene->ruler_y_px, 0,
                         scene->bands_y_px - scene->ruler_y_px };
  else if (g_str_equal (kind, "overview"))
    *rect = (CprofRect){ scene->gutter_px + cprof_viewport_x (&scene->whole, time_ns), 0, 0,
                         scene->ruler_y_px };
  else if (g_str_equal (kind, "thread") || g_str_equal (kind, "fold"))
    return locate_heading (scene, name, g_str_equal (kind, "fold"), rect);
  else if (g_str_equal (kind, "bar") && cprof_scene_find_widest (scene, name, &bar))
    {
      selection = cprof_selection_of_bar (scene->bands->trace, &bar);
      return cprof_scene_selection_rect (scene, &selection, rect);
    }
  else
    return FALSE;
  return TRUE;
}

/* Returns the widget in whose coordinates @bounds are, or NULL. */
static GtkWidget *
locate_under (GtkWidget *widget, const char *kind, const char *name, graphene_rect_t *bounds)
{
  GtkWidget *found = NULL;
  CprofRect rect;

  if (!gtk_widget_get_mapped (widget))
    return NULL;
  graphene_rect_init (bounds, 0, 0, gtk_widget_get_width (widget), gtk_widget_get_height (widget));
  if (g_str_equal (kind, "widget") && g_strcmp0 (gtk_widget_get_name (widget), name) == 0)
    return widget;
  if (g_str_equal (kind, "text") && GTK_IS_LABEL (widget)
      && g_str_equal (gtk_label_get_text (GTK_LABEL (widget)), name))
    return widget;
  if (g_str_equal (kind, "bar") && CPROF_IS_FLAME_GRAPH (widget)
      && cprof_flame_graph_locate (CPROF_FLAME_GRAPH (widget), name, bounds))
    return widget;
  if (CPROF_IS_TIMELINE (widget)
      && locate_in_timeline (cprof_timeline_get_scene (CPROF_TIMELINE (widget)), kind, name, &rect))
    {
      graphene_rect_init (bounds, rect.x, rect.y, rect.width, rect.height);
      return widget;
    }
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && found == NULL;
       child = gtk_widget_get_next_sibling (child))
    found = locate_under (child, kind, name, bounds);
  return found;
}

gboolean
cprof_page_locate (CprofPage *self, const char *what, graphene_rect_t *bounds)
{
  g_auto (GStrv) parts = g_strsplit (what, ":", 2);
  GtkWidget *widget = g_strv_length (parts) == 2
                          ? locate_under (GTK_WIDGET (self), parts[0], parts[1], bounds)
                          : NULL;

  return widget != NULL
         && gtk_widget_compute_point (widget, GTK_WIDGET (gtk_widget_get_root (widget)),
                                      &GRAPHENE_POINT_INIT (bounds->origin.x, bounds->origin.y),
                                      &bounds->origin);
}
