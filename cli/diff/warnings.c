/* Prints the warnings of many runs without repeating them. */
#include "cli.h"
#include "diff/diff.h"
#include "load/reader.h"

/* The warnings on one topic. Their texts may differ, as in a count. */
typedef struct
{
  char *text; /* of the first run that has it */
  const char *path;
  guint n_runs;
  gboolean differs;
} Topic;

static void
free_topic (gpointer topic)
{
  g_free (((Topic *) topic)->text);
  g_free (topic);
}

static void
print_topic (const Topic *topic, guint n_runs)
{
  const char *path = cprof_path_label (topic->path);

  if (topic->n_runs == 1)
    cprof_cli_message ("%s: %s", path, topic->text);
  else if (topic->n_runs == n_runs && !topic->differs)
    cprof_cli_message ("every run: %s", topic->text);
  else
    cprof_cli_message ("%s, and likewise %u more of the %u runs: %s", path, topic->n_runs - 1,
                       n_runs, topic->text);
}

void
cprof_diff_print_warnings (const GPtrArray *runs, char *const *paths)
{
  g_autoptr (GPtrArray) topics = g_ptr_array_new_with_free_func (free_topic);
  g_autoptr (GHashTable) by_key = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < runs->len; i++)
    {
      g_auto (GStrv) pairs =
          cprof_catalog_dup_keys_and_warnings (((CprofSummary *) runs->pdata[i])->catalog);

      for (char **pair = pairs; *pair != NULL; pair += 2)
        {
          Topic *topic = g_hash_table_lookup (by_key, pair[0]);

          if (topic == NULL)
            {
              topic = g_new (Topic, 1);
              *topic = (Topic){ g_strdup (pair[1]), paths[i] };
              g_ptr_array_add (topics, topic);
              g_hash_table_insert (by_key, g_strdup (pair[0]), topic);
            }
          topic->n_runs++;
          topic->differs |= !g_str_equal (topic->text, pair[1]);
        }
    }
  for (guint i = 0; i < topics->len; i++)
    print_topic (topics->pdata[i], runs->len);
}
