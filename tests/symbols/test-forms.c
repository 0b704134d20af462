/* The forms that debug information comes in, and the names that compilers and linkers make up. */
#include "symbols/names.h"
#include "symbols/short-name.h"
#include "tests.h"

static const char *
innermost (CprofModule *module, const char *output, const char *label)
{
  const CprofSymbolFrame *frames;

  cprof_module_lookup (module, cprof_test_probe_address (output, label), &frames);
  return frames[0].name;
}

/* Either the inlined calls are there, or the module says why not. */
static void
assert_read_or_explained (const char *name, const char *output, CprofDebugProblem problem)
{
  g_autoptr (CprofModule) module = cprof_test_open_module (name);
  gboolean is_read = g_str_equal (innermost (module, output, "leaf"), "leaf");

  g_assert_cmpint (cprof_module_problem (module), ==, is_read ? CPROF_DEBUG_FINE : problem);
}

static void
test_relative_dwo (gconstpointer compiler)
{
  g_autoptr (CprofModule) module = NULL;
  g_autoptr (CprofModule) without = NULL;
  const char *output;

  if (!cprof_test_needs (compiler))
    return;
  output =
      cprof_test_build ("mkdir -p objects bin/tools;"
                        "%s -O2 -g -gsplit-dwarf -ffile-prefix-map=\"$PWD\"=. -c src/inlined.c"
                        " -o objects/a.o; cc objects/a.o -o bin/tools/program; bin/tools/program",
                        (const char *) compiler);
  module = cprof_test_open_module ("bin/tools/program");
  g_assert_cmpstr (cprof_test_chain (module, cprof_test_probe_address (output, "leaf")), ==,
                   "exported > [middle] > [leaf]");
  g_assert_cmpint (cprof_module_problem (module), ==, CPROF_DEBUG_FINE);

  cprof_test_shell ("rm objects/a.dwo");
  without = cprof_test_open_module ("bin/tools/program");
  g_assert_cmpstr (innermost (without, output, "leaf"), ==, "exported");
  g_assert_cmpint (cprof_module_problem (without), ==, CPROF_DEBUG_NO_DWO);
}

static void
test_package (void)
{
  if (cprof_test_needs ("dwp"))
    assert_read_or_explained ("program",
                              cprof_test_build ("gcc -O2 -gdwarf-4 -gsplit-dwarf -c src/inlined.c;"
                                                "gcc inlined.o -o program; dwp -e program;"
                                                "rm *.dwo; ./program"),
                              CPROF_DEBUG_PACKAGE);
}

static void
test_zstd (void)
{
  if (strstr (cprof_test_shell ("objcopy --help"), "zstd") == NULL)
    g_test_skip ("objcopy does not write zstd");
  else
    assert_read_or_explained (
        "program",
        cprof_test_build ("cc -O2 -g src/inlined.c -o program; objcopy "
                          "--compress-debug-sections=zstd program; ./program"),
        CPROF_DEBUG_ZSTD);
}

static void
test_debugdata (void)
{
  g_autoptr (CprofModule) module = NULL;
  const char *output;

  if (!cprof_test_needs ("xz"))
    return;
  output = cprof_test_build ("cc -O2 src/inlined.c -o program;"
                             "objcopy --only-keep-debug program mini; xz mini; strip program;"
                             "objcopy --add-section .gnu_debugdata=mini.xz program; ./program");
  module = cprof_test_open_module ("program");
  g_assert_cmpstr (innermost (module, output, "hidden"), ==, "hidden");
}

/* The demangler, on the symbols of a build that inlines nothing, gives the answers. */
static void
test_one_identity (void)
{
  static const char *const labels[] = { "int", "many", "method", "lambda" };
  const char *apart = cprof_test_build ("g++ -g -w -DHOW=noinline src/local.cc -o apart;"
                                        "strip -g apart -o bare; ./apart");
  const char *merged =
      cprof_test_build ("g++ -O2 -g -w -DHOW=always_inline src/local.cc -o merged; ./merged");
  g_autoptr (CprofModule) bare_module = cprof_test_open_module ("bare");
  g_autoptr (CprofModule) apart_module = cprof_test_open_module ("apart");
  g_autoptr (CprofModule) merged_module = cprof_test_open_module ("merged");

  for (size_t i = 0; i < G_N_ELEMENTS (labels); i++)
    {
      const char *demangled = innermost (bare_module, apart, labels[i]);

      g_assert_cmpstr (innermost (apart_module, apart, labels[i]), ==, demangled);
      g_assert_cmpstr (innermost (merged_module, merged, labels[i]), ==, demangled);
    }
}

static void
test_folded (gconstpointer language)
{
  g_autoptr (CprofModule) module = NULL;
  const char *output;
  char *brief;

  if (!cprof_test_needs ("clang") || !cprof_test_needs ("ld.lld"))
    return;
  output = cprof_test_build ("clang -x %s -O2 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all "
                             "src/twins.c -o program; ./program",
                             (const char *) language);
  module = cprof_test_open_module ("program");
  brief = cprof_name_shorten (innermost (module, output, "twin"));
  if (!g_str_equal (brief, "right [folded with left]"))
    g_assert_cmpstr (brief, ==, "left [folded with right]");
  free (brief);
  g_assert_null (strstr (innermost (module, output, "named"), CPROF_FOLDED_MARK));
}

static void
test_alias (void)
{
  const char *output = cprof_test_build ("gcc -O2 -g src/twins.c -o program; ./program");
  g_autoptr (CprofModule) module = cprof_test_open_module ("program");

  g_assert_cmpstr (innermost (module, output, "named"), ==, "alias");
  g_assert_cmpstr (innermost (module, output, "inlined-named"), ==, "alias");
}

static void
test_clones (void)
{
  static const char *const symbols[][2] = {
    { "work.__part.4", "work" },
    { "work.eh", "work" },
    { "main._omp_fn.0", "main" },
    { "_ZL4workv.__uniq.123.specialized.1", "work()" },
    { "_Z4taskv.resume", "task()" },
    { "_Z4taskv.avx2", "task()" },
    { "_ZN8._anon_03getEv.isra.0", "._anon_0::get()" },
    { "_RNvCs1_3app4main.llvm.77", "_RNvCs1_3app4main" },
    { "main.part", "main.part" },
  };
  CprofNameCache cache = { 0 };

  for (size_t i = 0; i < G_N_ELEMENTS (symbols); i++)
    g_assert_cmpstr (cprof_name_readable (&cache, symbols[i][0]), ==, symbols[i][1]);
  cprof_name_cache_clear (&cache);
}

void
cprof_test_add_forms (void)
{
  g_test_add_data_func ("/symbols/forms/finds-relative-dwo/gcc", "gcc", test_relative_dwo);
  g_test_add_data_func ("/symbols/forms/finds-relative-dwo/clang", "clang", test_relative_dwo);
  g_test_add_func ("/symbols/forms/dwp-is-read-or-explained", test_package);
  g_test_add_func ("/symbols/forms/zstd-is-read-or-explained", test_zstd);
  g_test_add_func ("/symbols/forms/reads-gnu-debugdata", test_debugdata);
  g_test_add_func ("/symbols/forms/a-local-function-has-one-name", test_one_identity);
  g_test_add_func ("/symbols/forms/an-aliased-function-has-one-name", test_alias);
  g_test_add_data_func ("/symbols/forms/marks-folded-functions/c", "c", test_folded);
  g_test_add_data_func ("/symbols/forms/marks-folded-functions/c++", "c++", test_folded);
  g_test_add_func ("/symbols/forms/clones-count-as-their-function", test_clones);
}
