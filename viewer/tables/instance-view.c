/* Has a worker collect a section's instances, and lists them one by one or in groups. */
#include "tables/instance-view.h"

#include "analysis/inspect.h"
#include "analysis/instances.h"
#include "analysis/tables/tables.h"
#include "common/job.h"
#include "common/meter.h"
#include "common/parts.h"
#include "common/wording.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <math.h>

/* GTK places rows with floats, which lose whole pixels in a longer list. */
#define MAX_LISTED 500000
#define MAX_OFFERED_SECTIONS 100
#define N_BINS 48

static const struct
{
  const char *title;
  const CprofTableClass *klass;
  const char *sort_key;
  size_t offset; /* of its rows in CprofInstances */
} groupings[] = {
  { N_ ("Each"), &cprof_instances_table, "length_ns", offsetof (CprofInstances, slowest) },
  { N_ ("By Annotation"), &cprof_note_totals_table, "total_ns",
    offsetof (CprofInstances, by_note) },
  { N_ ("By Thread"), &cprof_thread_totals_table, "total_ns",
    offsetof (CprofInstances, by_thread) },
};

struct _CprofInstanceView
{
  CprofListView parent;

  CprofJob job;
  uint32_t site;
  double from; /* the stretch of the histogram */
  double to;
  guint grouping;
  GArray *offered; /* of uint32_t: the sites in the drop-down */
  GBytes *result;  /* holds the CprofInstances, or is NULL */

  GtkDropDown *sections;
  GtkWidget *histogram;
  GtkLabel *ends[2];
  GtkLabel *count;
  GtkWidget *all_button;
};

typedef struct
{
  CprofTrace *trace;
  CprofFilter *filter;
  uint32_t site;
  int64_t min_ns;
  int64_t max_ns;
  CprofMatch *search; /* or NULL */
  CprofInstances *instances;
} Request;

G_DEFINE_FINAL_TYPE (CprofInstanceView, cprof_instance_view, CPROF_TYPE_LIST_VIEW)

static gboolean
is_site (CprofCatalog *catalog, uint32_t site, gconstpointer request)
{
  return site == ((const Request *) request)->site;
}

static gboolean
is_wanted (const CprofInstance *instance, gpointer data)
{
  const Request *request = data;

  return instance->length_ns >= request->min_ns && instance->length_ns <= request->max_ns
         && (request->search == NULL || cprof_match_has (request->search, instance->site)
             || cprof_match_has_text (request->search, instance->note));
}

static void
collect (gpointer data, const CprofProgress *progress)
{
  Request *request = data;
  g_autoptr (CprofMatch) match =
      cprof_match_new_by_test (cprof_trace_catalog (request->trace), is_site, request);
  g_autoptr (GError) error = NULL;

  request->instances = cprof_instances_of_trace (request->trace, request->filter, match, is_wanted,
                                                 request, MAX_LISTED, progress, &error);
}

static void
free_request (gpointer data)
{
  Request *request = data;

  g_clear_pointer (&request->instances, cprof_instances_unref);
  g_clear_pointer (&request->search, cprof_match_unref);
  cprof_document_filter_free (request->filter);
  cprof_trace_unref (request->trace);
  g_free (request);
}

static void
list_rows (CprofInstanceView *self)
{
  CprofSummary *summary = cprof_document_get_summary (self->parent.document);
  CprofTable table = { 0 };

  cprof_table_list_set_class (self->parent.list, groupings[self->grouping].klass,
                              groupings[self->grouping].sort_key);
  if (self->result == NULL || summary == NULL)
    return;
  table.scope = cprof_table_scope (summary, NULL);
  table.rows = G_STRUCT_MEMBER (GArray *, g_bytes_get_data (self->result, NULL),
                                groupings[self->grouping].offset);
  cprof_table_list_show_rows (self->parent.list, &table, self->result);
}

static void
on_collected (gpointer data, gpointer owner)
{
  CprofInstanceView *self = owner;
  CprofInstances *instances = g_steal_pointer (&((Request *) data)->instances);
  g_autofree char *count = cprof_word_count (instances->n_instances);
  g_autofree char *listed = cprof_word_count (instances->slowest->len);
  g_autofree char *text =
      instances->slowest->len < instances->n_instances
          ? g_strdup_printf (_ ("The slowest %s of %s instances"), listed, count)
          : g_strdup_printf (ngettext ("%s instance", "%s instances", instances->n_instances),
                             count);

  gtk_label_set_text (self->count, text);
  g_clear_pointer (&self->result, g_bytes_unref);
  self->result = g_bytes_new_with_free_func (instances, sizeof *instances,
                                             (GDestroyNotify) cprof_instances_unref, instances);
  list_rows (self);
}

static void
on_section_chosen (CprofInstanceView *self)
{
  uint32_t site =
      g_array_index (self->offered, uint32_t, gtk_drop_down_get_selected (self->sections));

  if (site != self->site)
    cprof_document_select_site (self->parent.document, site, CPROF_NONE);
}

