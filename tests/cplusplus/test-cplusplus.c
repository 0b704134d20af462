/* Sections in C++: qualified functions, names made at run time, and coroutines. */
#include "support/support.h"

#include "events/signature.h"
#include "record/writer.h"

typedef struct
{
  const char *name;
  const char *gcc;
  const char *clang;
} Spelling;

/* As GCC 12 and Clang 14 print them. */
/* clang-format off */
static const Spelling spellings[] = {
  { "f", "f" },
  { "An::f()", "void {anonymous}::An::f()", "void (anonymous namespace)::An::f()" },
  { "ns::Box<char, 3>::~Box()", "ns::Box<T, N>::~Box() [with T = char; int N = 3]",
    "ns::Box<char, 3>::~Box() [T = char, N = 3]" },
  { "Box<char>::put<char>(char) const", "void Box<T>::put(U) const [with U = char; T = char]",
    "void Box<char>::put(U) const [T = char, U = char]" },
  { "Box<char>::s(std::string)",
    "static void Box<T>::s(std::string) [with T = char; std::string = std::__cxx11::basic_string<char>]",
    "static void Box<char>::s(std::string) [T = char]" },
  { "Box<char>::operator char() const", "Box<T>::operator T() const [with T = char]",
    "T Box<char>::operator char() const [T = char]" },
  { "Box<char>::operator<< <int>(int)", "void Box<T>::operator<<(U) [with U = int; T = char]",
    "void Box<char>::operator<<(U) [T = char, U = int]" },
  { "Box<char>::operator()(int) &", "void Box<T>::operator()(int) & [with T = char]",
    "virtual void Box<char>::operator()(int) & [T = char]" },
  { "Box<char>::l()::{lambda}", "Box<char>::l()::<lambda()>",
    "auto Box<char>::l()::(anonymous class)::operator()() const [T = char]" },
  { "main()::{lambda}<int>", "main()::<lambda(auto:12)> mutable [with auto:12 = int]",
    "auto main()::(anonymous class)::operator()(auto) [auto:1 = int]" },
  { "main()::{unnamed type}::g()", "void main()::<unnamed struct>::g()",
    "void main()::(anonymous struct)::g()" },
  { "pack<int, std::map<int, int>>(int, std::map<int, int>)",
    "void pack(A ...) [with A = {int, std::map<int, int>}]",
    "void pack(A...) [A = <int, std::map<int, int>>]" },
  { "pack<>()", "void pack() [with int ...A = {}]", "void pack() [A = <>]" },
  { "ch<']', true>()", "void ch() [with char C = ']'; bool B = true]",
    "void ch() [C = ']', B = true]" },
  { "fp<int>(int)", "void (* fp(T))(int) [with T = int]", "void (*fp(T) [T = int])(int)" },
  { "Late<int, false>::f(char)",
    "bool Late< <template-parameter-1-1>, <anonymous> >::f(Char) [with T = int; bool B = false; Char = char]",
    "bool Late<int, false>::f(char) [T = int, B = false]" },
  { "sized<int>(long unsigned int)",
    "std::vector<T> sized(size_t) [with T = int; size_t = long unsigned int]" },
  { "call<main()::{lambda}>(main()::{lambda})",
    "decltype (f(1)) call(F) [with F = main()::<lambda(auto:12)>; decltype (f(1)) = void]" },
};
/* clang-format on */

static void
test_spellings (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (spellings); i++)
    {
      const char *texts[] = { spellings[i].name, spellings[i].gcc, spellings[i].clang };

      for (size_t k = 0; k < G_N_ELEMENTS (texts) && texts[k] != NULL; k++)
        {
          g_autofree char *name = cprof_signature_dup_name (texts[k], 0);

          g_assert_cmpstr (name, ==, spellings[i].name);
        }
    }
}

static void
test_lambda_spellings (void)
{
  static const char *const cases[][2] = {
    { "main()::<lambda(int)> mutable", "main()::{lambda#L7}" },
    { "auto main()::(anonymous class)::operator()() const", "main()::{lambda#L7}" },
    { "main()::<lambda()>::<lambda(auto:1)> [with auto:1 = int]",
      "main()::{lambda}::{lambda#L7}<int>" },
    { "void call(F) [with F = main()::<lambda()>]", "call<main()::{lambda}>(main()::{lambda})" },
  };

  /* A copy of a trace holds the name, and reads it again. */
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    for (size_t k = 0; k < 2; k++)
      {
        g_autofree char *name = cprof_signature_dup_name (cases[i][k], 7);

        g_assert_cmpstr (name, ==, cases[i][1]);
      }
}

