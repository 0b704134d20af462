/* Call trees against answers worked out by hand. */
#include "analysis/call-tree.h"
#include "model.h"

/* Each node is written as depth, name:line, offset+total. */
static void
assert_tree (Model *model, CprofCallTreeOptions options, const char *expected)
{
  g_autoptr (CprofSummary) summary =
      cprof_summarize (cprof_model_snapshot (model), NULL, CPROF_SUMMARY_PATHS, NULL, NULL);
  g_autoptr (CprofCallTree) tree = cprof_call_tree_new (summary, &options, NULL, NULL);
  g_autoptr (GString) text = g_string_new (NULL);

  for (uint32_t i = 1; i < tree->n_nodes; i++)
    {
      const CprofNode *node = &tree->nodes[i];

      g_assert_cmpuint (node->depth, ==, tree->nodes[node->parent].depth + 1);
      g_assert_cmpuint (node->end, <=, tree->nodes[node->parent].end);
      g_string_append_printf (text, "%u%s:%u %g+%g ", node->depth, cprof_call_tree_name (tree, i),
                              cprof_catalog_site (model->catalog, node->site)->line, node->offset,
                              node->total);
    }
  g_assert_cmpstr (g_strchomp (text->str), ==, expected);
}

static Model *
new_sampled (void)
{
  Model *model = cprof_model_new (1);

  cprof_model_push_sample (model, 10, 1, "m:1;b:5");
  cprof_model_push_sample (model, 20, 2, "m:2;b:6");
  cprof_model_push_sample (model, 30, 4, "m:2;a:3;b:5;a:4");
  return model;
}

static void
test_has_a_bar_for_each_line (void)
{
  g_autoptr (Model) model = new_sampled ();

  assert_tree (model, (CprofCallTreeOptions){ 0 },
               "1m:1 0+1 2b:5 0+1 1m:2 1+6 2a:3 1+4 3b:5 1+4 4a:4 1+4 2b:6 5+2");
}

static void
test_merges_to_the_heaviest_line (void)
{
  g_autoptr (Model) model = new_sampled ();

  assert_tree (model, (CprofCallTreeOptions){ .by_function = TRUE },
               "1m:2 0+7 2a:3 0+4 3b:5 0+4 4a:4 0+4 2b:6 4+3");
}

static void
test_inverts (void)
{
  g_autoptr (Model) model = new_sampled ();

  assert_tree (model, (CprofCallTreeOptions){ .by_function = TRUE, .bottom_up = TRUE },
               "1a:4 0+4 2b:5 0+4 3a:3 0+4 4m:2 0+4 1b:6 4+3 2m:2 4+3");
}

static void
test_folds_and_hides (void)
{
  g_autoptr (Model) model = new_sampled ();
  g_autoptr (CprofTransforms) fold = cprof_transforms_new (NULL, FALSE);
  g_autoptr (CprofTransforms) hide = cprof_transforms_new (NULL, FALSE);

  cprof_transforms_add (fold, CPROF_TRANSFORM_FOLD_RECURSION, NULL);
  cprof_transforms_add (hide, CPROF_TRANSFORM_HIDE, "M|a");
  assert_tree (model, (CprofCallTreeOptions){ .by_function = TRUE, .transforms = fold },
               "1m:2 0+7 2a:4 0+4 2b:6 4+3");
  assert_tree (model, (CprofCallTreeOptions){ .transforms = hide }, "1b:5 0+5 1b:6 5+2");

  cprof_model_push_edges (model, 0, "a+0 b+1 b+2 -3 -4 -10");
  assert_tree (model, (CprofCallTreeOptions){ CPROF_SOURCE_SECTIONS, .transforms = hide },
               "1b:0 0+3 2b:0 0+1");
  assert_tree (model, (CprofCallTreeOptions){ CPROF_SOURCE_SECTIONS, .transforms = fold },
               "1a:0 0+10 2b:0 0+3");
}

static void
test_joins_threads_and_keeps_unfinished_time (void)
{
  g_autoptr (Model) model = cprof_model_new (1);

  cprof_model_push_edges (model, 0, "a+0 b+1 -4 -10");
  cprof_model_push_edges (model, 1, "a+0 b+5 -6 ?20");
  assert_tree (model, (CprofCallTreeOptions){ CPROF_SOURCE_SECTIONS }, "1a:0 0+30 2b:0 0+4");
}

static void
test_copes_with_100000_frames (void)
{
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (GString) stack = g_string_new ("root");
  g_autoptr (CprofSummary) summary = NULL;
  g_autoptr (CprofCallTree) tree = NULL;
  g_autoptr (CprofMatch) match = NULL;
  g_autoptr (CprofTransforms) fold = cprof_transforms_new (NULL, FALSE);

  cprof_transforms_add (fold, CPROF_TRANSFORM_FOLD_RECURSION, NULL);
  for (int i = 1; i < 100000; i++)
    g_string_append_printf (stack, ";f%d", i);
  cprof_model_push_sample (model, 10, 3, stack->str);
  summary = cprof_summarize (cprof_model_snapshot (model), NULL, 0, NULL, NULL);
  tree = cprof_call_tree_new (summary, &(CprofCallTreeOptions){ 0, TRUE, TRUE, fold }, NULL, NULL);
  match = cprof_match_new (model->catalog, "f9*9");
  g_assert_cmpuint (tree->max_depth, ==, 100000);
  g_assert_cmpstr (cprof_call_tree_name (tree, 100000), ==, "root");
  g_assert_cmpfloat (cprof_call_tree_matched (tree, match), ==, 3);
}

void
cprof_test_add_call_tree (void)
{
  g_test_add_func ("/trace/call-tree/has-a-bar-for-each-line", test_has_a_bar_for_each_line);
  g_test_add_func ("/trace/call-tree/merges-to-the-heaviest-line",
                   test_merges_to_the_heaviest_line);
  g_test_add_func ("/trace/call-tree/inverts", test_inverts);
  g_test_add_func ("/trace/call-tree/folds-and-hides", test_folds_and_hides);
  g_test_add_func ("/trace/call-tree/joins-threads-and-keeps-unfinished-time",
                   test_joins_threads_and_keeps_unfinished_time);
  g_test_add_func ("/trace/call-tree/copes-with-100000-frames", test_copes_with_100000_frames);
}
