/* The stack transforms. Each says what one more frame does to the result for its callers, so a
 * step costs one call for each distinct stack, however many samples and frames there are. */
#include "events/stack-mapper.h"

#include "events/resolve.h"
#include "events/site-cache.h"

#define NOT_MAPPED (CPROF_NONE - 2)

typedef struct Stage Stage;

/* What becomes of a stack of which a transform leaves no frame. */
typedef enum
{
  KEEP_INNERMOST,
  KEEP_OUTERMOST,
  DROP,
} Fallback;

typedef struct
{
  /* @callers is the result so far, or CPROF_NONE. */
  uint32_t (*add_frame) (Stage *stage, uint32_t callers, uint32_t site);
  Fallback fallback;
} StageClass;

struct Stage
{
  const StageClass *class;
  CprofCatalog *from;
  CprofCatalog *to;
  GArray *results; /* of uint32_t, by stack of @from */
  CprofPattern *pattern;
  CprofMatch *match;
  char *name;
  GHashTable *notes; /* for the transform's own use */
};

struct CprofStackMapper
{
  GArray *stages;
  GArray *path; /* of uint32_t: scratch */
  gboolean allows_empty;
};

static uint32_t
keep_frame (Stage *stage, uint32_t callers, uint32_t site)
{
  return cprof_catalog_intern_stack (stage->to, callers, site);
}

static gboolean
is_cut_mark (Stage *stage, uint32_t site)
{
  return (cprof_catalog_site (stage->to, site)->flags & CPROF_SITE_TRUNCATED) != 0;
}

static uint32_t
keep_own (Stage *stage, uint32_t callers, uint32_t site)
{
  if (cprof_site_is_own (stage->to, site) || is_cut_mark (stage, site))
    return keep_frame (stage, callers, site);
  return callers;
}

/* The notes hold each function's CprofPatternResult. */
static uint32_t
hide (Stage *stage, uint32_t callers, uint32_t site)
{
  gpointer function = GUINT_TO_POINTER (cprof_catalog_site (stage->to, site)->function);
  gpointer result;

  if (!g_hash_table_lookup_extended (stage->notes, function, NULL, &result))
    {
      result = GUINT_TO_POINTER (cprof_pattern_test (stage->pattern, stage->to, site));
      g_hash_table_insert (stage->notes, function, result);
    }
  return GPOINTER_TO_UINT (result) == CPROF_PATTERN_MISSES ? keep_frame (stage, callers, site)
                                                           : callers;
}

static uint32_t
hide_function (Stage *stage, uint32_t callers, uint32_t site)
{
  if (g_strcmp0 (cprof_catalog_site (stage->to, site)->name, stage->name) == 0)
    return callers;
  return keep_frame (stage, callers, site);
}

static uint32_t
focus (Stage *stage, uint32_t callers, uint32_t site)
{
  if (callers != CPROF_NONE || cprof_match_has (stage->match, site))
    return keep_frame (stage, callers, site);
  return CPROF_NONE;
}

/* Sections of one name count as one function. */
static gboolean
is_same_function (const CprofSite *a, const CprofSite *b)
{
  if ((a->flags | b->flags) & CPROF_SITE_FRAME)
    return a->function == b->function;
  return a->name == b->name && a->subsystem == b->subsystem;
}

/* The notes hold one more than the least depth at which each name was seen. No search need go
 * higher, which keeps a deep stack of distinct functions linear. */
static uint32_t
fold_recursion (Stage *stage, uint32_t callers, uint32_t number)
{
  const CprofSite *site = cprof_catalog_site (stage->to, number);
  uint32_t least = GPOINTER_TO_UINT (g_hash_table_lookup (stage->notes, site->name));
  uint32_t result, depth;

  for (uint32_t above = callers; least > 0 && above != CPROF_NONE;)
    {
      const CprofStack *frame = cprof_catalog_stack (stage->to, above);

      if (is_same_function (site, cprof_catalog_site (stage->to, frame->site)))
        {
          callers = frame->parent;
          break;
        }
      above = frame->depth >= least ? frame->parent : CPROF_NONE;
    }
  result = keep_frame (stage, callers, number);
  depth = cprof_catalog_stack (stage->to, result)->depth;
  if (least == 0 || depth + 1 < least)
    g_hash_table_insert (stage->notes, (gpointer) site->name, GUINT_TO_POINTER (depth + 1));
  return result;
}

static const StageClass classes[CPROF_N_TRANSFORM_KINDS] = {
  [CPROF_TRANSFORM_OWN_CODE] = { keep_own, KEEP_INNERMOST },
  [CPROF_TRANSFORM_HIDE] = { hide, KEEP_OUTERMOST },
  [CPROF_TRANSFORM_FOCUS] = { focus, DROP },
  [CPROF_TRANSFORM_FOLD_RECURSION] = { fold_recursion },
  [CPROF_TRANSFORM_HIDE_FUNCTION] = { hide_function, KEEP_OUTERMOST },
};

