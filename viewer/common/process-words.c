/* Words the command line, the parent and the life of a process. */
#include "common/process-words.h"

#include "analysis/commands.h"
#include "common/wording.h"
#include "symbols/names.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <inttypes.h>

/* The first argument that looks like an input file, else the first that is no option, else NULL. */
static const char *
find_subject (const char *const *command)
{
  const char *plain = NULL;

  for (size_t i = 1; command != NULL && command[0] != NULL && command[i] != NULL; i++)
    {
      gboolean follows_option = command[i - 1][0] == '-';

      if (command[i][0] == '-' || g_str_equal (command[i - 1], "-o"))
        continue;
      if (strchr (cprof_path_base (command[i]), '.') != NULL && strchr (command[i], ' ') == NULL
          && !g_str_has_suffix (command[i], ".d") && !g_str_has_suffix (command[i], ".so"))
        return cprof_path_base (command[i]);
      if (plain == NULL && !follows_option)
        plain = command[i];
    }
  return plain;
}

char *
cprof_word_process_task (CprofCatalog *catalog, uint32_t process)
{
  const char *subject = find_subject (cprof_catalog_process (catalog, process)->life.command);
  g_autofree char *name = cprof_word_process (catalog, process);
  g_autofree char *argument = subject != NULL ? cprof_word_text (subject) : NULL;

  return g_strjoin (" ", name, argument, NULL);
}

char *
cprof_word_process_command (CprofCatalog *catalog, uint32_t process)
{
  g_autofree char *line = cprof_process_dup_command (catalog, process);

  return line != NULL ? cprof_word_text (line) : NULL;
}

char *
cprof_word_process_parent (CprofCatalog *catalog, uint32_t process)
{
  int64_t pid = cprof_catalog_process (catalog, process)->life.parent_pid;

  if (pid == CPROF_UNKNOWN)
    return NULL;
  /* Ids are used again, so the latest process before this one is the likeliest. */
  for (uint32_t other = process; other-- > 0;)
    if (cprof_catalog_process (catalog, other)->pid == pid
        && cprof_catalog_process (catalog, other)->name != NULL)
      {
        g_autofree char *name = cprof_word_process (catalog, other);

        return g_strdup_printf ("%s (%" PRId64 ")", name, pid);
      }
  return g_strdup_printf ("%" PRId64, pid);
}

/* Takes @value, and leaves out one that is NULL. */
static void
add_fact (GString *text, const char *separator, const char *label, char *value)
{
  if (value != NULL)
    g_string_append_printf (text, "%s%s: %s", separator, label, value);
  g_free (value);
}

static void
add_life (GString *text, const char *separator, CprofCatalog *catalog, uint32_t process)
{
  const CprofProcessLife *life = &cprof_catalog_process (catalog, process)->life;

  if (life->cpu_ns != CPROF_UNKNOWN)
    add_fact (text, separator, _ ("CPU time"), cprof_text_duration (life->cpu_ns));
  if (life->start_ns != CPROF_UNKNOWN && life->end_ns != CPROF_UNKNOWN)
    add_fact (text, separator, _ ("Lifetime"), cprof_text_duration (life->end_ns - life->start_ns));
}

char *
cprof_word_process_line (CprofCatalog *catalog, uint32_t process)
{
  g_autofree char *task = cprof_word_process_task (catalog, process);
  GString *text = g_string_new (task);

  if (cprof_catalog_process (catalog, process)->life.command == NULL)
    return g_string_free (g_string_truncate (text, 0), FALSE);
  add_life (text, " · ", catalog, process);
  return g_string_free (text, FALSE);
}

char *
cprof_word_process_tooltip (CprofCatalog *catalog, uint32_t process)
{
  g_autofree char *task = cprof_word_process_task (catalog, process);
  GString *text = g_string_new (task);

  add_life (text, "\n", catalog, process);
  add_fact (text, "\n", _ ("Parent"), cprof_word_process_parent (catalog, process));
  add_fact (text, "\n", _ ("Command"), cprof_word_process_command (catalog, process));
  return g_string_free (text, FALSE);
}