/* A trace may hold any text there. */
static void
test_damaged_spellings (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int i = 0; i < 5000; i++)
    {
      const Spelling *spelling = &spellings[g_rand_int_range (random, 0, G_N_ELEMENTS (spellings))];
      g_autoptr (GString) text = g_string_new (i % 2 ? spelling->gcc : spelling->clang ?: "g");
      g_autofree char *name = NULL;

      for (int k = 0; k < 3; k++)
        text->str[g_rand_int_range (random, 0, (int) text->len)] =
            "<>()[]{};,=' "[g_rand_int_range (random, 0, 14)];
      name = cprof_signature_dup_name (text->str, 1);
      g_assert_true (g_utf8_validate (name, -1, NULL));
    }
}

static gboolean
record (const char *what)
{
  const char *program = cprof_test_built ("tests/cplusplus/sections");

  if (!g_file_test (program, G_FILE_TEST_EXISTS))
    {
      g_test_skip ("there is no C++ compiler");
      return FALSE;
    }
  cprof_test_shell ("%s '%s' %s", *what != '\0' ? "CPROF_OUTPUT=trace.cprof" : "", program, what);
  return TRUE;
}

static const char *
cprof (const char *arguments)
{
  return cprof_test_shell ("'%s' %s", cprof_test_built ("cli/cprof"), arguments);
}

static JsonObject *
assert_calls (JsonObject *report, const char *key, const char *value, gint64 n_calls)
{
  JsonObject *section = cprof_test_find (report, "sections", key, value);

  if (section == NULL)
    g_error ("no section has the %s \"%s\"", key, value);
  g_assert_cmpint (json_object_get_int_member (section, "calls"), ==, n_calls);
  g_assert_cmpint (json_object_get_int_member (section, "unfinished"), ==, 0);
  return section;
}

static void
test_functions (void)
{
  static const char *const rows[][3] = {
    { "Parser::run()", "Parser::run", "run" },
    { "Renderer::run()", "Renderer::run", "run" },
    { "process<char>(char)", "process<char>", "process" },
    { "process<double>(double)", "process<double>", "process" },
  };
  static const char *const commands[] = {
    "report trace.cprof",
    "report --tree trace.cprof",
    "diff trace.cprof copy.cprof",
    "export -f folded -o - trace.cprof",
    "export -f chrome -o - trace.cprof",
    "export -f perfetto -o - trace.cprof | gzip -dcf | tr -d '\\0'",
    "export -f pprof -o - trace.cprof | gzip -dcf | tr -d '\\0'",
  };
  g_autoptr (JsonObject) report = NULL;

  if (!record ("functions"))
    return;
  cprof ("merge -o copy.cprof trace.cprof");
  report = cprof_test_report (cprof_test_scratch ("copy.cprof"));
  for (size_t i = 0; i < G_N_ELEMENTS (rows); i++)
    g_assert_cmpstr (json_object_get_string_member (
                         assert_calls (report, "function", rows[i][0], (gint64) i + 1), "name"),
                     ==, rows[i][2]);
  for (size_t k = 0; k < G_N_ELEMENTS (commands); k++)
    {
      const char *text = cprof (commands[k]);

      /* A tree folds its small branches. */
      for (size_t i = 0; i < G_N_ELEMENTS (rows) && strstr (text, "[small branches]") == NULL; i++)
        cprof_assert_contains (text, rows[i][1]);
    }
  cprof_assert_contains (cprof ("export -f csv -o - trace.cprof"), "\nsections,\"process\",");
  cprof ("report --instances run trace.cprof");
  cprof ("report --instances 'process<char>' trace.cprof");
}

static void
test_names (void)
{
  g_autoptr (JsonObject) report = NULL;
  JsonObject *section;

  if (!record ("names"))
    return;
  report = cprof_test_report (cprof_test_scratch ("trace.cprof"));
  assert_calls (report, "name", "first", 1);
  assert_calls (report, "name", "First", 2);
  assert_calls (report, "name", "view", 1);
  assert_calls (report, "name", "", 1);
  assert_calls (report, "name", "(null)", 1);
  section = assert_calls (report, "name", "string 1", 1);
  g_assert_true (g_file_test (json_object_get_string_member (section, "file"), G_FILE_TEST_EXISTS));
  g_assert_cmpint (json_object_get_int_member (section, "line"), <, 100);
  g_assert_true (json_object_get_null_member (section, "function"));
  cprof_test_shell ("'%s' names", cprof_test_built ("tests/cplusplus/sections"));
}

