/* Reads the samples of trace-event JSON: those that name a member of "stackFrames", those that list
 * their "stack", and V8's profiles, whole or in chunks. A frame may be defined after its use. */
#include "io/import/chrome/chrome.h"

#define VISITING (CPROF_NONE - 1)
/* V8 samples by the clock, whether its thread runs or waits. */
#define V8_EVENT "wall"
/* Its usual interval. Any more time before the first sample is the profiler's own start. */
#define V8_MAX_FIRST_NS 1000000

typedef struct
{
  uint32_t site;   /* CPROF_NONE until defined */
  uint32_t parent; /* a frame, or CPROF_NONE */
  uint32_t stack;  /* CPROF_NONE until resolved */
  CprofInputPosition first_use;
} Frame;

/* A V8 profile, whose chunks give each time as a step from the last. */
typedef struct
{
  int64_t time_ns;
  uint32_t thread;
  int64_t weighed_ns; /* its start, and then the last sample that has a weight */
  gboolean has_weighed;
} Profile;

struct CprofChromeSamples
{
  CprofNames ids; /* the site of an entry is the index of its frame or profile */
  CPROF_LIST (Frame) frames;
  CPROF_LIST (Profile) profiles;
  CPROF_LIST (uint32_t) path;
  CPROF_LIST (uint32_t) owners; /* the profile of each sample, by its order, or CPROF_NONE */
};

CprofChromeSamples *
cprof_chrome_samples_new (void)
{
  return g_new0 (CprofChromeSamples, 1);
}

void
cprof_chrome_samples_free (CprofChromeSamples *samples)
{
  cprof_names_clear (&samples->ids);
  CPROF_LIST_CLEAR (&samples->frames);
  CPROF_LIST_CLEAR (&samples->profiles);
  CPROF_LIST_CLEAR (&samples->path);
  CPROF_LIST_CLEAR (&samples->owners);
  g_free (samples);
}

/* Looks up @id among those of one @kind and @owner. */
static CprofName *
find_id (CprofChrome *self, char kind, uint32_t owner, CprofSlice id)
{
  char prefix[] = { kind,
                    '0' + (owner & 63),
                    '0' + (owner >> 6 & 63),
                    '0' + (owner >> 12 & 63),
                    '0' + (owner >> 18 & 63),
                    '0' + (owner >> 24 & 63) };

  g_string_truncate (self->text, 0);
  g_string_append_len (self->text, prefix, sizeof prefix);
  /* A writer that keeps numbers as doubles refers to "1" as 1.0. */
  if (cprof_slice_ends (id, ".0"))
    id.length -= strlen (".0");
  g_string_append_len (self->text, id.start, id.length);
  return cprof_names_get (&self->samples->ids, (CprofSlice){ self->text->str, self->text->len });
}

static uint32_t
add_frame (CprofChromeSamples *samples, uint32_t stack)
{
  *CPROF_LIST_ADD (&samples->frames) = (Frame){ CPROF_NONE, CPROF_NONE, stack };
  return samples->frames.length - 1;
}

/* Finds a frame of a V8 @profile, or with CPROF_NONE one of "stackFrames". */
static uint32_t
find_frame (CprofChrome *self, uint32_t profile, const CprofJsonValue *id)
{
  CprofName *entry = find_id (self, 'f', profile, id->text);

  if (entry->site == CPROF_NONE)
    entry->site = add_frame (self->samples, CPROF_NONE);
  return entry->site;
}

static uint32_t
intern_site (CprofChrome *self, const CprofJsonValue *name, const CprofJsonValue *module,
             const CprofJsonValue *file, uint32_t line)
{
  const CprofName *texts[] = { cprof_chrome_name (self, name), cprof_chrome_name (self, module),
                               cprof_chrome_name (self, file) };
  CprofSite site = {
    .name = texts[0] != NULL ? texts[0]->text : "(anonymous)",
    .module = texts[1] != NULL ? texts[1]->text : NULL,
    .file = texts[2] != NULL ? texts[2]->text : NULL,
    .line = line,
    .function_line = line,
    .flags = CPROF_SITE_FRAME,
  };
  g_autofree char *path = NULL;

  if (site.file != NULL && g_str_has_prefix (site.file, "file://"))
    path = g_filename_from_uri (site.file, NULL, NULL);
  site.file = path ?: site.file;
  return cprof_catalog_intern_site (self->importer->catalog, &site);
}