static const StageClass copying = { keep_frame };

static void
clear_stage (gpointer data)
{
  Stage *stage = data;

  g_array_unref (stage->results);
  g_clear_pointer (&stage->pattern, cprof_pattern_unref);
  g_clear_pointer (&stage->match, cprof_match_unref);
  g_free (stage->name);
  g_hash_table_unref (stage->notes);
}

static Stage *
add_stage (CprofStackMapper *self, const StageClass *class, CprofCatalog *from, CprofCatalog *to)
{
  Stage stage = {
    .class = class,
    .from = self->stages->len == 0 ? from : to,
    .to = to,
    .results = g_array_new (FALSE, FALSE, sizeof (uint32_t)),
    .notes = g_hash_table_new (NULL, NULL),
  };

  g_array_append_val (self->stages, stage);
  return &g_array_index (self->stages, Stage, self->stages->len - 1);
}

CprofStackMapper *
cprof_stack_mapper_new (const CprofTransforms *transforms, CprofCatalog *from, CprofCatalog *to,
                        gboolean allows_empty, GError **error)
{
  g_autoptr (CprofStackMapper) self = g_new (CprofStackMapper, 1);

  self->stages = g_array_new (FALSE, FALSE, sizeof (Stage));
  g_array_set_clear_func (self->stages, clear_stage);
  self->path = g_array_new (FALSE, FALSE, sizeof (uint32_t));
  self->allows_empty = allows_empty;
  for (guint i = 0; i < transforms->steps->len; i++)
    {
      const CprofTransform *step = &g_array_index (transforms->steps, CprofTransform, i);
      Stage *stage;

      if (classes[step->kind].add_frame == NULL)
        continue;
      stage = add_stage (self, &classes[step->kind], from, to);
      if (step->kind == CPROF_TRANSFORM_HIDE_FUNCTION)
        stage->name = g_strdup (step->argument);
      else if (step->kind != CPROF_TRANSFORM_FOCUS)
        stage->pattern = cprof_pattern_new (step->argument);
      else if (!(stage->match =
                     cprof_resolve (from, CPROF_RESOLVE_FUNCTION, step->argument, error)))
        return NULL;
    }
  if (self->stages->len == 0 && from != to)
    add_stage (self, &copying, from, to);
  return g_steal_pointer (&self);
}

/* Goes out to the first caller that has a result, and then inwards. */
static uint32_t
add_frames (Stage *stage, GArray *path, uint32_t stack)
{
  const uint32_t not_mapped = NOT_MAPPED;
  uint32_t *results, result;

  while (stage->results->len <= stack)
    g_array_append_val (stage->results, not_mapped);
  results = (uint32_t *) stage->results->data;
  for (; stack != CPROF_NONE && results[stack] == NOT_MAPPED;
       stack = cprof_catalog_stack (stage->from, stack)->parent)
    g_array_append_val (path, stack);

  result = stack != CPROF_NONE ? results[stack] : CPROF_NONE;
  for (; path->len > 0; g_array_set_size (path, path->len - 1))
    {
      stack = g_array_index (path, uint32_t, path->len - 1);
      result = results[stack] =
          stage->class->add_frame (stage, result, cprof_catalog_stack (stage->from, stack)->site);
    }
  return result;
}

static uint32_t
run_stage (CprofStackMapper *self, Stage *stage, uint32_t stack)
{
  uint32_t result = add_frames (stage, self->path, stack);
  const CprofStack *frame = cprof_catalog_stack (stage->from, stack);

  if (stage->class->fallback == KEEP_INNERMOST)
    {
      /* The mark of a cut stack is no frame to charge. */
      gboolean is_empty =
          result == CPROF_NONE
          || (frame->depth > 0
              && is_cut_mark (stage, cprof_catalog_stack (stage->to, result)->site));

      return is_empty ? keep_frame (stage, result, frame->site) : result;
    }
  if (result == CPROF_NONE && stage->class->fallback == DROP)
    return CPROF_STACK_DROPPED;
  if (result != CPROF_NONE || self->allows_empty)
    return result;
  while (frame->parent != CPROF_NONE)
    frame = cprof_catalog_stack (stage->from, frame->parent);
  return keep_frame (stage, CPROF_NONE, frame->site);
}

uint32_t
cprof_stack_mapper_map (CprofStackMapper *self, uint32_t stack)
{
  for (guint i = 0; i < self->stages->len && stack < CPROF_STACK_DROPPED; i++)
    {
      Stage *stage = &g_array_index (self->stages, Stage, i);
      uint32_t result = run_stage (self, stage, stack);

      /* A stack that does not change keeps its addresses. */
      if (stage->from != stage->to || result != cprof_catalog_interned_stack (stage->from, stack))
        stack = result;
    }
  return stack;
}

void
cprof_stack_mapper_free (CprofStackMapper *self)
{
  g_array_unref (self->stages);
  g_array_unref (self->path);
  g_free (self);
}