static void
test_long_names (void)
{
  g_autofree char *padding = g_strnfill (60000 - strlen ("599"), 'x');
  g_autofree char *last = g_strconcat ("599", padding, NULL);

  if (record ("long-names"))
    {
      const char *text =
          cprof ("export -f folded -o - trace.cprof | grep ^599 | cut -d' ' -f1 | tr -d '\\n'");

      g_assert_true (g_str_equal (text, last));
    }
}

static void
test_coroutines (void)
{
  g_autoptr (JsonObject) report = NULL;

  if (!record ("coroutines"))
    return;
  report = cprof_test_report (cprof_test_scratch ("trace.cprof"));
  assert_calls (report, "name", "request", 5);
  assert_calls (report, "name", "accept", 5);
}

static void
test_two_traces (void)
{
  g_autoptr (JsonObject) report = NULL;

  if (!record (""))
    return;
  report = cprof_test_report (cprof_test_scratch ("trace.cprof"));
  assert_calls (report, "name", "request", 1);
  assert_calls (report, "name", "both", 1);
  g_assert_cmpuint (json_array_get_length (json_object_get_array_member (report, "warnings")), ==,
                    0);
}

/* Writes 100 calls of two functions called "run". A signature may be NULL. */
static void
write_runs_at (const char *path, uint32_t first_line, const char *first, const char *second,
               uint64_t second_ms)
{
  CprofRecord span = { .kind = CPROF_RECORD_SPAN };
  CprofRecord thread = { .kind = CPROF_RECORD_THREAD, .tid = 1 };
  CprofWriter *writer;

  g_assert_cmpint (cprof_writer_create (cprof_test_scratch (path), NULL, &writer), ==, 0);
  thread.process =
      cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_PROCESS, .pid = 1 });
  span.thread = cprof_writer_add (writer, &thread);
  span.time_ns = cprof_writer_header (writer)->zero_ns;
  for (uint32_t line = 1; line <= 2; line++)
    {
      span.site = cprof_writer_add (
          writer, &(CprofRecord){ .kind = CPROF_RECORD_SITE,
                                  .name = cprof_bytes ("run"),
                                  .line = first_line + line - 1,
                                  .text = cprof_bytes (line == 1 ? first : second) });
      span.length_ns = (line == 1 ? 1 : second_ms) * 1000000;
      for (int i = 0; i < 100; i++, span.time_ns += (int64_t) span.length_ns)
        cprof_writer_add (writer, &span);
    }
  cprof_writer_finish (writer);
}

static void
write_runs (const char *path, const char *first, const char *second, uint64_t second_ms)
{
  write_runs_at (path, 1, first, second, second_ms);
}

static int
gate (const char *before, const char *name)
{
  g_autoptr (CprofTestRun) run = cprof_test_cprof ("diff", "--same-work", "--fail-above", "20%",
                                                   "--section", name, before, "after.cprof");

  return run->status;
}

static void
test_gates (void)
{
  write_runs ("after.cprof", "void A::run()", "void B::run(int)", 3);
  write_runs ("same.cprof", "void A::run()", "void B::run(int)", 1);
  write_runs ("retyped.cprof", "void A::run()", "void B::run(long)", 1);
  write_runs ("other.cprof", "void A::run()", "void C::run(int)", 1);
  write_runs ("bare.cprof", NULL, NULL, 1);
  write_runs ("bare-slow.cprof", NULL, NULL, 3);

  g_assert_cmpint (gate ("same.cprof", "A::run"), ==, 0);
  g_assert_cmpint (gate ("same.cprof", "B::run"), ==, 3);
  g_assert_cmpint (gate ("same.cprof", "run"), ==, 3);
  g_assert_cmpint (gate ("retyped.cprof", "B::run"), ==, 3);
  g_assert_cmpint (gate ("other.cprof", "run"), ==, 0);
  g_assert_cmpint (gate ("bare.cprof", "run"), ==, 3);
  g_assert_cmpint (gate ("bare-slow.cprof", "run"), ==, 0);
  g_assert_cmpstr (
      cprof ("diff --json --same-work --fail-above 20% --section run same.cprof after.cprof"
             " | tr -d ' \\n' | grep -o '\"failures\":[^]]*'"),
      ==, "\"failures\":[\"run\"\n");
}

