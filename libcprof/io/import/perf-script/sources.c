/* Turns the address of a printed frame into a place in its file. Depending on its version and on
 * call chains, perf prints that place or the address in memory, so both are tried. */
#include "io/import/perf-script/sources.h"

#include "io/import/perf-script/line.h"
#include "io/import/symbolizer.h"

/* The newest mappings of a file that are searched. Each process that loads it adds one. */
#define MAX_SEARCH 1024

typedef struct
{
  uint64_t start;
  uint64_t length;
  uint64_t offset;
} Range;

struct CprofPerfSources
{
  CprofImporter *importer;
  CprofImportSymbolizer *symbolizer;
  GHashTable *ranges; /* arrays of Range, by interned path */
  GHashTable *sites;  /* what was returned, by a frame's number and whether it is a caller */
};

CprofPerfSources *
cprof_perf_sources_new (CprofImporter *importer)
{
  CprofPerfSources *self = g_new (CprofPerfSources, 1);

  *self = (CprofPerfSources){
    importer,
    cprof_import_symbolizer_new (importer),
    g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref),
    g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref),
  };
  return self;
}

void
cprof_perf_sources_free (CprofPerfSources *self)
{
  cprof_import_symbolizer_free (self->symbolizer);
  g_hash_table_unref (self->ranges);
  g_hash_table_unref (self->sites);
  g_free (self);
}

/* Returns the hexadecimal number after the first @label in @text, or 0. */
static uint64_t
find_number (const char *text, const char *label)
{
  const char *found = strstr (text, label);

  return found != NULL ? g_ascii_strtoull (found + strlen (label), NULL, 16) : 0;
}

/* A record ends in "[0xstart(0xlength) @ offset …]: r-xp /path". */
void
cprof_perf_sources_add_mapping (CprofPerfSources *self, CprofSlice record)
{
  g_autofree char *text = g_strndup (record.start, record.length);
  Range range = { find_number (text, ": ["), find_number (text, "("), find_number (text, " @ ") };
  const char *path = strstr (text, " /");
  GArray *ranges;

  if (path == NULL)
    return;
  path = cprof_catalog_intern (self->importer->catalog, path + 1, -1);
  ranges = g_hash_table_lookup (self->ranges, path);
  if (ranges == NULL)
    {
      ranges = g_array_new (FALSE, FALSE, sizeof range);
      g_hash_table_insert (self->ranges, (gpointer) path, ranges);
    }
  g_array_append_val (ranges, range);
}

static void
look_up (CprofPerfSources *self, const CprofName *frame, gboolean is_caller, GArray *sites)
{
  uint64_t address = g_ascii_strtoull (frame->text, NULL, 16);
  CprofImportFunctionPlace place = { .is_caller = is_caller };
  CprofPerfFrame parsed;
  const GArray *ranges;

  cprof_perf_parse_frame ((CprofSlice){ frame->text, strlen (frame->text) }, &parsed);
  if (parsed.is_kernel || parsed.page_offset < 0 || parsed.module.length == 0)
    return;
  place.path =
      cprof_catalog_intern (self->importer->catalog, parsed.module.start, parsed.module.length);
  place.function_offset = find_number (cprof_slice_end (parsed.symbol), "+");

  ranges = g_hash_table_lookup (self->ranges, place.path);
  for (guint i = 0; ranges != NULL && i < MIN (ranges->len, MAX_SEARCH); i++)
    {
      const Range *range = &g_array_index (ranges, Range, ranges->len - 1 - i);

      place.file_offset = address - range->start + range->offset;
      if (address - range->start < range->length
          && cprof_import_symbolize_in_function (self->symbolizer, &place, sites))
        return;
    }
  place.file_offset = address;
  cprof_import_symbolize_in_function (self->symbolizer, &place, sites);
}

const GArray *
cprof_perf_sources_find (CprofPerfSources *self, const CprofName *frame, gboolean is_caller)
{
  gpointer key = GSIZE_TO_POINTER ((gsize) frame->number * 2 + is_caller);
  GArray *sites = g_hash_table_lookup (self->sites, key);

  if (sites == NULL)
    {
      sites = g_array_new (FALSE, FALSE, sizeof (uint32_t));
      look_up (self, frame, is_caller, sites);
      g_hash_table_insert (self->sites, key, sites);
    }
  return sites->len > 0 ? sites : NULL;
}
