/* The range index, the kernel's symbols and JIT maps. */
#include "symbols/ranges.h"
#include "symbols/table.h"
#include "tests.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofSymbolTable, cprof_symbol_table_free)

/* Paints each range over the earlier ones, as its higher rank says. */
static void
test_ranges (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_autofree uint32_t *painted = g_new0 (uint32_t, 21000);
  CprofRanges ranges = { 0 };

  for (uint32_t value = 1; value < 2000; value++)
    {
      int start = g_rand_int_range (random, 0, 20000);
      int end = start + g_rand_int_range (random, 0, value % 100 == 0 ? 1000 : 10);

      g_assert_cmpint (cprof_ranges_add (&ranges, start, end, value, value), ==, end > start);
      for (int i = start; i < end; i++)
        painted[i] = value;
      for (int i = 0; i < 20; i++)
        {
          int address = g_rand_int_range (random, 0, 21000);
          const CprofRange *found = cprof_ranges_find (&ranges, address);

          g_assert_cmpuint (found != NULL ? found->value : 0, ==, painted[address]);
        }
    }
  cprof_ranges_clear (&ranges);
}

static void
test_kernel (void)
{
  g_autoptr (CprofSymbolTable) table =
      cprof_symbol_table_new_kernel (cprof_test_write ("kallsyms",
                                                       "ffffffffc0000000 t ext4_read\t[ext4]\n"
                                                       "ffffffff81000000 T schedule\n"
                                                       "ffffffff81000100 t copy.isra.0\n"
                                                       "ffffffff81000200 T _etext\n"
                                                       "ffffffff81000300 D jiffies\n",
                                                       -1));

  g_assert_null (cprof_symbol_table_lookup (table, 0xffffffff80ffffff));
  g_assert_cmpstr (cprof_symbol_table_lookup (table, 0xffffffff810000ff), ==, "schedule");
  g_assert_cmpstr (cprof_symbol_table_lookup (table, 0xffffffff81000100), ==, "copy");
  g_assert_null (cprof_symbol_table_lookup (table, 0xffffffff81000300));
  g_assert_cmpstr (cprof_symbol_table_lookup (table, 0xffffffffc0000010), ==, "ext4_read");
  g_assert_null (cprof_symbol_table_lookup (table, 0xffffffffd0000000));
  g_assert_null (
      cprof_symbol_table_new_kernel (cprof_test_write ("hidden", "0000000000000000 T a\n", -1)));
}

static void
append (const char *path, const char *text)
{
  FILE *file = fopen (path, "a");

  fputs (text, file);
  fclose (file);
}

static void
test_jit_growth (void)
{
  const char *path = cprof_test_scratch ("perf.map");
  g_autoptr (CprofSymbolTable) table = cprof_symbol_table_new_jit_file (path);

  g_assert_null (cprof_symbol_table_lookup (table, 0x1000));
  append (path, "1000 100 JS:*run /my app/@x.part.js:1\r\nnonsense\n0x2000 0x10 py::fi");
  g_assert_cmpstr (cprof_symbol_table_lookup (table, 0x10ff), ==, "JS:*run /my app/@x.part.js:1");
  g_assert_null (cprof_symbol_table_lookup (table, 0x1100));

  append (path, "b\nf00 180 newer\n");
  g_assert_cmpstr (cprof_symbol_table_lookup (table, 0x2000), ==, "py::fib");
  g_assert_cmpstr (cprof_symbol_table_lookup (table, 0x1000), ==, "newer");

  cprof_test_write ("perf.map", "1000 10 afresh\n", -1);
  g_assert_cmpstr (cprof_symbol_table_lookup (table, 0x1000), ==, "afresh");
}

static gboolean
sees_own_map (void)
{
  g_autoptr (CprofSymbolTable) table = cprof_symbol_table_new_jit (getpid ());

  return g_strcmp0 (cprof_symbol_table_lookup (table, 0x1000), "compiled") == 0;
}

static void
test_jit_trust (void)
{
  g_autofree char *path = g_strdup_printf ("/tmp/perf-%d.map", getpid ());
  const struct timespec long_ago[] = { { 1000 }, { 1000 } };

  append (path, "1000 10 compiled\n");
  g_assert_true (sees_own_map ());
  if (geteuid () == 0 && chown (path, 12345, -1) == 0)
    {
      g_assert_false (sees_own_map ());
      g_assert_no_errno (chown (path, 0, -1));
    }
  g_assert_no_errno (utimensat (AT_FDCWD, path, long_ago, 0));
  g_assert_false (sees_own_map ());
  unlink (path);
}

void
cprof_test_add_tables (void)
{
  g_test_add_func ("/symbols/ranges/agree-with-brute-force", test_ranges);
  g_test_add_func ("/symbols/kernel/symbol-runs-to-the-next", test_kernel);
  g_test_add_func ("/symbols/jit/follows-a-growing-map", test_jit_growth);
  g_test_add_func ("/symbols/jit/ignores-stale-and-foreign-maps", test_jit_trust);
}