static void
test_lambdas (void)
{
  const char *lambda = "main()::<lambda()>";

  write_runs_at ("after.cprof", 11, lambda, lambda, 3);
  write_runs_at ("moved.cprof", 10, lambda, lambda, 1);
  write_runs_at ("same.cprof", 10, lambda, lambda, 3);
  write_runs_at ("one.cprof", 10, lambda, "void f()", 1);
  cprof_assert_contains (cprof ("export -f folded -o - after.cprof"), "main::{lambda#L11} ");
  cprof_assert_contains (cprof ("report --tree after.cprof"), "main::{lambda#L12}");
  cprof_assert_contains (cprof ("diff moved.cprof after.cprof"), " main::{lambda#L12}");

  g_assert_cmpint (gate ("moved.cprof", "main::{lambda#L11}"), ==, 0);
  g_assert_cmpint (gate ("moved.cprof", "main::{lambda#L12}"), ==, 3);
  g_assert_cmpint (gate ("same.cprof", "run"), ==, 0);
  /* There is no telling which one is new, so they count together. */
  g_assert_cmpint (gate ("one.cprof", "run"), ==, 3);
}

static void
test_literals (gconstpointer compiler)
{
  static const char *const languages[] = { "c -std=gnu99", "c -std=c11", "c++ -std=c++11" };
  g_autofree char *command = g_strdup_printf ("%s -I'%s' -fsyntax-only -x", (const char *) compiler,
                                              cprof_test_source ("libcprof/include"));

  if (!cprof_test_needs (compiler))
    return;
  cprof_test_write (
      "good",
      "#include <cprof.h>\n#define NAME \"a\"\n"
      "void f (void) { CPROF_SECTION (NAME \"b\"); CPROF_SECTION (__FILE__ + 1);\n"
      "#if __STDC_VERSION__ > 199901L || __cplusplus\nCPROF_SECTION (u8\"a\");\n#endif\n"
      "#if __cplusplus\nCPROF_SECTION (R\"(a\"b\")\");\n#endif\n}\n",
      -1);
  cprof_test_write ("bad", "#include <cprof.h>\nvoid f (char *u) { CPROF_SECTION (u); }\n", -1);
  cprof_test_write ("old",
                    "#include <cprof.h>\nvoid f (char *u) {\nCPROF_SECTION_NAMED (u); }\n"
                    "void g (void) { CPROF_SECTION_IN (\"a\", \"b\"); }\n",
                    -1);
  for (size_t i = 0; i < G_N_ELEMENTS (languages); i++)
    {
      cprof_test_shell ("%s %s -Wall -Wextra -Wpedantic -Werror -Wno-string-plus-int good", command,
                        languages[i]);
      cprof_assert_contains (cprof_test_shell ("! %s %s bad 2>&1", command, languages[i]),
                             "use CPROF_SECTION_NAMED");
    }
  cprof_test_shell ("%s c++ -std=c++98 -Wall -Wextra -Wpedantic -Werror old", command);
  cprof_test_shell ("%s c -std=c89 -Wall -Wextra -Wpedantic -Werror old", command);
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  g_test_add_func ("/cplusplus/signatures/read-alike-from-both-compilers", test_spellings);
  g_test_add_func ("/cplusplus/signatures/may-be-damaged", test_damaged_spellings);
  g_test_add_func ("/cplusplus/functions/are-told-apart", test_functions);
  g_test_add_func ("/cplusplus/functions/are-gated-by-either-name", test_gates);
  g_test_add_func ("/cplusplus/lambdas/get-their-line-once", test_lambda_spellings);
  g_test_add_func ("/cplusplus/lambdas/are-compared-in-order", test_lambdas);
  g_test_add_func ("/cplusplus/names/are-copied", test_names);
  g_test_add_func ("/cplusplus/names/outnumber-the-table", test_long_names);
  g_test_add_func ("/cplusplus/async/survives-suspension", test_coroutines);
  g_test_add_func ("/cplusplus/async/belongs-to-one-trace", test_two_traces);
  g_test_add_data_func ("/cplusplus/non-literals-are-refused/gcc", "gcc", test_literals);
  g_test_add_data_func ("/cplusplus/non-literals-are-refused/clang", "clang", test_literals);
  return g_test_run ();
}
