/* Short names, against answers worked out by hand and on every function of two large libraries. */
#include "symbols/names.h"
#include "symbols/short-name.h"
#include "tests.h"

#include <glob.h>

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

static void
test_shortens (void)
{
  /* With no second name, the first stays. */
  static const char *const cases[][2] = {
    { "std::vector<int, std::allocator<int> >::push_back(int const&)",
      "std::vector<…>::push_back" },
    { "std::pair<int, long> const* logs::parse<char>(char const*) const &&", "logs::parse<…>" },
    { STRING "::~basic_string()", "std::string::~string" },
    { STRING " a::f<int>(int)", "a::f<…>" },
    { "std::__1::basic_regex<char, std::__1::regex_traits<char> >::basic_regex(char const*)",
      "std::regex::regex" },
    { "a::(anonymous namespace)::f[abi:cxx11](int) [clone .isra.0] [clone .cold]", "a::f" },
    { "(anonymous namespace)::f()", "f" },
    { "void run<std::function<void ()>>(int)", "run<…>" },
    { "void run<A<(8)>>(1)> >(int)", "run<…>" },
    { "void (anonymous namespace)::f<int>(void (*)(int), int (A::*)() const)", "f<…>" },
    { "void (*a::pick<int>(int))(char)", "a::pick<…>" },
    { "int (A::*member<A>())(long) const", "member<…>" },
    { "int (&row<3>(int)) [3]", "row<…>" },
    { "decltype (({parm#1}.begin)()) std::begin<V>(V&)", "std::begin<…>" },
    { "std::enable_if<(3)<(4), int>::type f<3>()", "f<…>" },
    { "std::enable_if<N<(4), int>::type f<3>()", "f<…>" },
    { "void f<&(A::operator>(int)), &A::operator< >()", "f<…>" },
    { "A::operator()(int) const", "A::operator()" },
    { "A<int>::operator->() const", "A<…>::operator->" },
    { "bool operator< <int>(A<int>, A<int>)", "operator< <…>" },
    { "S& operator>><char>(S&, char&)", "operator>><…>" },
    { "operator delete[](void*, unsigned long)", "operator delete[]" },
    { "operator\"\" _km(long double)", "operator\"\" _km" },
    { "A::operator B<int> const*() const", "A::operator B<…> const*" },
    { "A::operator void (*)(int)() const", "A::operator void (*)(int)" },
    { "a::operators(int)", "a::operators" },
    { "auto W::run(int) const::{lambda(auto:1, B<int>)#2}::operator()<int>(int) const",
      "W::run::{lambda#2}::operator()<…>" },
    { "main::$_0::operator()() const", "main::$_0::operator()" },
    { "non-virtual thunk to A<int>::f(int)", "non-virtual thunk to A<…>::f" },
    { "a::f(int)@plt", "a::f@plt" },
    { "inflate.part.0.cold", "inflate" },
    { "core::ptr::drop_in_place<alloc::vec::Vec<u8>>::h0123456789abcdef",
      "core::ptr::drop_in_place<…>" },
    { "<alloc::vec::Vec<T> as core::ops::Drop>::drop",
      "<alloc::vec::Vec<…> as core::ops::Drop>::drop" },
    { "void java.util.HashMap.<init>(int, float)", "java.util.HashMap.<init>" },
    { "app::main::{{closure}}" },
    { "__libc_start_main@@GLIBC_2.34" },
    { "main.part" },
    { "net/http.(*conn).serve" },
    { "main.(*Tree[...]).Insert.func1" },
    { "Ljava/lang/String;::hashCode" },
    { "JS:*parse /srv/app.js:10:3" },
    { "parse (app.py:12)" },
    { "draw the frame" },
    { "libfoo.so.1+0x1234" },
    { "[unknown]" },
    { "broken<int(" },
    { "" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *name = cprof_name_shorten (cases[i][0]);

      g_assert_cmpstr (name, ==, cases[i][1] ?: cases[i][0]);
    }
}

static void
test_tells_apart (void)
{
  static const char *const cases[][2] = {
    { "a::lone<int>(int)", "a::lone<…>" },
    { "a::lone<int>(int)", "a::lone<…>" },
    { "V<int, A<int> >::add(int)", "V<int, A<…>>::add" },
    { "V<" STRING ", A<char> >::add(int)", "V<std::string, A<…>>::add" },
    { "V<int>::at(long)", "V<…>::at(long)" },
    { "V<int>::at(long) const", "V<…>::at(long) const" },
    { "(anonymous namespace)::f()", "(anonymous namespace)::f()" },
    { "f()", "f()" },
  };
  const char *names[G_N_ELEMENTS (cases)];
  char *told[G_N_ELEMENTS (cases)];

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    names[i] = cases[i][0];
  g_assert_true (cprof_names_tell_apart (names, G_N_ELEMENTS (cases), told));
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_assert_cmpstr (told[i], ==, cases[i][1]);
      free (told[i]);
    }
}

