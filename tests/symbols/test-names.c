/* Names, files and lines in programs from real compilers and linkers. */
#include "symbols/names.h"
#include "tests.h"

#include <dlfcn.h>
#include <errno.h>
#include <gelf.h>
#include <sys/auxv.h>

typedef struct
{
  const char *name;
  const char *needs;
  const char *compiler;
} Build;

static const Build builds[] = {
  { "gcc-pie-dwarf5", "gcc", "gcc -fPIE -pie -gdwarf-5" },
  { "gcc-fixed-dwarf4", "gcc", "gcc -no-pie -gdwarf-4" },
  { "gcc-static", "gcc", "gcc -static -g" },
  { "gcc-lto", "gcc", "gcc -flto -rdynamic -g" },
  { "gcc-split-dwarf", "gcc", "gcc -g -gsplit-dwarf" },
  { "gcc-compressed", "gcc", "gcc -g -gz" },
  { "gcc-gold", "ld.gold", "gcc -g -fuse-ld=gold" },
  { "gcc-lld", "ld.lld", "gcc -g -fuse-ld=lld" },
  { "clang-pie-dwarf5", "clang", "clang -fPIE -pie -gdwarf-5" },
  { "clang-fixed-dwarf4", "clang", "clang -no-pie -gdwarf-4" },
  { "clang-static", "clang", "clang -static -g -ffunction-sections -Wl,--gc-sections" },
};

static void
test_inline_chain (gconstpointer data)
{
  const Build *build = data;
  g_autoptr (CprofModule) module = NULL;
  const char *output;

  if (!cprof_test_needs (build->needs))
    return;
  output = cprof_test_build ("mkdir out; cd out; %s -O2 ../src/inlined.c -o program; ./program",
                             build->compiler);
  module = cprof_test_open_module ("out/program");
  cprof_test_assert_inlined (module, output);
}

static const char *
chain_at (CprofModule *module, const char *output, const char *label)
{
  return cprof_test_chain (module, cprof_test_probe_address (output, label));
}

static void
test_artificial (gconstpointer compiler)
{
  g_autoptr (CprofModule) module = NULL;
  const CprofSymbolFrame *frames;
  const char *output;

  if (!cprof_test_needs (compiler))
    return;
  output =
      cprof_test_build ("%s -O2 -g src/implicit.cc -o program; ./program", (const char *) compiler);
  module = cprof_test_open_module ("program");
  g_assert_cmpuint (
      cprof_module_lookup (module, cprof_test_probe_address (output, "copy"), &frames), ==, 4);
  for (int i = 0; i < 4; i++)
    g_assert_cmpint (frames[i].is_artificial, ==,
                     g_str_has_prefix (frames[i].name, "Whole::Whole"));
  g_assert_true (frames[1].is_artificial);
}

static void
test_cplusplus (gconstpointer compiler)
{
  g_autoptr (CprofModule) module = NULL;
  g_autoptr (CprofModule) bare = NULL;
  const char *output;

  if (!cprof_test_needs (compiler))
    return;
  output = cprof_test_build ("%s -O2 -g src/mangled.cc -o program; strip -g program -o bare;"
                             "./program",
                             (const char *) compiler);
  module = cprof_test_open_module ("program");
  g_assert_cmpstr (chain_at (module, output, "inlined-method"), ==,
                   "shapes::Pool<int>::run(int, char) > [shapes::Pool<int>::step()]");
  cprof_assert_contains (chain_at (module, output, "local"),
                         "main > [shapes::(anonymous namespace)::local");
  g_assert_true (g_regex_match_simple ("^main::.*::operator\\(\\)",
                                       chain_at (module, output, "lambda"), 0, 0));

  bare = cprof_test_open_module ("bare");
  g_assert_cmpstr (chain_at (bare, output, "method"), ==, "shapes::Pool<int>::run(int, char)");
}

static void
test_stripped (void)
{
  const char *output = cprof_test_build ("cc -O2 -fPIE -pie -rdynamic src/inlined.c -o whole;"
                                         "strip -o program whole; ./program");
  g_autoptr (CprofModule) module = cprof_test_open_module ("program");
  uint64_t address = cprof_test_probe_address (output, "hidden");
  g_autofree char *name = g_strconcat (
      "program+0x",
      cprof_test_build ("nm whole | sed -nE 's/^0*(.*) t hidden.*/\\1/p' | tr -d '\\n'"), NULL);
  const CprofSymbolFrame *frames;

  g_assert_false (cprof_module_has_lines (module));
  g_assert_cmpstr (chain_at (module, output, "leaf"), ==, "exported");
  g_assert_cmpuint (cprof_module_lookup (module, address, &frames), ==, 1);
  g_assert_cmpstr (frames->name, ==, name);
  g_assert_true (frames->is_unnamed && frames->file == NULL && frames->line == 0);
}