/* Returns its place in the drop-down. Sections are only ever added, so an open menu stays. */
static guint
offer (CprofInstanceView *self, CprofCatalog *catalog, uint32_t site)
{
  for (guint i = 0; i < self->offered->len; i++)
    if (g_array_index (self->offered, uint32_t, i) == site)
      return i;
  g_array_append_val (self->offered, site);
  gtk_string_list_take (GTK_STRING_LIST (gtk_drop_down_get_model (self->sections)),
                        cprof_word_full_name (catalog, site));
  return self->offered->len - 1;
}

static void
update_sections (CprofInstanceView *self, const CprofSummary *whole)
{
  g_signal_handlers_block_by_func (self->sections, on_section_chosen, self);
  for (guint i = 0; i < MIN (whole->sections->len, MAX_OFFERED_SECTIONS); i++)
    offer (self, whole->catalog, g_array_index (whole->sections, CprofSectionStats, i).site);
  if (self->site == CPROF_NONE)
    self->site = g_array_index (self->offered, uint32_t, 0);
  gtk_drop_down_set_selected (self->sections, offer (self, whole->catalog, self->site));
  g_signal_handlers_unblock_by_func (self->sections, on_section_chosen, self);
}

/* Shows the histogram of @stats, which may be NULL, and sets the lengths that @request asks for. */
static void
update_histogram (CprofInstanceView *self, const CprofSectionStats *stats, Request *request)
{
  gboolean has_spread = stats != NULL && stats->max_ns > stats->min_ns;
  uint64_t bins[N_BINS];
  double low, ratio, slack;

  gtk_widget_set_visible (gtk_widget_get_parent (self->histogram), has_spread);
  gtk_widget_set_visible (self->all_button, has_spread && (self->from > 0 || self->to < 1));
  if (!has_spread)
    return;
  cprof_histogram_bin (&stats->lengths, stats->min_ns, stats->max_ns, bins, N_BINS);
  cprof_meter_set_bins (self->histogram, bins, N_BINS);
  cprof_meter_set_picked (self->histogram, self->from, self->to);
  for (int i = 0; i < 2; i++)
    {
      g_autofree char *text = cprof_text_duration (i == 0 ? stats->min_ns : stats->max_ns);

      gtk_label_set_text (self->ends[i], text);
    }

  low = MAX (stats->min_ns, 1);
  ratio = stats->max_ns / low;
  /* A long histogram knows lengths only within 1%, and a bin must list all that it counts. */
  slack = stats->lengths.n_buckets > 0 ? 1.008 : 1;
  if (self->from > 0)
    request->min_ns = (int64_t) (low * pow (ratio, self->from) / slack);
  if (self->to < 1)
    request->max_ns = (int64_t) fmin (low * pow (ratio, self->to) * slack, 0x1p62);
}

static void
cprof_instance_view_update (CprofListView *view, gboolean is_growing)
{
  CprofInstanceView *self = CPROF_INSTANCE_VIEW (view);
  CprofSummary *whole = cprof_document_get_whole_summary (view->document);
  CprofSummary *summary = cprof_document_get_summary (view->document);
  CprofMatch *search = cprof_document_get_match (view->document);
  Request *request;

  if (summary == NULL || whole == NULL || whole->sections->len == 0)
    return;
  update_sections (self, whole);
  request = g_new (Request, 1);
  *request = (Request){ cprof_trace_ref (cprof_document_get_trace (view->document)),
                        cprof_document_dup_filter (view->document),
                        self->site,
                        0,
                        INT64_MAX,
                        search != NULL ? cprof_match_ref (search) : NULL };
  update_histogram (self, cprof_summary_find_section (summary, self->site), request);
  (is_growing ? cprof_job_queue : cprof_job_start) (&self->job, request);
}

void
cprof_instance_view_pick (CprofInstanceView *self, double from, double to)
{
  self->from = from;
  self->to = to;
  cprof_list_view_refresh (self);
}

static void
pick_all (CprofInstanceView *self)
{
  cprof_instance_view_pick (self, 0, 1);
}

static void
on_selection_changed (CprofInstanceView *self)
{
  CprofSummary *whole = cprof_document_get_whole_summary (self->parent.document);
  uint32_t site = cprof_document_get_selection (self->parent.document)->site;

  if (whole == NULL || site == CPROF_NONE || site == self->site
      || cprof_summary_find_section (whole, site) == NULL)
    return;
  self->site = site;
  pick_all (self);
}

/* A group stands for its slowest instance. */
static void
on_row_selected (gpointer owner, const CprofTable *table, guint position)
{
  CprofDocument *document = ((CprofListView *) owner)->document;
  const void *row = cprof_table_row (table, position);
  const CprofInstance *instance =
      table->klass == &cprof_instances_table ? row : &((const CprofInstanceGroup *) row)->slowest;
  CprofBar bar;

  if (cprof_find_section (cprof_document_get_trace (document), instance->site, instance->thread,
                          instance->start_ns, &bar))
    cprof_document_select_bar (document, &bar);
  else
    cprof_document_select_site (document, instance->site, CPROF_NONE);
}

