/* Reads a process's facts from /proc, or from the copies that the preloaded library sends. */
#include "sampling/process-facts.h"

#include "format/live.h"
#include "preload/records.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define STATUS_BYTES 4096

void
cprof_process_facts_clear (CprofProcessFacts *facts)
{
  free (facts->command);
  facts->command = NULL;
  facts->command_length = 0;
}

void
cprof_process_facts_set_command (CprofProcessFacts *facts, const char *words, size_t length)
{
  static const char cut[] = "…";
  bool is_cut = length >= CPROF_MAX_COMMAND_BYTES;
  char *copy;

  length = MIN (length, CPROF_MAX_COMMAND_BYTES);
  if (length == 0 || (copy = malloc (length + sizeof cut)) == NULL)
    return;
  memcpy (copy, words, length);
  if (is_cut)
    {
      memcpy (copy + length, cut, sizeof cut);
      length += sizeof cut;
    }

  free (facts->command);
  facts->command = copy;
  facts->command_length = length;
  facts->is_command_written = false;
}

static uint64_t
find_number (const char *status, const char *label)
{
  const char *line = strstr (status, label);

  return line != NULL ? strtoull (line + strlen (label), NULL, 10) : 0;
}

void
cprof_process_facts_set_status (CprofProcessFacts *facts, const char *text, size_t length)
{
  char status[STATUS_BYTES];
  uint64_t peak_bytes;

  snprintf (status, sizeof status, "%.*s", (int) MIN (length, sizeof status), text);
  peak_bytes = find_number (status, "\nVmHWM:") << 10;
  facts->peak_resident_bytes = MAX (facts->peak_resident_bytes, peak_bytes);
  /* An orphan gets another parent. */
  if (facts->parent_pid == 0)
    facts->parent_pid = (pid_t) find_number (status, "\nPPid:");
}

void
cprof_process_facts_read_command (CprofProcessFacts *facts, pid_t pid)
{
  char path[32], words[CPROF_MAX_COMMAND_BYTES + 1];

  snprintf (path, sizeof path, "/proc/%d/cmdline", pid);
  cprof_process_facts_set_command (facts, words, cprof_live_read_text (path, words, sizeof words));
}

void
cprof_process_facts_read_status (CprofProcessFacts *facts, pid_t pid, pid_t tid)
{
  char path[64], text[STATUS_BYTES];

  snprintf (path, sizeof path, "/proc/%d/task/%d/status", pid, tid);
  cprof_process_facts_set_status (facts, text, cprof_live_read_text (path, text, sizeof text));
}

void
cprof_process_facts_exec (CprofProcessFacts *facts)
{
  cprof_process_facts_clear (facts);
  facts->peak_resident_bytes = 0;
}

void
cprof_process_facts_write (CprofProcessFacts *facts, CprofWriter *writer, uint32_t process)
{
  bool has_new_command = facts->command != NULL && !facts->is_command_written;
  CprofRecord record = {
    .kind = CPROF_RECORD_PROCESS_LIFE,
    .process = process,
    .pid = facts->parent_pid != 0 ? facts->parent_pid : CPROF_FORMAT_UNKNOWN,
    .since_ns = facts->start_ns,
    .length_ns = facts->end_ns - facts->start_ns,
    .value = MAX (facts->ended_cpu_ns + facts->living_cpu_ns, facts->clock_ns),
    .weight = facts->peak_resident_bytes,
  };

  if (facts->start_ns == 0 || (facts->end_ns == facts->written_end_ns && !has_new_command))
    return;
  if (has_new_command)
    record.text = (CprofBytes){ facts->command, facts->command_length };
  cprof_writer_add (writer, &record);
  facts->is_command_written = true;
  facts->written_end_ns = facts->end_ns;
}
