/* The rounds of a calibration, as `cprof record` reports them and as a trace keeps them. */
#include "record/rounds.h"

#include <glib/gi18n.h>

#define MAX_ROUNDS 64
#define MAX_LINE_BYTES 65536

static const struct
{
  const char *reason;
  const char *message;
} stops[] = {
  { "floor", N_ ("Stopped at the shortest period that you allowed.") },
  { "kernel-floor", N_ ("Stopped at the shortest period that the kernel allows.") },
  { "converged",
    N_ ("Stopped because another round would change the period by less than a fifth.") },
  { "max-rounds", N_ ("Stopped after the last allowed round.") },
  { "too-short", N_ ("The command ends too soon to be sampled. Give it more work.") },
  { "failed", N_ ("Stopped because the command failed.") },
  { "interrupted", N_ ("Stopped on request.") },
};

JsonObject *
cprof_status_parse (const char *text)
{
  g_autoptr (JsonNode) root = NULL;
  size_t n_openers = 0;

  /* The parser recurses, and a status line is flat. */
  for (const char *c = text; *c != '\0'; c++)
    n_openers += *c == '[' || *c == '{';
  if (n_openers < 1000 && strlen (text) < MAX_LINE_BYTES)
    root = json_from_string (text, NULL);
  return root != NULL && JSON_NODE_HOLDS_OBJECT (root) ? json_node_dup_object (root) : NULL;
}

double
cprof_status_number (JsonObject *line, const char *key)
{
  JsonNode *node = json_object_get_member (line, key);
  double value = node != NULL && JSON_NODE_HOLDS_VALUE (node) ? json_node_get_double (node) : 0;

  return value >= 0 && value < 0x1p62 ? value : 0;
}

const char *
cprof_status_text (JsonObject *line, const char *key)
{
  JsonNode *node = json_object_get_member (line, key);

  return node != NULL && JSON_NODE_HOLDS_VALUE (node) ? json_node_get_string (node) : NULL;
}

CprofRounds *
cprof_rounds_new (void)
{
  CprofRounds *self = g_new0 (CprofRounds, 1);

  self->results = g_array_new (FALSE, FALSE, sizeof (CprofRoundResult));
  return self;
}

CprofRounds *
cprof_rounds_new_for_catalog (CprofCatalog *catalog)
{
  g_autoptr (CprofRounds) self = cprof_rounds_new ();
  const char *kept = cprof_catalog_find_property (catalog, "calibration.kept");

  for (uint32_t i = 0; i < cprof_catalog_n_properties (catalog); i++)
    {
      const CprofProperty *property = cprof_catalog_property (catalog, i);
      g_autoptr (JsonObject) line = NULL;

      if (g_str_equal (property->key, "calibration.round"))
        line = cprof_status_parse (property->value);
      if (line != NULL)
        cprof_rounds_add (self, line);
    }
  cprof_rounds_stop (self, cprof_catalog_find_property (catalog, "calibration.reason"),
                     cprof_catalog_find_property (catalog, "calibration.stop"),
                     kept != NULL ? g_ascii_strtoull (kept, NULL, 10) : 0);
  return self->results->len > 0 ? g_steal_pointer (&self) : NULL;
}

void
cprof_rounds_free (CprofRounds *self)
{
  g_array_unref (self->results);
  g_free (self->stop_message);
  g_free (self);
}

void
cprof_rounds_add (CprofRounds *self, JsonObject *line)
{
  CprofRoundResult result = {
    .number = MIN (cprof_status_number (line, "round"), MAX_ROUNDS),
    .period_ns = cprof_status_number (line, "period_ns"),
    .wall_ns = cprof_status_number (line, "wall_ns"),
    .n_samples = cprof_status_number (line, "samples"),
    .n_missed = cprof_status_number (line, "lost") + cprof_status_number (line, "throttled"),
    .fill = cprof_status_number (line, "fill"),
    .inflation = cprof_status_number (line, "inflation"),
    .status = MIN (cprof_status_number (line, "status"), 255),
    .is_good = cprof_status_number (line, "good") != 0,
  };

  if (result.number == 0 || result.period_ns == 0 || self->results->len == MAX_ROUNDS)
    return;
  self->max_rounds = MIN (cprof_status_number (line, "max_rounds"), MAX_ROUNDS);
  g_array_append_val (self->results, result);
}

void
cprof_rounds_stop (CprofRounds *self, const char *reason, const char *message, unsigned kept)
{
  for (size_t i = 0; i < G_N_ELEMENTS (stops); i++)
    if (g_strcmp0 (reason, stops[i].reason) == 0)
      message = _ (stops[i].message);
  g_free (self->stop_message);
  self->stop_message = g_strdup (message);
  self->kept = kept;
}

const char *
cprof_rounds_verdict (const CprofRounds *self, const CprofRoundResult *result)
{
  if (result->number == self->kept)
    return _ ("Kept");
  if (result->is_good)
    return _ ("Good");
  if (result->status != 0)
    return _ ("Failed");
  if (result->n_missed > 0)
    return _ ("Lost samples");
  return result->fill > 1 ? _ ("Over budget") : _ ("Too slow");
}

char *
cprof_rounds_format_inflation (double inflation)
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  return g_strconcat (g_ascii_formatd (number, sizeof number, "%.2f", inflation), "×", NULL);
}
