/* Joins command lines, and leaves out of long ones what many share. */
#include "analysis/commands.h"

#include "symbols/names.h"
#include "util/pair-map.h"
#include "util/text.h"

#define MAX_WHOLE_LENGTH 48

typedef struct
{
  GHashTable *numbers; /* of the words, which are interned */
  CprofPairMap slots;  /* in counts, by program and word */
  GArray *counts;
} WordCounts;

typedef struct
{
  guint n_commands;
  uint32_t last_process; /* that had it, plus 1 */
} Count;

char *
cprof_process_dup_command (CprofCatalog *catalog, uint32_t process)
{
  const CprofProcess *entry = cprof_catalog_process (catalog, process);
  const char *const *words = __atomic_load_n (&entry->life.command, __ATOMIC_ACQUIRE);

  return words != NULL && words[0] != NULL ? cprof_text_command (words) : g_strdup (entry->name);
}

static uint32_t
number_word (WordCounts *self, const char *word)
{
  if (!g_hash_table_contains (self->numbers, word))
    g_hash_table_insert (self->numbers, (gpointer) word,
                         GUINT_TO_POINTER (g_hash_table_size (self->numbers)));
  return GPOINTER_TO_UINT (g_hash_table_lookup (self->numbers, word));
}

static Count *
find_count (WordCounts *self, const char *program, const char *word)
{
  uint32_t slot = cprof_pair_map_add (&self->slots, number_word (self, program),
                                      number_word (self, word), self->counts->len);

  if (slot == self->counts->len)
    g_array_set_size (self->counts, slot + 1);
  return &g_array_index (self->counts, Count, slot);
}

/* Words that look like files' names come first, as the end may be cut to fit. */
static char *
abridge (WordCounts *self, const char *const *words)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  guint n_runs = find_count (self, words[0], words[0])->n_commands;
  GString *text = g_string_new (cprof_path_base (words[0]));

  for (int takes_any = FALSE; takes_any <= TRUE; takes_any++)
    for (size_t i = 1; words[i] != NULL; i++)
      {
        const char *word = cprof_path_base (words[i]);

        if (words[i][0] != '-' && *word != '\0' && (takes_any || strchr (word + 1, '.') != NULL)
            && find_count (self, words[0], words[i])->n_commands <= (n_runs + 1) / 2
            && g_hash_table_add (seen, (gpointer) word))
          g_string_append_printf (text, " %s", word);
      }
  return g_string_free (g_string_append (text, " …"), FALSE);
}

GPtrArray *
cprof_processes_abridge_commands (CprofCatalog *catalog)
{
  uint32_t n_processes = cprof_catalog_n_processes (catalog);
  g_autofree const char *const **commands = g_new (const char *const *, n_processes + 1);
  g_autoptr (GHashTable) numbers = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) counts = g_array_new (FALSE, TRUE, sizeof (Count));
  GPtrArray *texts = g_ptr_array_new_with_free_func (g_free);
  WordCounts self = { numbers, .counts = counts };

  for (uint32_t i = 0; i < n_processes; i++)
    {
      commands[i] =
          __atomic_load_n (&cprof_catalog_process (catalog, i)->life.command, __ATOMIC_ACQUIRE);
      for (const char *const *word = commands[i]; word != NULL && *word != NULL; word++)
        {
          Count *count = find_count (&self, commands[i][0], *word);

          count->n_commands += count->last_process != i + 1;
          count->last_process = i + 1;
        }
    }
  for (uint32_t i = 0; i < n_processes; i++)
    {
      g_autofree char *whole = cprof_process_dup_command (catalog, i);
      gboolean is_long = commands[i] != NULL && commands[i][0] != NULL && whole != NULL
                         && strlen (whole) > MAX_WHOLE_LENGTH;

      g_ptr_array_add (texts, is_long ? abridge (&self, commands[i]) : g_steal_pointer (&whole));
    }
  cprof_pair_map_clear (&self.slots);
  return texts;
}
