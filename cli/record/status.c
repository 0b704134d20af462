/* What `cprof record` says: to people on standard error, and to programs on --status-fd. */
#include "cli.h"
#include "record/record.h"

#include <errno.h>
#include <json-glib/json-glib.h>

/* A reader that has gone away must not end the recording. */
static void
write_line (const CprofRecordJob *job, const char *json)
{
  g_autofree char *line = g_strconcat (json, "\n", NULL);

  for (const char *rest = line; job->status_fd >= 0 && *rest != '\0';)
    {
      ssize_t n_written = write (job->status_fd, rest, strlen (rest));

      if (n_written < 0 && errno != EINTR)
        return;
      rest += MAX (n_written, 0);
    }
}

static void
set_text (JsonObject *object, const char *key, const char *text)
{
  g_autofree char *valid = text != NULL ? g_utf8_make_valid (text, -1) : NULL;

  if (valid != NULL)
    json_object_set_string_member (object, key, valid);
  else
    json_object_set_null_member (object, key);
}

static void
write_object (const CprofRecordJob *job, JsonObject *object)
{
  g_autoptr (JsonNode) node = json_node_init_object (json_node_alloc (), object);
  g_autofree char *json = json_to_string (node, FALSE);

  write_line (job, json);
}

void
cprof_record_warn (const char *message, void *data)
{
  CprofRecordJob *job = data;
  g_autoptr (JsonObject) line = json_object_new ();

  if (!g_hash_table_add (job->warnings, g_strdup (message)))
    return;
  cprof_cli_message ("%s", message);
  set_text (line, "type", "warning");
  set_text (line, "message", message);
  write_object (job, line);
}

void
cprof_record_show_round (CprofRecordJob *job, const char *text, const char *json)
{
  cprof_cli_message ("%s", text);
  write_line (job, json);
}

void
cprof_record_show_end (CprofRecordJob *job, const CprofRecordOutcome *outcome,
                       const CprofCalibrationResult *calibration, const GError *error)
{
  g_autofree char *path = outcome->has_trace ? realpath (job->output, NULL) : NULL;
  gboolean has_stop = calibration != NULL && calibration->stop != 0;
  g_autoptr (JsonObject) line = json_object_new ();
  const char *failure = error != NULL ? error->message : NULL;
  const CprofSampleTotals *tally = &outcome->tally;

  if (failure == NULL && path == NULL)
    failure = "the trace is gone: it was moved or deleted while recording";
  if (has_stop)
    cprof_cli_message ("%s", calibration->message);
  if (failure != NULL)
    cprof_cli_message ("%s", failure);
  else
    {
      g_autofree char *lost = g_strdup_printf (" (%" G_GUINT64_FORMAT " lost)", tally->n_lost);

      cprof_cli_message ("wrote %s after taking %" G_GUINT64_FORMAT " sample%s%s", job->output,
                         tally->n_samples, tally->n_samples == 1 ? "" : "s",
                         tally->n_lost > 0 ? lost : "");
    }

  set_text (line, "type", "end");
  json_object_set_int_member (line, "status", outcome->status);
  set_text (line, "output", path);
  json_object_set_int_member (line, "samples", tally->n_samples);
  set_text (line, "error", failure);
  set_text (line, "stop", has_stop ? cprof_rounds_stop_name (calibration->stop) : NULL);
  set_text (line, "stop_message", has_stop ? calibration->message : NULL);
  if (calibration != NULL && calibration->kept_round != 0)
    json_object_set_int_member (line, "kept_round", calibration->kept_round);
  else
    json_object_set_null_member (line, "kept_round");
  write_object (job, line);
}