static const Build stub_builds[] = {
  { "lazy", "gcc", "gcc src/inlined.c -o program; objdump" },
  { "lld", "ld.lld", "gcc -fuse-ld=lld src/inlined.c -o program; objdump" },
#ifdef __x86_64__
  { "ibt", "gcc", "gcc -fcf-protection -Wl,-z,ibtplt,-z,now src/inlined.c -o program; objdump" },
#endif
  { "aarch64", "aarch64-linux-gnu-gcc",
    "aarch64-linux-gnu-gcc src/inlined.c -o program; aarch64-linux-gnu-objdump" },
};

static void
test_stubs (gconstpointer data)
{
  const Build *build = data;
  g_autoptr (CprofModule) module = NULL;
  g_auto (GStrv) lines = NULL;

  if (!cprof_test_needs (build->needs))
    return;
  lines = g_strsplit (
      cprof_test_build ("%s -d program | sed -n 's/ <\\(.*@plt\\)>:$/ \\1/p'", build->compiler),
      "\n", -1);
  module = cprof_test_open_module ("program");
  g_assert_cmpuint (g_strv_length (lines), >, 4);
  for (char **line = lines; **line != '\0'; line++)
    {
      char *name;
      uint64_t address = g_ascii_strtoull (*line, &name, 16);

      g_assert_cmpstr (cprof_test_chain (module, address), ==, name + 1);
      g_assert_cmpstr (cprof_test_chain (module, address + 7), ==, name + 1);
    }
}

/* Compares the file and line of every frame, all through this program's code. */
static void
test_against_llvm (void)
{
  const char *self = cprof_test_built ("tests/symbols/test-symbols");
  g_autoptr (CprofModule) module = cprof_module_open (self, NULL, 0);
  g_autoptr (GString) addresses = g_string_new (NULL);
  g_auto (GStrv) answers = NULL;
  size_t n_compared = 0;
  GElf_Phdr code;

  if (!cprof_test_needs ("llvm-symbolizer"))
    return;
  if (!cprof_module_has_lines (module))
    {
      g_test_skip ("this build has no debug information");
      return;
    }
  for (int i = 0; gelf_getphdr (cprof_module_file (module)->elf, i, &code) != NULL; i++)
    if (code.p_type == PT_LOAD && (code.p_flags & PF_X) != 0)
      break;
  for (uint64_t i = 0; i < 3000; i++)
    g_string_append_printf (addresses, "0x%" G_GINT64_MODIFIER "x\n",
                            code.p_vaddr + code.p_memsz * i / 3000);
  cprof_test_write ("addresses", addresses->str, -1);
  answers = g_strsplit (
      cprof_test_build ("llvm-symbolizer --no-demangle -f=none -s -a -e '%s' <addresses", self),
      "\n\n", -1);

  for (char **answer = answers; **answer != '\0'; answer++)
    {
      g_auto (GStrv) lines = g_strsplit (*answer, "\n", -1);
      const CprofSymbolFrame *frames;
      size_t n = cprof_module_lookup (module, g_ascii_strtoull (lines[0], NULL, 16), &frames);

      if (strstr (*answer, ":0:") != NULL)
        continue;
      g_assert_cmpuint (n, ==, g_strv_length (lines) - 1);
      for (size_t i = 0; i < n; i++, n_compared++)
        {
          g_autofree char *place = g_strdup_printf (
              "%s:%u:", cprof_path_base (frames[i].file ? frames[i].file : ""), frames[i].line);

          cprof_assert_contains (lines[i + 1], place);
        }
    }
  g_assert_cmpuint (n_compared, >, 100);
}

