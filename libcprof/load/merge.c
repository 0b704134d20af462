/* Places traces on one clock, and reads each in turn into the writer. */
#include "load/merge.h"

#include "events/remap.h"
#include "io/native/writer.h"
#include "load/reader.h"

#include <sys/stat.h>

/* 73 years. Origins and offsets within this can be added and subtracted. */
#define MAX_SPAN_NS (INT64_C (1) << 61)
/* The year 2116. */
#define MAX_WALL_NS (INT64_C (1) << 62)

typedef struct
{
  const char *path;
  char *name;
  CprofInputFile *source; /* kept open only if it cannot be opened again */
  CprofFileHeader header;
  uint64_t size;
  int64_t place_ns; /* of its time 0, on the joint clock; or CPROF_UNKNOWN */
  int64_t offset_ns;
} Input;

/* The first warning on a key, and how many more traces have one. */
typedef struct
{
  char *text;
  guint n_more;
} Warning;

typedef struct
{
  GArray *inputs;
  const CprofFilter *filter;
  CprofSourcePacker *packer;
  CprofOutput *output;
  GPtrArray *messages;
  const CprofProgress *progress;
  uint64_t n_bytes;
  uint64_t n_bytes_done;
  const Input *current;

  CprofJoint joint;
  GHashTable *warnings;
  char *first_events;
  const char *first_title;
  gboolean all_have_waits;
  gboolean titles_differ;
  gboolean events_differ;
} Merger;

static void
clear_input (gpointer data)
{
  Input *input = data;

  g_clear_pointer (&input->source, cprof_input_file_free);
  g_free (input->name);
}

static void
free_warning (gpointer data)
{
  g_free (((Warning *) data)->text);
  g_free (data);
}

static void
clear_merger (Merger *self)
{
  cprof_joint_clear (&self->joint);
  g_array_unref (self->inputs);
  g_hash_table_unref (self->warnings);
  g_free (self->first_events);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Merger, clear_merger)

#define SAY(self, ...) g_ptr_array_add ((self)->messages, g_strdup_printf (__VA_ARGS__))

static Input *
input_at (const Merger *self, guint index)
{
  return &g_array_index (self->inputs, Input, index);
}

