/* The order of many items, against a comparison sort. */
#include "util/order.h"

#include "model.h"

#include <math.h>

typedef struct
{
  double real;
  int64_t whole;
  char *texts[2];
  guint place;
} Item;

static uint64_t
get_number (gconstpointer data, guint item, unsigned which)
{
  const Item *items = data;

  return which == 0 ? cprof_order_falling (items[item].real)
                    : cprof_order_falling_int (items[item].whole);
}

static const char *
get_text (gconstpointer data, guint item, unsigned which)
{
  return ((const Item *) data)[item].texts[which];
}

static int
compare_items (gconstpointer a, gconstpointer b, gpointer ignores_case)
{
  const Item *x = a, *y = b;
  int order = (isnan (x->real) != 0) - (isnan (y->real) != 0)
                  ?: CPROF_COMPARE (y->real, x->real) ?: CPROF_COMPARE (y->whole, x->whole);

  for (int i = 0; i < 2 && order == 0; i++)
    order =
        (ignores_case != NULL ? g_ascii_strcasecmp : strcmp) (x->texts[i] ?: "", y->texts[i] ?: "");
  return order ?: CPROF_COMPARE (x->place, y->place);
}

/* Many share their first eight or sixteen bytes, or end there. */
static char *
new_text (GRand *random)
{
  static const char *const parts[] = { "request ", "Request ", "é", "_", "z" };
  GString *text = g_string_new (NULL);

  for (int n = g_rand_int_range (random, 0, 4); n > 0; n--)
    g_string_append (text, parts[g_rand_int_range (random, 0, G_N_ELEMENTS (parts))]);
  return g_string_free (text, text->len == 0);
}

static void
test_order (void)
{
  static const double reals[] = { NAN, -INFINITY, -2.5, -1e-300, -0.0, 0, 1, 1.5, INFINITY };
  static const int64_t wholes[] = { INT64_MIN, -1, 0, INT64_MAX };
  static const guint lengths[] = { 0, 1, 50, 2000, 20000, 20001 };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (size_t k = 0; k < G_N_ELEMENTS (lengths); k++)
    {
      CprofOrderKeys keys = { 2, get_number, 2, get_text, k % 2 };
      g_autofree Item *items = g_new (Item, lengths[k] + 1);
      g_autofree guint *order = NULL;

      for (guint i = 0; i < lengths[k]; i++)
        items[i] = (Item){ reals[g_rand_int_range (random, 0, G_N_ELEMENTS (reals))],
                           wholes[g_rand_int_range (random, 0, G_N_ELEMENTS (wholes))],
                           { new_text (random), new_text (random) },
                           i };
      order = cprof_order_new (lengths[k], &keys, items);
      g_qsort_with_data (items, lengths[k], sizeof *items, compare_items,
                         keys.ignores_case ? items : NULL);
      for (guint i = 0; i < lengths[k]; i++)
        {
          g_assert_cmpuint (order[i], ==, items[i].place);
          g_free (items[i].texts[0]);
          g_free (items[i].texts[1]);
        }
    }
}

void
cprof_test_add_order (void)
{
  g_test_add_func ("/order/matches-a-comparison-sort", test_order);
}
