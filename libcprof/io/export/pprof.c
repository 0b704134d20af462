/* Writes one source's stacks as a gzipped pprof profile. */
#include "analysis/heap/heap.h"
#include "io/export/long-texts.h"
#include "io/export/measure.h"
#include "io/export/proto.h"
#include "io/export/writer.h"
#include "util/pprof-schema.h"
#include "util/text.h"

#include "events/site-cache.h"

#include <math.h>

/* A location here is a source line, yet stores tell locations apart by address: each mapping gets a
 * range of this size, and each location an address in it. */
#define MAPPING_BYTES ((uint64_t) 1 << 32)

/* A heap's profile has these values in each sample, as those of Go and tcmalloc do. */
enum
{
  ALLOC_OBJECTS,
  ALLOC_SPACE,
  INUSE_OBJECTS,
  INUSE_SPACE,
  N_HEAP_VALUES,
};

/* Where a stack's innermost location is: a real frame with the calls inlined into it. */
typedef struct
{
  uint32_t chain;   /* a stack of Pprof.chains, from the real frame inwards */
  uint32_t callers; /* the source's stack above the real frame, or CPROF_NONE */
} Place;

/* The tables of a profile may be interleaved, so each entry is written when it is first needed. */
typedef struct
{
  CprofOutput *output;
  CprofCatalog *chains;
  GHashTable *copies;  /* of the trace's long texts, in chains */
  GHashTable *strings; /* these five hold indices or ids */
  GHashTable *files;   /* by address, since many functions may share a long path */
  GHashTable *mappings;
  GHashTable *functions;
  GHashTable *locations; /* the chains written; an id is a chain plus one */
} Pprof;

static void
write_field (Pprof *self, unsigned field, const GString *message)
{
  uint8_t *p = (uint8_t *) cprof_output_reserve (self->output, 20);

  p = cprof_put_varint (p, field << 3 | CPROF_WIRE_BYTES);
  cprof_output_advance (self->output, (char *) cprof_put_varint (p, message->len));
  cprof_output_write (self->output, message->str, message->len);
}

static void
write_number (Pprof *self, unsigned field, uint64_t value)
{
  uint8_t *p = (uint8_t *) cprof_output_reserve (self->output, 20);

  cprof_output_advance (self->output, (char *) cprof_proto_put_uint (p, field, value));
}

static uint64_t
intern_string (Pprof *self, const char *text)
{
  /* pprof prints names to terminals as they are. */
  g_autofree char *printable = cprof_text_printable (text != NULL ? text : "");
  g_autoptr (GString) entry = NULL;
  gpointer index;

  if (g_hash_table_lookup_extended (self->strings, printable, NULL, &index))
    return GPOINTER_TO_UINT (index);
  index = GUINT_TO_POINTER (g_hash_table_size (self->strings));
  entry = g_string_new (printable);
  write_field (self, PROFILE_STRING, entry);
  g_hash_table_insert (self->strings, g_steal_pointer (&printable), index);
  return GPOINTER_TO_UINT (index);
}

static uint64_t
intern_file (Pprof *self, const char *file)
{
  gpointer index;

  if (!g_hash_table_lookup_extended (self->files, file, NULL, &index))
    {
      index = GSIZE_TO_POINTER (intern_string (self, file));
      g_hash_table_insert (self->files, (gpointer) file, index);
    }
  return GPOINTER_TO_SIZE (index);
}

/* Sets @id for @key. Returns the start of its message if it is new, or NULL. */
static GString *
find_entry (GHashTable *table, gconstpointer key, uint64_t *id)
{
  GString *message;

  *id = GPOINTER_TO_UINT (g_hash_table_lookup (table, key));
  if (*id != 0)
    return NULL;
  *id = g_hash_table_size (table) + 1;
  g_hash_table_insert (table, (gpointer) key, GUINT_TO_POINTER (*id));
  message = g_string_new (NULL);
  cprof_proto_uint (message, ENTRY_ID, *id);
  return message;
}