static void
on_row_activated (gpointer owner, const CprofTable *table, guint position)
{
  on_row_selected (owner, table, position);
  cprof_document_reveal (((CprofListView *) owner)->document);
}

static void
on_rows_changed (gpointer self)
{
  cprof_list_view_show_if_empty (self, groupings[CPROF_INSTANCE_VIEW (self)->grouping].klass
                                               == &cprof_note_totals_table
                                           ? _ ("No Annotations")
                                           : _ ("No Instances"));
}

static void
on_grouping_toggled (CprofInstanceView *self, GtkToggleButton *button)
{
  if (!gtk_toggle_button_get_active (button))
    return;
  self->grouping = GPOINTER_TO_UINT (g_object_get_data (G_OBJECT (button), "grouping"));
  list_rows (self);
}

static void
add_controls (CprofInstanceView *self)
{
  GtkWidget *choice = cprof_choice_new ();

  self->sections = GTK_DROP_DOWN (cprof_drop_down_new (_ ("Section")));
  g_signal_connect_object (self->sections, "notify::selected", G_CALLBACK (on_section_chosen), self,
                           G_CONNECT_SWAPPED);
  for (guint i = 0; i < G_N_ELEMENTS (groupings); i++)
    {
      GtkWidget *button = cprof_choice_add (choice, _ (groupings[i].title));

      g_object_set_data (G_OBJECT (button), "grouping", GUINT_TO_POINTER (i));
      g_signal_connect_swapped (button, "toggled", G_CALLBACK (on_grouping_toggled), self);
    }
  self->count = GTK_LABEL (cprof_label_new ("", NULL));
  g_object_set (self->count, "hexpand", TRUE, "margin-start", 6, NULL);
  self->all_button =
      g_object_new (GTK_TYPE_BUTTON, "label", _ ("All Lengths"), "visible", FALSE, NULL);
  g_signal_connect_swapped (self->all_button, "clicked", G_CALLBACK (pick_all), self);
  gtk_box_append (self->parent.controls, GTK_WIDGET (self->sections));
  gtk_box_append (self->parent.controls, choice);
  gtk_box_append (self->parent.controls, GTK_WIDGET (self->count));
  gtk_box_append (self->parent.controls, self->all_button);
}

static void
add_histogram (CprofInstanceView *self)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 9);

  self->histogram = g_object_new (CPROF_TYPE_METER, "height-request", 40, "hexpand", TRUE, "name",
                                  "instance-histogram", NULL);
  cprof_widget_set_title (self->histogram,
                          _ ("Click or drag to list the instances of those lengths"));
  cprof_meter_allow_picking (self->histogram);
  g_signal_connect_swapped (self->histogram, "picked", G_CALLBACK (cprof_instance_view_pick), self);
  for (int i = 0; i < 2; i++)
    {
      self->ends[i] = g_object_new (GTK_TYPE_LABEL, "valign", GTK_ALIGN_END, NULL);
      gtk_widget_add_css_class (GTK_WIDGET (self->ends[i]), "caption");
    }
  gtk_widget_add_css_class (box, "view-controls");
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->ends[0]));
  gtk_box_append (GTK_BOX (box), self->histogram);
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->ends[1]));
  gtk_box_insert_child_after (GTK_BOX (self), box, GTK_WIDGET (self->parent.controls));
}

static void
cprof_instance_view_dispose (GObject *object)
{
  CprofInstanceView *self = CPROF_INSTANCE_VIEW (object);

  cprof_job_cancel (&self->job);
  g_clear_pointer (&self->result, g_bytes_unref);
  g_clear_pointer (&self->offered, g_array_unref);
  G_OBJECT_CLASS (cprof_instance_view_parent_class)->dispose (object);
}

static void
cprof_instance_view_class_init (CprofInstanceViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cprof_instance_view_dispose;
  klass->parent_class.update = cprof_instance_view_update;
}

static void
cprof_instance_view_init (CprofInstanceView *self)
{
  static const CprofJobClass job = { collect, on_collected, free_request };

  cprof_job_init (&self->job, &job, self);
  self->site = CPROF_NONE;
  self->to = 1;
  self->offered = g_array_new (FALSE, FALSE, sizeof (uint32_t));
  add_controls (self);
  add_histogram (self);
}

GtkWidget *
cprof_instance_view_new (CprofDocument *document)
{
  static const CprofTableListHooks hooks = { on_row_selected, on_row_activated, on_rows_changed,
                                             cprof_list_view_open_menu };
  CprofInstanceView *self =
      cprof_list_view_new (CPROF_TYPE_INSTANCE_VIEW, document, _ ("Instances"), &hooks);

  cprof_document_watch (document, "selection-changed", G_CALLBACK (on_selection_changed), self);
  cprof_document_watch (document, "search-changed", G_CALLBACK (cprof_list_view_refresh), self);
  return GTK_WIDGET (self);
}