static void
define_frame (CprofChrome *self, uint32_t profile, const CprofJsonValue *id,
              const CprofJsonValue *object, uint32_t site)
{
  CprofJsonValue parent_id = cprof_json_member (object, "parent");
  uint32_t parent =
      cprof_json_is_given (&parent_id) ? find_frame (self, profile, &parent_id) : CPROF_NONE;
  uint32_t frame = find_frame (self, profile, id);

  self->samples->frames.items[frame].site = site;
  if (parent != CPROF_NONE)
    self->samples->frames.items[frame].parent = parent;
}

void
cprof_chrome_add_frame (CprofChrome *self, const CprofJsonValue *id, const CprofJsonValue *frame)
{
  CprofJsonValue name = cprof_json_member (frame, "name");
  CprofJsonValue category = cprof_json_member (frame, "category");

  define_frame (self, CPROF_NONE, id, frame,
                intern_site (self, &name, &category, &CPROF_JSON_NOTHING, 0));
}

/* Keeps @sample, whose stack is for now a frame. */
static void
keep_sample (CprofChrome *self, CprofImportSample sample, CprofInputPosition place)
{
  Frame *frame = &self->samples->frames.items[sample.stack];

  if (frame->first_use.line == 0)
    frame->first_use = place;
  sample.order = self->importer->samples.length;
  *CPROF_LIST_ADD (&self->importer->samples) = sample;
  cprof_importer_keep_time (self->importer, sample.time_ns);
}

/* Returns a frame for a list of names, the root first, or CPROF_NONE if it is empty. */
static uint32_t
read_stack (CprofChrome *self, const CprofChromeEvent *event)
{
  CprofJsonIter iter = cprof_json_iter (cprof_chrome_field (event, CPROF_CHROME_STACK));
  CprofJsonValue none = CPROF_JSON_NOTHING;
  CprofJsonValue key;
  CprofJsonValue name;
  uint32_t stack = CPROF_NONE;

  for (uint32_t depth = 0; cprof_json_iter_next (&iter, &key, &name); depth++)
    {
      if (depth == CPROF_IMPORT_MAX_DEPTH)
        {
          cprof_importer_fail_depth (self->importer, event->place.line);
          break;
        }
      stack = cprof_catalog_intern_stack (self->importer->catalog, stack,
                                          intern_site (self, &name, &none, &none, 0));
    }
  return stack == CPROF_NONE ? CPROF_NONE : add_frame (self->samples, stack);
}

void
cprof_chrome_add_sample (CprofChrome *self, const CprofChromeEvent *event)
{
  const CprofJsonValue *sf = cprof_chrome_field (event, CPROF_CHROME_SF);
  const CprofJsonValue *weight = cprof_chrome_field (event, CPROF_CHROME_WEIGHT);
  const CprofName *name = cprof_chrome_name (self, cprof_chrome_field (event, CPROF_CHROME_NAME));
  CprofImportSample sample = { .weight = 1 };

  if (event->present == 0 || !cprof_chrome_time (self, event, &sample.time_ns))
    return;
  if (cprof_json_is_given (weight) && !cprof_parse_weight (weight->text, &sample.weight))
    {
      cprof_importer_skip (self->importer, event->place, "sample", "\"weight\" is not a number");
      return;
    }
  sample.stack =
      cprof_json_is_given (sf) ? find_frame (self, CPROF_NONE, sf) : read_stack (self, event);
  if (sample.stack == CPROF_NONE)
    {
      cprof_importer_skip (self->importer, event->place, "sample",
                           "a sample has neither \"sf\" nor \"stack\"");
      return;
    }
  sample.thread = cprof_chrome_thread (self, event);
  sample.event =
      cprof_importer_event (self->importer, event->place,
                            name != NULL ? name->text : CPROF_IMPORT_EVENT, CPROF_UNIT_COUNT);
  if (sample.event != CPROF_NONE)
    keep_sample (self, sample, event->place);
}

/* Chunks name each node's parent, and whole profiles its children. */
static void
adopt_children (CprofChrome *self, uint32_t profile, const CprofJsonValue *id,
                const CprofJsonValue *node)
{
  CprofJsonValue children = cprof_json_member (node, "children");
  CprofJsonIter iter = cprof_json_iter (&children);
  uint32_t parent = find_frame (self, profile, id);
  CprofJsonValue key;
  CprofJsonValue child;

  while (cprof_json_iter_next (&iter, &key, &child))
    {
      uint32_t frame = find_frame (self, profile, &child);

      self->samples->frames.items[frame].parent = parent;
    }
}