static uint64_t
intern_mapping (Pprof *self, const char *module)
{
  uint64_t id;
  g_autoptr (GString) message = find_entry (self->mappings, module, &id);

  if (message == NULL)
    return id;
  /* The gap keeps pprof from joining neighbours, and the flags from looking for the binary. */
  cprof_proto_uint (message, MAPPING_START, 2 * id * MAPPING_BYTES);
  cprof_proto_uint (message, MAPPING_LIMIT, (2 * id + 1) * MAPPING_BYTES);
  cprof_proto_uint (message, MAPPING_FILE, intern_string (self, module));
  for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
    cprof_proto_uint (message, field, TRUE);
  write_field (self, PROFILE_MAPPING, message);
  return id;
}

static uint64_t
intern_function (Pprof *self, const CprofSite *site)
{
  uint64_t id;
  g_autoptr (GString) message =
      find_entry (self->functions, GUINT_TO_POINTER (site->function), &id);

  if (message == NULL)
    return id;
  /* With no system name, pprof leaves the name as it is. */
  cprof_proto_uint (message, FUNCTION_NAME,
                    intern_string (self, cprof_site_export_name (self->chains, site)));
  cprof_proto_uint (message, FUNCTION_FILE, intern_file (self, site->file));
  cprof_proto_uint (message, FUNCTION_START_LINE, site->function_line);
  write_field (self, PROFILE_FUNCTION, message);
  return id;
}

static uint64_t
intern_location (Pprof *self, uint32_t chain)
{
  uint64_t id = (uint64_t) chain + 1;
  g_autoptr (GString) message = NULL;
  const CprofSite *site;
  uint64_t mapping;

  if (!g_hash_table_add (self->locations, GUINT_TO_POINTER (chain)))
    return id;
  message = g_string_new (NULL);
  cprof_proto_uint (message, ENTRY_ID, id);
  do
    {
      const CprofStack *link = cprof_catalog_stack (self->chains, chain);
      size_t line = cprof_proto_open (message, LOCATION_LINE);

      site = cprof_catalog_site (self->chains, link->site);
      cprof_proto_uint (message, LINE_FUNCTION, intern_function (self, site));
      cprof_proto_uint (message, LINE_NUMBER, site->line);
      cprof_proto_close (message, line);
      chain = link->parent;
    }
  while (chain != CPROF_NONE);

  mapping = intern_mapping (self, site->module);
  cprof_proto_uint (message, LOCATION_MAPPING, mapping);
  cprof_proto_uint (message, LOCATION_ADDRESS, 2 * mapping * MAPPING_BYTES + id);
  write_field (self, PROFILE_LOCATION, message);
  return id;
}

/* A catalog knows its own copy of a long text without reading it again. */
static const char *
own_text (Pprof *self, const char *text)
{
  if (!cprof_text_is_long (text))
    return text;
  if (!g_hash_table_contains (self->copies, text))
    g_hash_table_insert (self->copies, (gpointer) text,
                         (gpointer) cprof_catalog_intern (self->chains, text, -1));
  return g_hash_table_lookup (self->copies, text);
}

static Place
find_place (Pprof *self, const Place *places, const CprofMeasureStack *stack)
{
  Place place = { CPROF_NONE, stack->parent };
  CprofSite site = *stack->site;

  site.name = own_text (self, site.name);
  site.module = own_text (self, site.module);
  site.file = own_text (self, site.file);
  if ((stack->site->flags & CPROF_SITE_INLINED) && stack->parent != CPROF_NONE)
    place = places[stack->parent];
  place.chain = cprof_catalog_intern_stack (self->chains, place.chain,
                                            cprof_catalog_intern_site (self->chains, &site));
  return place;
}

static void
write_sample (Pprof *self, const Place *places, uint32_t stack, const double *values,
              size_t n_values)
{
  g_autoptr (GString) message = g_string_new (NULL);
  size_t locations = cprof_proto_open (message, SAMPLE_LOCATIONS);

  for (; stack != CPROF_NONE; stack = places[stack].callers)
    cprof_proto_varint (message, intern_location (self, places[stack].chain));
  cprof_proto_close (message, locations);
  for (size_t i = 0; i < n_values; i++)
    cprof_proto_uint (message, SAMPLE_VALUE, (uint64_t) round (CLAMP (values[i], 0, 0x1p62)));
  write_field (self, PROFILE_SAMPLE, message);
}