/* Reads the header and closes the file again, since there may be more inputs than descriptors. */
static gboolean
add_input (Merger *self, const char *path, GError **error)
{
  g_autoptr (CprofInputFile) source = cprof_input_file_open (path, FALSE, self->progress, error);
  Input input = { .path = path };
  struct stat status;

  if (source == NULL)
    return FALSE;
  input.name = g_strdup (source->name);
  input.header = source->header;
  input.size = fstat (source->fd, &status) == 0 ? status.st_size : 0;
  if (g_str_equal (path, "-") || !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    input.source = g_steal_pointer (&source);
  self->n_bytes += input.size;
  g_array_append_val (self->inputs, input);
  return TRUE;
}

static gboolean
has_monotonic (const CprofFileHeader *header)
{
  return header->boot_id[0] != '\0' && header->origin_monotonic_ns >= 0
         && header->origin_monotonic_ns < MAX_SPAN_NS;
}

static gboolean
has_wall (const CprofFileHeader *header)
{
  return header->origin_wall_ns >= 0 && header->origin_wall_ns < MAX_WALL_NS;
}

/* Sets each input's place on the joint clock. Traces of one boot keep their distances on the
 * monotonic clock, and the first of them ties that boot to the wall clock. Returns the number of
 * different clocks. */
static guint
place_inputs (Merger *self)
{
  g_autoptr (GHashTable) first_of_boot = g_hash_table_new (g_str_hash, g_str_equal);
  guint n_clocks = 0;

  for (guint i = 0; i < self->inputs->len; i++)
    {
      Input *input = input_at (self, i);
      CprofFileHeader *header = &input->header;
      const Input *first =
          has_monotonic (header) ? g_hash_table_lookup (first_of_boot, header->boot_id) : NULL;

      input->place_ns = CPROF_UNKNOWN;
      if (first != NULL)
        input->place_ns =
            first->place_ns + (header->origin_monotonic_ns - first->header.origin_monotonic_ns);
      else if (has_wall (header))
        {
          input->place_ns = header->origin_wall_ns;
          n_clocks++;
          if (has_monotonic (header))
            g_hash_table_insert (first_of_boot, header->boot_id, input);
        }
    }
  return n_clocks;
}

static void
align_clocks (Merger *self, CprofCatalog *catalog)
{
  CprofRunInfo *info = cprof_catalog_info (catalog);
  guint n_clocks = place_inputs (self), n_unplaced = 0;
  const Input *earliest = NULL, *unplaced = NULL;

  for (guint i = 0; i < self->inputs->len; i++)
    {
      const Input *input = input_at (self, i);

      if (input->place_ns == CPROF_UNKNOWN && n_unplaced++ == 0)
        unplaced = input;
      if (input->place_ns != CPROF_UNKNOWN
          && (earliest == NULL || input->place_ns < earliest->place_ns))
        earliest = input;
    }

  if (n_unplaced == 1)
    SAY (self, "%s does not say when it was recorded, so it starts at time 0", unplaced->name);
  else if (unplaced != NULL)
    SAY (self, "%s and %u more do not say when they were recorded, so they start at time 0",
         unplaced->name, n_unplaced - 1);
  if (n_clocks > 1)
    SAY (self,
         "the traces come from %u machines or boots, and are lined up by wall clock: only as well "
         "as those clocks agreed",
         n_clocks);
  if (earliest == NULL)
    return;

  for (guint i = 0; i < self->inputs->len; i++)
    {
      Input *input = input_at (self, i);

      if (input->place_ns != CPROF_UNKNOWN)
        input->offset_ns = MIN ((uint64_t) input->place_ns - earliest->place_ns, MAX_SPAN_NS);
    }
  info->origin_wall_ns = earliest->place_ns;
  if (n_clocks == 1 && has_monotonic (&earliest->header))
    {
      info->origin_monotonic_ns = earliest->header.origin_monotonic_ns;
      info->boot_id = cprof_catalog_intern (catalog, earliest->header.boot_id, -1);
    }
}

static gboolean
on_progress (double fraction, gpointer data, GError **error)
{
  Merger *self = data;
  double n_done = self->n_bytes_done + MAX (fraction, 0) * self->current->size;

  return cprof_output_check (self->output, error)
         && cprof_progress_update (self->progress, n_done / MAX (self->n_bytes, 1), error);
}

static void
gather_sources (Merger *self, const Input *input, CprofCatalog *catalog)
{
  g_autoptr (GPtrArray) kept = cprof_stored_sources_list (cprof_catalog_sources (catalog));

  if (kept->len > 0)
    SAY (self, "%s holds %u source file%s, and so does the new trace", input->name, kept->len,
         kept->len == 1 ? "" : "s");
  if (self->packer != NULL)
    cprof_source_packer_fill (self->packer, catalog,
                              g_str_equal (input->path, "-") ? NULL : input->path,
                              cprof_catalog_sources (catalog));
}

static gboolean
read_input (Merger *self, Input *input, CprofCatalog *catalog, CprofSink *sink, GError **error)
{
  g_autoptr (CprofInputFile) source = g_steal_pointer (&input->source);
  g_auto (GStrv) warnings = NULL;
  CprofReadOptions options = { .progress = &(CprofProgress){ on_progress, self } };
  CprofFilter shifted;

  if (self->filter != NULL)
    {
      shifted = *self->filter;
      shifted.from_ns = MAX (shifted.from_ns - input->offset_ns, 0);
      if (shifted.to_ns != INT64_MAX)
        shifted.to_ns = MAX (shifted.to_ns - input->offset_ns, 0);
      options.filter = &shifted;
      options.allows_nothing = self->inputs->len > 1;
    }

  self->current = input;
  if (source == NULL)
    source = cprof_input_file_open (input->path, FALSE, options.progress, error);
  if (source == NULL || !cprof_read_input_file (source, &options, catalog, sink, error))
    return FALSE;
  self->n_bytes_done += input->size;

  warnings = cprof_catalog_dup_warnings (catalog);
  for (char **warning = warnings; *warning != NULL; warning++)
    SAY (self, "%s: %s", input->name, *warning);
  gather_sources (self, input, catalog);
  return TRUE;
}

static void
join_warnings (Merger *self, const Input *input, CprofCatalog *from)
{
  g_auto (GStrv) pairs = cprof_catalog_dup_keys_and_warnings (from);

  for (char **pair = pairs; *pair != NULL; pair += 2)
    {
      Warning *warning = g_hash_table_lookup (self->warnings, pair[0]);

      if (warning == NULL)
        {
          warning = g_new0 (Warning, 1);
          warning->text = g_strdup_printf ("%s: %s", input->name, pair[1]);
          g_hash_table_insert (self->warnings, g_strdup (pair[0]), warning);
          cprof_catalog_warn (self->joint.catalog, pair[0], "%s", warning->text);
        }
      else
        cprof_catalog_warn (self->joint.catalog, pair[0], "%s (Likewise %u more of the traces.)",
                            warning->text, ++warning->n_more);
    }
}

static void
join_sources (Merger *self, const Input *input, CprofCatalog *from)
{
  g_autoptr (GPtrArray) sources = cprof_stored_sources_list (cprof_catalog_sources (from));

  for (guint i = 0; i < sources->len; i++)
    {
      const CprofStoredSource *source = sources->pdata[i];

      if (!cprof_stored_sources_add (cprof_catalog_sources (self->joint.catalog), source->file,
                                     source->text, source->length, source->may_differ))
        SAY (self, "%s has another text of %s than an earlier trace, whose text is kept",
             input->name, source->file);
    }
}

static int
compare_texts (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

static void
compare_events (Merger *self, const Input *input, CprofCatalog *from)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autofree char *events = NULL;

  for (uint32_t i = 0; i < cprof_catalog_n_events (from); i++)
    g_ptr_array_add (names, (gpointer) cprof_catalog_event (from, i)->name);
  if (names->len == 0 || self->events_differ)
    return;
  g_ptr_array_sort (names, compare_texts);
  g_ptr_array_add (names, NULL);
  events = g_strjoinv (", ", (char **) names->pdata);

  if (self->first_events == NULL)
    self->first_events = g_steal_pointer (&events);
  else if ((self->events_differ = !g_str_equal (events, self->first_events)))
    SAY (self,
         "the traces have different events: %s has samples of %s, and an earlier one of %s. Each "
         "event stays apart, and none is added to another",
         input->name, events, self->first_events);
}

static void
join_facts (Merger *self, const Input *input, CprofCatalog *from)
{
  CprofCatalog *catalog = self->joint.catalog;
  CprofRunInfo *info = cprof_catalog_info (catalog);
  const CprofRunInfo *own = cprof_catalog_info (from);
  const char *title = cprof_catalog_intern (catalog, own->title, -1);

  if (input == input_at (self, 0))
    self->first_title = title;
  self->titles_differ |= title != self->first_title;
  self->all_have_waits &= own->has_waits;
  if (own->state != CPROF_STATE_COMPLETE)
    info->state = CPROF_STATE_CUT;
  info->n_dropped += MIN (own->n_dropped, INT64_MAX - info->n_dropped);
  cprof_catalog_add_property (catalog, "merge.input", input->name);
  if (cprof_catalog_find_property (from, CPROF_PROPERTY_RANGE) != NULL)
    cprof_catalog_add_property (catalog, CPROF_PROPERTY_RANGE, "");
  if (cprof_catalog_find_property (from, CPROF_PROPERTY_THREADS) != NULL)
    cprof_catalog_add_property (catalog, CPROF_PROPERTY_THREADS, "");
  join_warnings (self, input, from);
  join_sources (self, input, from);
  compare_events (self, input, from);
}

static gboolean
join_inputs (Merger *self, CprofCatalog *catalog, CprofNativeWriter *writer, GError **error)
{
  CprofRunInfo *info = cprof_catalog_info (catalog);
  g_autofree char *title = g_strdup_printf ("%u merged traces", self->inputs->len);

  cprof_joint_init (&self->joint, catalog, cprof_native_writer_input (writer));
  align_clocks (self, catalog);
  for (guint i = 0; i < self->inputs->len; i++)
    {
      Input *input = input_at (self, i);
      g_autoptr (CprofCatalog) from = cprof_catalog_new ();
      g_autofree char *label = g_path_get_basename (input->name);
      g_autoptr (CprofRemap) remap = cprof_remap_new (from, &self->joint, input->offset_ns, label);

      if (!read_input (self, input, from, cprof_remap_input (remap), error))
        return FALSE;
      cprof_remap_finish (remap);
      join_facts (self, input, from);
      cprof_native_writer_flush (writer);
    }

  if (self->filter != NULL && cprof_catalog_n_threads (catalog) == 0)
    {
      g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY,
                           "--from, --to and --thread keep nothing of any of the traces");
      return FALSE;
    }
  if (self->joint.n_renumbered > 0)
    SAY (self,
         "%u process%s had a pid that an earlier trace has too. To keep them apart, a multiple of "
         "%d was added to the pid and its tids",
         self->joint.n_renumbered, self->joint.n_renumbered == 1 ? "" : "es", CPROF_PID_STEP);

  /* In a trace that has waits, a thread without any counts as always running. */
  info->has_waits = self->all_have_waits;
  info->title = self->first_title != NULL && !self->titles_differ
                    ? self->first_title
                    : cprof_catalog_intern (catalog, title, -1);
  return TRUE;
}

gboolean
cprof_merge (const char *const *paths, const CprofFilter *filter, CprofSourcePacker *packer,
             CprofOutput *output, GPtrArray *messages, const CprofProgress *progress,
             GError **error)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofNativeWriter) writer = cprof_native_writer_new (catalog, output);
  g_auto (Merger) self = {
    .inputs = g_array_new (FALSE, FALSE, sizeof (Input)),
    .filter = filter,
    .packer = packer,
    .output = output,
    .messages = messages,
    .progress = progress,
    .warnings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_warning),
    .all_have_waits = TRUE,
  };
  gboolean ok;

  g_array_set_clear_func (self.inputs, clear_input);
  for (; *paths != NULL; paths++)
    if (!add_input (&self, *paths, error))
      return FALSE;

  if (self.inputs->len == 1)
    ok =
        read_input (&self, input_at (&self, 0), catalog, cprof_native_writer_input (writer), error);
  else
    ok = join_inputs (&self, catalog, writer, error);
  if (ok)
    cprof_native_writer_finish (writer);
  return ok;
}
