/* Builds a call tree for each group of threads, and joins them. */
#include "flame/roots.h"

#include "common/process-words.h"
#include "common/wording.h"
#include "timeline/activity.h"

#include <glib/gi18n.h>

/* Each costs a pass over the stacks, and more would be too narrow to read. */
#define MAX_ROOTS 48

typedef struct
{
  uint32_t number; /* of a process or a thread */
  double work;
} Group;

typedef struct
{
  const CprofFilter *filter;
  CprofRoots roots;
  GHashTable *named; /* the groups that have a root of their own */
  uint32_t wanted;   /* one of those, or CPROF_NONE for all the others */
} Choice;

static gboolean
keeps_thread (CprofCatalog *catalog, uint32_t thread, gpointer data)
{
  const Choice *choice = data;
  uint32_t group = choice->roots == CPROF_ROOTS_BY_THREAD
                       ? thread
                       : cprof_catalog_thread (catalog, thread)->process;

  if (choice->filter->keeps_thread != NULL
      && !choice->filter->keeps_thread (catalog, thread, choice->filter->data))
    return FALSE;
  return choice->wanted != CPROF_NONE
             ? group == choice->wanted
             : !g_hash_table_contains (choice->named, GUINT_TO_POINTER (group));
}

static int
compare_groups (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const Group *) b)->work, ((const Group *) a)->work);
}

/* The busiest of those that the filter keeps come first. */
static GArray *
list_groups (const CprofTrace *trace, const CprofFilter *filter, CprofRoots roots)
{
  g_autoptr (CprofActivity) activity = cprof_activity_new (trace, NULL);
  GArray *groups = g_array_new (FALSE, FALSE, sizeof (Group));

  for (guint i = 0; i < activity->threads->len; i++)
    {
      const CprofThreadActivity *thread =
          &g_array_index (activity->threads, CprofThreadActivity, i);
      Group group = { roots == CPROF_ROOTS_BY_THREAD ? thread->thread : thread->process };

      if (filter->keeps_thread != NULL
          && !filter->keeps_thread (cprof_trace_catalog (trace), thread->thread, filter->data))
        continue;
      /* The threads of a process are neighbours. */
      if (groups->len == 0 || g_array_index (groups, Group, groups->len - 1).number != group.number)
        g_array_append_val (groups, group);
      g_array_index (groups, Group, groups->len - 1).work += thread->work;
    }
  g_array_sort (groups, compare_groups);
  return groups;
}

static char *
dup_name (CprofCatalog *catalog, const Choice *choice)
{
  if (choice->wanted == CPROF_NONE)
    return g_strdup (_ ("Others"));
  return choice->roots == CPROF_ROOTS_BY_THREAD ? cprof_word_thread_and_id (catalog, choice->wanted)
                                                : cprof_word_process_task (catalog, choice->wanted);
}

CprofCallTree *
cprof_call_tree_new_with_roots (const CprofTrace *trace, const CprofFilter *filter,
                                CprofRoots roots, const CprofCallTreeOptions *options,
                                const CprofProgress *progress, GError **error)
{
  g_autoptr (GArray) groups = list_groups (trace, filter, roots);
  g_autoptr (GHashTable) named = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) trees =
      g_ptr_array_new_with_free_func ((GDestroyNotify) cprof_call_tree_unref);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  Choice choice = { filter, roots, named };
  CprofFilter part = { filter->from_ns, filter->to_ns, keeps_thread, &choice };
  guint n_named = MIN (groups->len, MAX_ROOTS);

  for (guint i = 0; i <= n_named; i++)
    {
      g_autoptr (CprofSummary) summary = NULL;
      CprofCallTree *tree;

      choice.wanted = i < n_named ? g_array_index (groups, Group, i).number : CPROF_NONE;
      g_hash_table_add (named, GUINT_TO_POINTER (choice.wanted));
      summary = cprof_summarize (trace, &part, CPROF_SUMMARY_PATHS, progress, error);
      tree = summary != NULL ? cprof_call_tree_new (summary, options, progress, error) : NULL;
      if (tree == NULL)
        return NULL;
      g_ptr_array_add (trees, tree);
      g_ptr_array_add (names, dup_name (tree->catalog, &choice));
    }
  return cprof_call_tree_join ((CprofCallTree **) trees->pdata, (const char **) names->pdata,
                               trees->len);
}