/* What is in use is what was never freed, unless the peak was asked for. */
static void
add_heap_values (CprofCatalog *catalog, const CprofHeapStats *heap, CprofHeapMeasure measure,
                 double *all)
{
  for (guint i = 0; i < heap->stacks->len; i++)
    {
      const CprofHeapCosts *costs = &g_array_index (heap->stacks, CprofHeapCosts, i);
      const CprofHeapSum *in_use = measure == CPROF_HEAP_PEAK ? &costs->at_peak : &costs->leaked;
      double *values;

      if (costs->stack == CPROF_NONE)
        continue;
      values = all + (size_t) cprof_catalog_interned_stack (catalog, costs->stack) * N_HEAP_VALUES;
      values[ALLOC_OBJECTS] += costs->allocated.calls;
      values[ALLOC_SPACE] += costs->allocated.bytes;
      values[INUSE_OBJECTS] += in_use->calls;
      values[INUSE_SPACE] += in_use->bytes;
    }
}

static gboolean
write_samples (Pprof *self, CprofExportJob *job, const CprofSummary *summary, uint32_t source,
               GError **error)
{
  uint32_t n_stacks = cprof_measure_n_stacks (summary, source);
  g_autofree uint32_t *cuts = cprof_measure_cut (summary, source, job->warnings);
  g_autofree Place *places = g_new (Place, n_stacks);
  CprofHeapMeasure measure;
  const CprofHeapStats *heap = cprof_summary_heap_of_event (summary, source, &measure);
  size_t n_values = heap != NULL ? N_HEAP_VALUES : 1;
  g_autofree double *weights = g_new0 (double, n_stacks *n_values);
  gboolean is_rounded = FALSE;

  /* Stacks that differ only in their addresses make one sample. */
  if (heap != NULL)
    add_heap_values (summary->catalog, heap, measure, weights);
  for (uint32_t i = 0; heap == NULL && i < n_stacks; i++)
    weights[source == CPROF_SOURCE_SECTIONS ? i
                                            : cprof_catalog_interned_stack (summary->catalog, i)] +=
        cprof_measure_stack (summary, source, i).self;
  for (size_t i = 0; cuts != NULL && i < n_stacks; i++)
    for (size_t k = 0; cuts[i] < i && k < n_values; k++)
      {
        weights[cuts[i] * n_values + k] += weights[i * n_values + k];
        weights[i * n_values + k] = 0;
      }

  for (uint32_t i = 0; i < n_stacks; i++)
    {
      CprofMeasureStack stack = cprof_measure_cut_stack (summary, source, cuts, i);
      double weight = round (fmin (weights[i * n_values], 0x1p62));

      places[i] = find_place (self, places, &stack);
      is_rounded |= heap == NULL && weight != weights[i];
      if (weight > 0 || (heap != NULL && weights[i * n_values + INUSE_OBJECTS] > 0))
        write_sample (self, places, i, weights + i * n_values, n_values);
      if (i % 1024 == 0 && !cprof_export_goes_on (job, error))
        return FALSE;
    }
  if (is_rounded)
    cprof_export_warn (job, "pprof holds whole numbers of 63 bits, so weights were rounded");
  return TRUE;
}

/* Stores know these kinds of profile by pprof's names for them. */
static const char *
type_name (CprofCatalog *catalog, uint32_t source)
{
  const char *name = cprof_measure_name (catalog, source);

  if (source == CPROF_SOURCE_SECTIONS)
    return "wall";
  if (g_strv_contains ((const char *[]){ "cpu-clock", "task-clock", NULL }, name))
    return "cpu";
  return name;
}

static void
write_type (Pprof *self, unsigned field, const char *name, const char *unit)
{
  g_autoptr (GString) type = g_string_new (NULL);

  cprof_proto_uint (type, VALUE_TYPE, intern_string (self, name));
  cprof_proto_uint (type, VALUE_UNIT, intern_string (self, unit));
  write_field (self, field, type);
}