static void
test_fits (void)
{
  static const struct
  {
    const char *name;
    size_t width;
    const char *expected;
  } cases[] = {
    { "a::f(int)", 9, "a::f(int)" },
    { "a::f(int)", 8, "a::f" },
    { "std::vector<int>::push_back(int)", 21, "…vector<…>::push_back" },
    { "std::vector<int>::push_back(int)", 20, "…push_back" },
    { "std::vector<int>::push_back(int)", 9, "push_back" },
    { "std::vector<int>::push_back(int)", 5, "push…" },
    { "app::Worker::run()::{lambda()#1}::operator()()", 16, "run::{lambda#1}…" },
    { "net/http.(*conn).serve", 14, "…(*conn).serve" },
    { "JS:*parse /srv/app.js:10:3", 10, "JS:*parse…" },
    { "größer", 4, "grö…" },
    { "name", 1, "…" },
    { "name", 0, "" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *name = cprof_name_fit (cases[i].name, cases[i].width);

      g_assert_cmpstr (name, ==, cases[i].expected);
    }
}

/* Checks a short name against the mangled one, which spells each identifier after its length. */
static void
check_function (const char *symbol, const char *full)
{
  g_autofree char *name = cprof_name_shorten (full);
  g_autofree char *again = cprof_name_shorten (name);
  g_autofree char *fitted = cprof_name_fit (full, 30);
  g_autoptr (GString) bare = g_string_new (name);
  g_autofree char *spelled = NULL;
  const char *own, *role = strstr (name, " to ") ?: strstr (name, " for ");

  g_assert_cmpint (g_utf8_strlen (fitted, -1), <=, 30);
  g_string_replace (bare, "<…>", "", 0);
  if (role != NULL)
    g_string_erase (bare, 0, strchr (role + 1, ' ') + 1 - name);
  own = strstr (bare->str, "operator");
  if (strcspn (bare->str, "<>()[]*& ") < (own != NULL ? (size_t) (own - bare->str) : bare->len))
    g_error ("%s is left of %s", name, full);
  if (own != NULL)
    return;

  g_assert_cmpstr (again, ==, name);
  own = strrchr (bare->str, ':') != NULL ? strrchr (bare->str, ':') + 1 : bare->str;
  spelled = g_strdup_printf ("%zu%s", strlen (own), own);
  /* Constructors and destructors have a code in place of a name. */
  if (strstr (symbol, spelled) == NULL && !g_regex_match_simple ("[CD]I?[0-4]", symbol, 0, 0))
    g_error ("%s is not the function of %s", name, full);
  if (strlen (own) < 25)
    cprof_assert_contains (fitted, own);
}

static void
test_library (gconstpointer pattern)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autoptr (GHashTable) owners = g_hash_table_new_full (g_str_hash, g_str_equal, free, NULL);
  g_autofree char *path = NULL;
  g_autofree char *symbols = NULL;
  g_autofree char **told = NULL;
  CprofNameCache cache = { 0 };
  glob_t found;

  if (glob (pattern, 0, NULL, &found) == 0)
    path = g_strdup (found.gl_pathv[0]);
  globfree (&found);
  if (path == NULL)
    {
      g_test_skip_printf ("there is no %s", (const char *) pattern);
      return;
    }

  symbols = g_strdup (cprof_test_shell ("nm -D --defined-only '%s' | cut -d' ' -f2-", path));
  for (char *rest = symbols, *line; (line = strsep (&rest, "\n")) != NULL && *line != '\0';)
    {
      const char *full = cprof_name_readable (&cache, line + 2);

      g_ptr_array_add (names, (gpointer) full);
      if (strchr ("TW", *line) != NULL && cprof_name_is_mangled (line + 2)
          && !cprof_name_is_mangled (full))
        check_function (line + 2, full);
    }
  g_assert_cmpuint (names->len, >, 3000);

  told = g_new (char *, names->len);
  g_assert_true (cprof_names_tell_apart ((const char *const *) names->pdata, names->len, told));
  for (guint i = 0; i < names->len; i++)
    {
      g_assert_cmpstr (g_hash_table_lookup (owners, told[i]) ?: names->pdata[i], ==,
                       names->pdata[i]);
      g_hash_table_insert (owners, told[i], names->pdata[i]);
    }
  cprof_name_cache_clear (&cache);
}

void
cprof_test_add_short_names (void)
{
  g_test_add_func ("/symbols/short-names/shortens", test_shortens);
  g_test_add_func ("/symbols/short-names/tells-apart", test_tells_apart);
  g_test_add_func ("/symbols/short-names/fits", test_fits);
  g_test_add_data_func ("/symbols/short-names/libstdc++", "/usr/lib/*/libstdc++.so.6",
                        test_library);
  g_test_add_data_func ("/symbols/short-names/llvm", "/usr/lib/*/libLLVM*.so*", test_library);
}