static void
read_nodes (CprofChrome *self, uint32_t profile, const CprofJsonValue *nodes)
{
  CprofJsonIter iter = cprof_json_iter (nodes);
  CprofJsonValue key;
  CprofJsonValue node;

  while (cprof_json_iter_next (&iter, &key, &node))
    {
      CprofJsonValue id = cprof_json_member (&node, "id");
      CprofJsonValue call = cprof_json_member (&node, "callFrame");
      CprofJsonValue name = cprof_json_member (&call, "functionName");
      CprofJsonValue url = cprof_json_member (&call, "url");
      int64_t line;

      /* V8 counts lines from 0. */
      if (!cprof_parse_scaled (cprof_json_member (&call, "lineNumber").text, 0, &line) || line < 0
          || line >= UINT32_MAX)
        line = -1;
      define_frame (self, profile, &id, &node,
                    intern_site (self, &name, &CPROF_JSON_NOTHING, &url, line + 1));
      adopt_children (self, profile, &id, &node);
    }
}

/* V8 goes on sampling while its thread has nothing to do. */
static gboolean
is_idle (CprofChrome *self, uint32_t frame)
{
  uint32_t site = self->samples->frames.items[frame].site;

  return site != CPROF_NONE
         && g_str_equal (cprof_catalog_site (self->importer->catalog, site)->name, "(idle)");
}

static void
read_samples (CprofChrome *self, const CprofChromeEvent *event, uint32_t number,
              const CprofJsonValue *chunk, const CprofJsonValue *steps)
{
  Profile *profile = &self->samples->profiles.items[number];
  CprofJsonValue nodes = cprof_json_member (chunk, "nodes");
  CprofJsonValue ids = cprof_json_member (chunk, "samples");
  CprofJsonIter id_iter = cprof_json_iter (&ids);
  CprofJsonIter step_iter = cprof_json_iter (steps);
  CprofImportSample sample = { .thread = profile->thread, .event = CPROF_NONE };
  CprofJsonValue key;
  CprofJsonValue id;

  read_nodes (self, number, &nodes);
  while (cprof_json_iter_next (&id_iter, &key, &id))
    {
      CprofJsonValue step;
      int64_t step_ns;

      if (!cprof_json_iter_next (&step_iter, &key, &step)
          || !cprof_parse_scaled (step.text, 3, &step_ns)
          || ABS (profile->time_ns + step_ns) >= CPROF_IMPORT_MAX_NS)
        {
          cprof_importer_skip (self->importer, event->place, "sample",
                               "a sample has no number in \"timeDeltas\"");
          continue;
        }
      if (sample.event == CPROF_NONE)
        sample.event = cprof_importer_event (self->importer, event->place, V8_EVENT, CPROF_UNIT_NS);
      if (sample.event == CPROF_NONE)
        continue;
      sample.time_ns = profile->time_ns += step_ns;
      sample.stack = find_frame (self, number, &id);
      while (self->samples->owners.length < self->importer->samples.length)
        *CPROF_LIST_ADD (&self->samples->owners) = CPROF_NONE;
      *CPROF_LIST_ADD (&self->samples->owners) = number;
      keep_sample (self, sample, event->place);
    }
}

void
cprof_chrome_add_whole_profile (CprofChrome *self, const CprofChromeEvent *event,
                                const CprofJsonValue *whole)
{
  CprofJsonValue steps = cprof_json_member (whole, "timeDeltas");
  Profile profile = { .thread = cprof_chrome_thread (self, event) };

  if (!cprof_parse_scaled (cprof_json_member (whole, "startTime").text, 3, &profile.time_ns))
    {
      cprof_importer_skip (self->importer, event->place, "profile",
                           "a V8 CPU profile has no number in \"startTime\"");
      return;
    }
  profile.weighed_ns = profile.time_ns;
  *CPROF_LIST_ADD (&self->samples->profiles) = profile;
  read_samples (self, event, self->samples->profiles.length - 1, whole, &steps);
}

