/* The rounds of a calibration, as `cprof record` reports them and as a trace keeps them. */
#pragma once

#include "events/catalog.h"

#include <json-glib/json-glib.h>

typedef struct
{
  unsigned number; /* from 1 */
  int64_t period_ns;
  int64_t wall_ns;
  int64_t n_samples;
  int64_t n_missed; /* lost or throttled */
  double fill;      /* of the budget of frames */
  double inflation;
  int status;
  gboolean is_good;
} CprofRoundResult;

typedef struct
{
  GArray *results; /* of CprofRoundResult */
  unsigned max_rounds;
  unsigned kept;      /* the number of the round that the trace holds, or 0 */
  char *stop_message; /* NULL while it runs */
} CprofRounds;

CprofRounds *cprof_rounds_new (void);
/* Returns NULL for a trace that was not calibrated. */
CprofRounds *cprof_rounds_new_for_catalog (CprofCatalog *catalog);
void cprof_rounds_free (CprofRounds *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofRounds, cprof_rounds_free)

/* Adds the round of a status line, unless it has no number or no period. */
void cprof_rounds_add (CprofRounds *self, JsonObject *line);
/* Says why it stopped: a translation for a known @reason, else @message. Both may be NULL. */
void cprof_rounds_stop (CprofRounds *self, const char *reason, const char *message, unsigned kept);
/* What became of a round, in a word or two. */
const char *cprof_rounds_verdict (const CprofRounds *self, const CprofRoundResult *result);
/* "1.05×". */
char *cprof_rounds_format_inflation (double inflation);

/* Status lines may come from a damaged trace, so these take anything. The first returns NULL for
 * what is not a JSON object; the others 0 or NULL for a key that is absent or of another type. */
JsonObject *cprof_status_parse (const char *text);
double cprof_status_number (JsonObject *line, const char *key);
const char *cprof_status_text (JsonObject *line, const char *key);