static void
test_system_libraries (void)
{
  void *libc = dlopen ("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
  void *kernel = dlopen ("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void *getres = kernel != NULL ? dlsym (kernel, "__vdso_clock_getres") : NULL;
  g_autoptr (CprofModule) module = NULL;
  g_autoptr (CprofModule) vdso = cprof_module_open ("[vdso]", NULL, 0);
  Dl_info info;

  g_assert_true (dladdr (dlsym (libc, "free"), &info));
  module = cprof_module_open (info.dli_fname, NULL, 0);
  g_assert_true (g_regex_match_simple (
      "^free( |$)", cprof_test_chain (module, (char *) info.dli_saddr - (char *) info.dli_fbase), 0,
      0));

  if (getres != NULL)
    cprof_assert_contains (
        cprof_test_chain (vdso, (uintptr_t) getres - getauxval (AT_SYSINFO_EHDR)), "clock_getres");
  g_assert_null (cprof_module_open ("[vdso]", (const uint8_t *) "other", 5));
}

static void
assert_resolves (CprofModule *module, const char *file, uint64_t address, const char *expected)
{
  g_autofree char *real = realpath (cprof_test_scratch ("."), NULL);
  g_autofree char *path = expected != NULL ? g_build_filename (real, expected, NULL) : NULL;
  char *found = cprof_module_resolve_file (module, file, address);

  g_assert_cmpstr (found, ==, path);
  free (found);
}

static void
test_resolve_file (void)
{
  const char *output =
      cprof_test_build ("mkdir a b; cp src/inlined.c src/probe.h a; echo 'int other (void) { "
                        "return 1; }' >b/inlined.c;"
                        "cp b/inlined.c b/only.c; (cd a; cc -g -c inlined.c);"
                        "(cd b; cc -g -c inlined.c; cc -g -Dother=third -c ../b/only.c);"
                        "cc a/*.o b/*.o -o program; ./program");
  g_autoptr (CprofModule) module = cprof_test_open_module ("program");

  assert_resolves (module, "../b/only.c", 0, "b/only.c");
  assert_resolves (module, "b/only.c", 0, "b/only.c");
  assert_resolves (module, "./probe.h", 0, "a/probe.h");
  assert_resolves (module, "absent.c", 0, NULL);
  assert_resolves (module, "inlined.c", 0, NULL);
  assert_resolves (module, "inlined.c", cprof_test_probe_address (output, "leaf"), "a/inlined.c");
}

static void
test_tidy_names (void)
{
  static const char *const symbols[][2] = {
    { "parse.constprop.0.isra.0", "parse" }, { "_ZN1a1bEv.cold", "a::b()" },
    { "memcpy@@GLIBC_2.14", "memcpy" },      { "main.(*T).partition", "main.(*T).partition" },
    { "_Znonsense", "_Znonsense" },          { "i", "i" },
  };
  static const char *const paths[][3] = {
    { "/no/build", "../src/./a.c", "/no/src/a.c" }, { "/no", "../../a.c", "/a.c" },
    { "/no", "/other//a.c", "/other/a.c" },         { "./io", "./io/../a.c", "a.c" },
    { NULL, "../x/../../a.c", "../../a.c" },        { "./io", "../sys/a.c", "sys/a.c" },
  };
  CprofNameCache cache = { 0 };

  for (size_t i = 0; i < G_N_ELEMENTS (symbols); i++)
    g_assert_cmpstr (cprof_name_readable (&cache, symbols[i][0]), ==, symbols[i][1]);
  cprof_name_cache_clear (&cache);

  for (size_t i = 0; i < G_N_ELEMENTS (paths); i++)
    {
      char *path = cprof_path_join (paths[i][0], paths[i][1]);

      g_assert_cmpstr (path, ==, paths[i][2]);
      free (path);
    }
}

static void
add_builds (const char *topic, const Build *list, size_t n, GTestDataFunc test)
{
  for (size_t i = 0; i < n; i++)
    {
      g_autofree char *path = g_strdup_printf ("/symbols/%s/%s", topic, list[i].name);

      g_test_add_data_func (path, &list[i], test);
    }
}

void
cprof_test_add_names (void)
{
  add_builds ("each-inlined-call-has-its-line", builds, G_N_ELEMENTS (builds), test_inline_chain);
  add_builds ("stubs-agree-with-objdump", stub_builds, G_N_ELEMENTS (stub_builds), test_stubs);
  g_test_add_data_func ("/symbols/artificial/gcc", "g++", test_artificial);
  g_test_add_data_func ("/symbols/artificial/clang", "clang++", test_artificial);
  g_test_add_data_func ("/symbols/demangles/gcc", "g++", test_cplusplus);
  g_test_add_data_func ("/symbols/demangles/clang", "clang++", test_cplusplus);
  g_test_add_func ("/symbols/stripped-code-is-module-and-offset", test_stripped);
  g_test_add_func ("/symbols/lines-agree-with-llvm", test_against_llvm);
  g_test_add_func ("/symbols/names-libc-and-the-vdso", test_system_libraries);
  g_test_add_func ("/symbols/makes-a-relative-file-absolute", test_resolve_file);
  g_test_add_func ("/symbols/tidies-names-and-paths", test_tidy_names);
}
