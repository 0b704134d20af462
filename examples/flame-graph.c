/* Draws a trace's flame graph as SVG: flame-graph trace.cprof > graph.svg */
#include <cprof-trace.h>
#include <stdio.h>

static CprofTraceWalkStep
draw_bar (const CprofTraceNode *node, gpointer data)
{
  double width = 1200 * (node->end - node->start);
  g_autofree char *name = g_markup_escape_text (node->name, -1);

  if (width < 0.5 || node->depth >= 40)
    return CPROF_TRACE_WALK_SKIP_CHILDREN;
  printf ("<svg x='%.2f' y='%u' width='%.2f' height='17'><title>%s</title>"
          "<rect width='100%%' height='17' fill='#%06x'/>"
          "<text x='3' y='13' font-size='12' fill='#%06x'>%s</text></svg>\n",
          1200 * node->start, 18 * node->depth, width, name, node->color, node->label_color, name);
  return CPROF_TRACE_WALK_CONTINUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CprofTrace) trace =
      cprof_trace_load (argc > 1 ? argv[1] : "trace.cprof", NULL, &error);

  puts ("<svg xmlns='http://www.w3.org/2000/svg' version='1.1' width='1200' height='720'>");
  if (trace == NULL || !cprof_trace_walk (trace, NULL, draw_bar, NULL, &error))
    {
      g_printerr ("%s\n", error->message);
      return 1;
    }
  puts ("</svg>");
  return 0;
}
