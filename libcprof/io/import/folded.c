/* Reads folded stacks: frames from the root down joined by ";", a space and a weight. */
#include "io/import/importer.h"

#define N_SNIFFED_LINES 200

/* Splits the weight off the end of @line. */
static gboolean
split_line (CprofSlice line, CprofSlice *frames, double *weight)
{
  const char *end = cprof_slice_end (line);
  const char *number = end;

  while (number > line.start && !cprof_is_blank (number[-1]))
    number--;
  *frames = cprof_slice_trim (cprof_slice (line.start, number));
  return cprof_parse_weight (cprof_slice (number, end), weight);
}

gboolean
cprof_folded_starts (CprofSlice text)
{
  const char *newline = cprof_slice_find (text, "\n");
  CprofSlice line = cprof_slice_trim (newline != NULL ? cprof_slice (text.start, newline) : text);
  CprofSlice frames;
  double weight;

  return !cprof_line_is_idle (line) && split_line (line, &frames, &weight) && frames.length > 0;
}

gboolean
cprof_folded_sniff (const CprofTextInput *input)
{
  const char *position = input->next;
  int n_lines = 0;
  int n_weighed = 0;
  int n_joined = 0;
  CprofSlice line;

  while (n_lines < N_SNIFFED_LINES && cprof_text_input_peek_line (input, &position, &line))
    if (!cprof_line_is_idle (line))
      {
        CprofSlice frames;
        double weight;

        n_lines++;
        if (split_line (line, &frames, &weight) && frames.length > 0)
          {
            n_weighed++;
            n_joined += cprof_slice_find (frames, ";") != NULL;
          }
      }

  /* Any text may have a line that ends in a number. */
  return n_weighed * 3 > n_lines * 2 || (n_joined > 0 && n_joined * 10 >= n_lines);
}

static uint32_t
intern_frame (CprofCatalog *catalog, const char *text)
{
  static const struct
  {
    const char *suffix;
    uint32_t flags;
  } marks[] = {
    { "_[k]", CPROF_SITE_KERNEL },
    { "_[i]", CPROF_SITE_INLINED },
    /* How a virtual machine ran the function: compiled, interpreted, or at its first tier. */
    { "_[j]", 0 },
    { "_[0]", 0 },
    { "_[1]", 0 },
  };
  g_autofree char *name = g_strdup (text);
  CprofSite site = { .name = name, .flags = CPROF_SITE_FRAME };

  if (g_str_equal (name, "[truncated]"))
    return cprof_catalog_stack (catalog, cprof_catalog_intern_truncated (catalog))->site;

  for (size_t i = 0; i < G_N_ELEMENTS (marks); i++)
    if (g_str_has_suffix (name, marks[i].suffix) && strlen (name) > strlen (marks[i].suffix))
      {
        name[strlen (name) - strlen (marks[i].suffix)] = '\0';
        site.flags |= marks[i].flags;
      }
  if (g_str_equal (name, "[unknown]"))
    site.flags |= CPROF_SITE_UNNAMED;
  return cprof_catalog_intern_site (catalog, &site);
}

/* Returns CPROF_NONE if there is no frame, or too many. */
static uint32_t
intern_stack (CprofImporter *importer, CprofSlice frames)
{
  const char *end = cprof_slice_end (frames);
  uint32_t stack = CPROF_NONE;
  uint32_t depth = 0;

  for (const char *p = frames.start; p < end;)
    {
      const char *stop = memchr (p, ';', end - p);
      CprofSlice text = cprof_slice_trim (cprof_slice (p, stop != NULL ? stop : end));
      CprofName *name;

      p = stop != NULL ? stop + 1 : end;
      if (text.length == 0)
        continue;
      if (++depth > CPROF_IMPORT_MAX_DEPTH)
        {
          cprof_importer_fail_depth (importer, importer->input.line);
          return CPROF_NONE;
        }
      name = cprof_names_get (&importer->names, text);
      if (name->site == CPROF_NONE)
        name->site = intern_frame (importer->catalog, name->text);
      stack = cprof_catalog_intern_stack (importer->catalog, stack, name->site);
    }
  return stack;
}

void
cprof_folded_read (CprofImporter *importer)
{
  CprofEvent sample = {
    .kind = CPROF_EVENT_SAMPLE,
    .time_ns = CPROF_UNKNOWN,
    .thread = cprof_importer_thread (importer, CPROF_IMPORT_NO_ID, CPROF_IMPORT_NO_ID),
    .event = cprof_catalog_intern_event (importer->catalog, CPROF_IMPORT_EVENT, CPROF_UNIT_COUNT),
  };
  uint64_t n_stacks = 0;
  uint64_t n_with_two_numbers = 0;
  CprofSlice line;

  while (cprof_text_input_read_line (&importer->input, &line))
    {
      CprofInputPosition place = { importer->input.line };
      CprofSlice frames;
      double other;

      if (cprof_line_is_idle (line))
        continue;
      if (!split_line (line, &frames, &sample.weight))
        {
          cprof_importer_skip (importer, place, "line",
                               "the line does not end in a weight such as 12 or 0.5");
          continue;
        }
      sample.stack = intern_stack (importer, frames);
      if (sample.stack == CPROF_NONE)
        {
          cprof_importer_skip (importer, place, "line", "the line has a weight but no stack");
          continue;
        }

      importer->has_content = TRUE;
      cprof_sink_push (importer->sink, &sample);
      if (n_with_two_numbers == n_stacks++ && split_line (frames, &frames, &other)
          && frames.length > 0)
        n_with_two_numbers++;
    }

  if (n_stacks > 1 && n_with_two_numbers == n_stacks)
    cprof_catalog_warn (importer->catalog, "import.columns",
                        "every line ends in two numbers, and only the last is read as the "
                        "weight; to compare two profiles, give both to `cprof diff`");
}
