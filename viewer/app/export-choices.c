/* The options of an export, as extra choices in its file chooser. */
#include "app/export-choices.h"

#include "common/wording.h"

#include <glib/gi18n.h>

typedef struct
{
  const char *name;
  const char *label;
  gboolean holds_everything; /* sections and samples together */
} FormatFacts;

static const FormatFacts formats[] = {
  { "perfetto", N_ ("Perfetto Trace…"), TRUE },    { "chrome", N_ ("Chrome Trace Events…"), TRUE },
  { "folded", N_ ("Folded Stacks…"), FALSE },      { "svg", N_ ("SVG Flame Graph…"), FALSE },
  { "vega-lite", N_ ("Vega-Lite Chart…"), FALSE }, { "html", N_ ("Web Page…"), TRUE },
  { "pprof", N_ ("pprof Profile…"), FALSE },       { "csv", N_ ("CSV Tables…"), TRUE },
};

static const struct
{
  CprofExportTraits trait;
  const char *id;
  const char *label;
  size_t offset; /* of a gboolean in the options */
} switches[] = {
  { CPROF_EXPORT_HAS_COMPRESS, "compress", N_ ("Compress"),
    offsetof (CprofExportOptions, compress) },
  { CPROF_EXPORT_HAS_SAMPLE_SPANS, "no-sample-spans", N_ ("No flame chart of samples"),
    offsetof (CprofExportOptions, no_sample_spans) },
  { CPROF_EXPORT_HAS_STRETCH, "drop-common-frames", N_ ("No start-up frames"),
    offsetof (CprofExportOptions, drop_common_frames) },
};

static const FormatFacts *
find_facts (const CprofExportFormat *format)
{
  for (size_t i = 0; i < G_N_ELEMENTS (formats); i++)
    if (g_str_equal (formats[i].name, format->name))
      return &formats[i];
  return NULL;
}

const char *
cprof_export_choices_label (const CprofExportFormat *format)
{
  return find_facts (format) != NULL ? _ (find_facts (format)->label) : format->description;
}

/* GTK warns when it is asked for a choice that was not added. */
static const char *
get_choice (GtkFileChooser *chooser, const char *id)
{
  return g_object_get_data (G_OBJECT (chooser), id) != NULL
             ? gtk_file_chooser_get_choice (chooser, id)
             : NULL;
}

static void
add_choice (GtkFileChooser *chooser, const char *id, const char *label, const char **values,
            const char **value_labels, const char *value)
{
  gtk_file_chooser_add_choice (chooser, id, label, values, value_labels);
  gtk_file_chooser_set_choice (chooser, id, value);
  g_object_set_data (G_OBJECT (chooser), id, chooser);
}

void
cprof_export_choices_add_scope (GtkFileChooser *chooser, CprofDocument *document,
                                gboolean prefers_filtered)
{
  if (cprof_document_is_filtered (document))
    add_choice (chooser, "scope", _ ("Only the chosen range and threads"), NULL, NULL,
                prefers_filtered ? "true" : "false");
}

gboolean
cprof_export_choices_is_filtered (GtkFileChooser *chooser)
{
  return g_strcmp0 (get_choice (chooser, "scope"), "true") == 0;
}

void
cprof_export_choices_add_source_files (GtkFileChooser *chooser, CprofDocument *document)
{
  g_autoptr (GPtrArray) kept = cprof_stored_sources_list (
      cprof_catalog_sources (cprof_trace_catalog (cprof_document_get_loaded_trace (document))));

  /* An empty box must not read as a promise that the copy has no source. */
  add_choice (chooser, "with-source",
              kept->len > 0 ? _ ("Add source files (those stored already are kept either way)")
                            : _ ("Add source files"),
              NULL, NULL, "false");
}

gboolean
cprof_export_choices_has_source_files (GtkFileChooser *chooser)
{
  return g_strcmp0 (get_choice (chooser, "with-source"), "true") == 0;
}

/* A source's value is "all", "sections" or the number of an event. The preferred one goes first,
 * since GTK 4.8 cannot preselect another. */
static void
add_source (GtkFileChooser *chooser, const CprofExportFormat *format, CprofPage *page)
{
  CprofSummary *summary = cprof_document_get_whole_summary (cprof_page_get_document (page));
  gboolean holds_everything = find_facts (format) == NULL || find_facts (format)->holds_everything;
  uint32_t shown = cprof_page_get_flame_options (page)->source;
  g_autoptr (GPtrArray) values = g_ptr_array_new_null_terminated (4, g_free, TRUE);
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (4, g_free, TRUE);

  if (summary == NULL)
    return;
  if (summary->sections->len > 0)
    {
      g_ptr_array_add (values, g_strdup ("sections"));
      g_ptr_array_add (names, cprof_word_source (summary->catalog, CPROF_SOURCE_SECTIONS));
    }
  for (uint32_t event = 0; event < summary->events->len; event++)
    if (g_array_index (summary->events, CprofEventStats, event).n_samples > 0)
      {
        int place = event == shown && !holds_everything ? 0 : -1;

        g_ptr_array_insert (values, place, g_strdup_printf ("%u", event));
        g_ptr_array_insert (names, place, cprof_word_source (summary->catalog, event));
      }
  if (values->len < 2)
    return;
  if (holds_everything)
    {
      g_ptr_array_insert (values, 0, g_strdup ("all"));
      g_ptr_array_insert (names, 0, g_strdup (_ ("Everything")));
    }
  add_choice (chooser, "source", _ ("Data"), (const char **) values->pdata,
              (const char **) names->pdata, values->pdata[0]);
}

void
cprof_export_choices_add (GtkFileChooser *chooser, const CprofExportFormat *format, CprofPage *page)
{
  if (format->traits & CPROF_EXPORT_HAS_SOURCE)
    add_source (chooser, format, page);
  for (size_t i = 0; i < G_N_ELEMENTS (switches); i++)
    if (format->traits & switches[i].trait)
      add_choice (chooser, switches[i].id, _ (switches[i].label), NULL, NULL, "false");
}

CprofExportOptions
cprof_export_choices_read (GtkFileChooser *chooser, const CprofExportFormat *format,
                           CprofPage *page)
{
  CprofCatalog *catalog = cprof_document_get_catalog (cprof_page_get_document (page));
  const CprofCallTreeOptions *shown = cprof_page_get_flame_options (page);
  const char *source = get_choice (chooser, "source");
  CprofExportOptions options = { 0 };

  if (g_strcmp0 (source, "sections") == 0)
    options.source = CPROF_TRACE_SOURCE_SECTIONS;
  else if (source != NULL && !g_str_equal (source, "all"))
    {
      options.source = CPROF_TRACE_SOURCE_SAMPLES;
      options.event = cprof_catalog_event (catalog, g_ascii_strtoull (source, NULL, 10))->name;
    }
  if (format->traits & CPROF_EXPORT_HAS_GRAPH)
    {
      options.by_line = !shown->by_function;
      options.bottom_up = shown->bottom_up;
    }
  for (size_t i = 0; i < G_N_ELEMENTS (switches); i++)
    G_STRUCT_MEMBER (gboolean, &options, switches[i].offset) =
        g_strcmp0 (get_choice (chooser, switches[i].id), "true") == 0;
  return options;
}