void
cprof_chrome_add_profile (CprofChrome *self, const CprofChromeEvent *event)
{
  CprofSlice name = cprof_chrome_field (event, CPROF_CHROME_NAME)->text;
  CprofJsonValue data = cprof_json_member (cprof_chrome_field (event, CPROF_CHROME_ARGS), "data");
  CprofJsonValue chunk = cprof_json_member (&data, "cpuProfile");
  CprofJsonValue steps = cprof_json_member (&data, "timeDeltas");
  CprofName *entry;
  Profile profile = { 0 };

  if (event->present & (1u << CPROF_CHROME_SF | 1u << CPROF_CHROME_STACK))
    {
      cprof_chrome_add_sample (self, event);
      return;
    }
  if (!cprof_slice_is (name, "Profile") && !cprof_slice_is (name, "ProfileChunk"))
    {
      cprof_chrome_leave_out (self, event, 'P');
      return;
    }

  /* Chunks come from the profiler's thread; the first event is on the one profiled. */
  entry = find_id (self, 'p', cprof_names_hash (cprof_chrome_field (event, CPROF_CHROME_PID)->text),
                   cprof_chrome_field (event, CPROF_CHROME_ID)->text);
  if (entry->site == CPROF_NONE)
    {
      if (!cprof_parse_scaled (cprof_json_member (&data, "startTime").text, 3, &profile.time_ns)
          && !cprof_chrome_time (self, event, &profile.time_ns))
        return;
      profile.thread = cprof_chrome_thread (self, event);
      profile.weighed_ns = profile.time_ns;
      entry->site = self->samples->profiles.length;
      *CPROF_LIST_ADD (&self->samples->profiles) = profile;
    }
  read_samples (self, event, entry->site, &chunk, &steps);
}

/* Returns the stack of a defined frame. Where its callers are missing or go in a circle, the stack
 * counts as truncated. */
static uint32_t
resolve (CprofChrome *self, uint32_t index)
{
  CprofChromeSamples *samples = self->samples;
  CprofCatalog *catalog = self->importer->catalog;
  Frame *frames = samples->frames.items;
  uint32_t stack = CPROF_NONE;

  for (;
       index != CPROF_NONE && frames[index].stack == CPROF_NONE && frames[index].site != CPROF_NONE;
       index = frames[index].parent)
    {
      frames[index].stack = VISITING;
      *CPROF_LIST_ADD (&samples->path) = index;
    }
  if (index != CPROF_NONE)
    stack = frames[index].stack < VISITING ? frames[index].stack
                                           : cprof_catalog_intern_truncated (catalog);

  while (samples->path.length > 0)
    {
      Frame *frame = &frames[samples->path.items[--samples->path.length]];

      stack = frame->stack = cprof_catalog_intern_stack (catalog, stack, frame->site);
    }
  if (cprof_catalog_stack (catalog, stack)->depth >= CPROF_IMPORT_MAX_DEPTH)
    cprof_importer_fail_depth (self->importer, 0);
  return stack;
}

/* V8's intervals are uneven. Like any sample of a clock, each weighs the time since the one before.
 * Call it in time order. Returns whether @sample is one of V8's. */
static gboolean
weigh (CprofChromeSamples *samples, CprofImportSample *sample)
{
  Profile *profile;

  if (sample->order >= samples->owners.length || samples->owners.items[sample->order] == CPROF_NONE)
    return FALSE;
  profile = &samples->profiles.items[samples->owners.items[sample->order]];
  sample->weight = (double) CLAMP (sample->time_ns - profile->weighed_ns, 0,
                                   profile->has_weighed ? INT64_MAX : V8_MAX_FIRST_NS);
  profile->weighed_ns = sample->time_ns;
  profile->has_weighed = TRUE;
  return TRUE;
}

void
cprof_chrome_push_samples (CprofChrome *self)
{
  CprofImporter *importer = self->importer;

  cprof_importer_sort_samples (importer);
  for (size_t i = 0; i < importer->samples.length; i++)
    {
      CprofImportSample *sample = &importer->samples.items[i];
      const Frame *frame = &self->samples->frames.items[sample->stack];

      if (weigh (self->samples, sample) && is_idle (self, sample->stack))
        {
          sample->stack = CPROF_NONE;
          continue;
        }
      if (frame->stack == CPROF_NONE && frame->site == CPROF_NONE)
        {
          cprof_importer_skip (importer, frame->first_use, "sample",
                               "a sample names a stack frame that the file does not define");
          sample->stack = CPROF_NONE;
          continue;
        }
      sample->stack = resolve (self, sample->stack);
      importer->has_content = TRUE;
    }
  cprof_importer_push_samples (importer);
}