static void
write_heap_types (Pprof *self, CprofHeapMeasure measure)
{
  static const char *const names[N_HEAP_VALUES] = { "alloc_objects", "alloc_space", "inuse_objects",
                                                    "inuse_space" };
  static const int shown[CPROF_N_HEAP_MEASURES] = {
    [CPROF_HEAP_BYTES] = ALLOC_SPACE,
    [CPROF_HEAP_CALLS] = ALLOC_OBJECTS,
    [CPROF_HEAP_PEAK] = INUSE_SPACE,
    [CPROF_HEAP_LEAKED] = INUSE_SPACE,
  };

  for (int i = 0; i < N_HEAP_VALUES; i++)
    write_type (self, PROFILE_SAMPLE_TYPE, names[i],
                i == ALLOC_SPACE || i == INUSE_SPACE ? "bytes" : "count");
  write_type (self, PROFILE_PERIOD_TYPE, "space", "bytes");
  write_number (self, PROFILE_DEFAULT_SAMPLE_TYPE, intern_string (self, names[shown[measure]]));
}

static void
write_header (Pprof *self, CprofExportJob *job, const CprofSummary *summary, uint32_t source)
{
  int64_t origin_ns = cprof_catalog_info (job->catalog)->origin_wall_ns;
  g_autofree char *title = cprof_export_dup_title (job);
  CprofHeapMeasure measure;
  gboolean is_heap = cprof_summary_heap_of_event (summary, source, &measure) != NULL;
  double period = 1;

  /* The first string must be the empty one. */
  intern_string (self, "");
  if (is_heap)
    write_heap_types (self, measure);
  else
    {
      const char *unit = cprof_measure_unit (job->catalog, source);

      write_type (self, PROFILE_SAMPLE_TYPE, type_name (job->catalog, source), unit);
      write_type (self, PROFILE_PERIOD_TYPE, type_name (job->catalog, source), unit);
    }
  write_number (self, PROFILE_COMMENT, intern_string (self, title));

  if (is_heap)
    period = (double) MAX (summary->heap->interval_bytes, 1);
  else if (source != CPROF_SOURCE_SECTIONS && summary->start_ns != CPROF_UNKNOWN)
    {
      const CprofEventStats *stats = &g_array_index (summary->events, CprofEventStats, source);

      period = CLAMP (stats->weight / (double) stats->n_samples, 1, 0x1p62);
    }
  write_number (self, PROFILE_PERIOD, (uint64_t) round (period));
  if (summary->start_ns == CPROF_UNKNOWN)
    return;
  write_number (self, PROFILE_DURATION_NS, (uint64_t) (summary->end_ns - summary->start_ns));
  if (origin_ns != CPROF_UNKNOWN)
    write_number (self, PROFILE_TIME_NS, (uint64_t) origin_ns + (uint64_t) summary->start_ns);
}

/* pprof takes the first mapping for the program, so that goes to the heaviest function's module. */
static void
write_main_mapping (Pprof *self, const CprofSummary *summary, uint32_t source)
{
  const GArray *functions = g_array_index (summary->events, CprofEventStats, source).functions;
  const char *module = NULL;
  double heaviest = 0;

  for (guint i = 0; i < functions->len; i++)
    {
      const CprofFunctionStats *function = &g_array_index (functions, CprofFunctionStats, i);
      const CprofSite *site = cprof_catalog_site (summary->catalog, function->site);

      if (function->total > heaviest && site->module != NULL && strstr (site->module, ".so") == NULL
          && !(site->flags & CPROF_SITE_KERNEL))
        {
          heaviest = function->total;
          module = site->module;
        }
    }
  if (module != NULL)
    intern_mapping (self, cprof_catalog_intern (self->chains, module, -1));
}

static gboolean
write_summary (CprofExportJob *job, const CprofSummary *summary, GError **error)
{
  g_autoptr (CprofOutput) output = cprof_gzip_output_new (job->output);
  g_autoptr (CprofCatalog) chains = cprof_catalog_new ();
  g_autoptr (GHashTable) strings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) copies = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) files = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) mappings = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) functions = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) locations = g_hash_table_new (NULL, NULL);
  Pprof self = { output, chains, copies, strings, files, mappings, functions, locations };
  uint32_t source;

  if (!cprof_measure_pick (summary, job->options, &source, job->warnings, error))
    return FALSE;
  write_header (&self, job, summary, source);
  if (source != CPROF_SOURCE_SECTIONS)
    write_main_mapping (&self, summary, source);
  return write_samples (&self, job, summary, source, error) && cprof_output_commit (output, error);
}

const CprofWriterClass cprof_pprof_writer = { .write_summary = write_summary };
