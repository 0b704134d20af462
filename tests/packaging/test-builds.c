/* Builds programs outside the checkout, in each way that the docs give. */
#include "tests.h"

#define COPY_SOURCES                                                                               \
  "cp -r \"$SOURCE\"/tests/packaging/consumer \"$SOURCE\"/tests/packaging/public-names .;"
/* pkg-config finds nothing at all, so there is no GLib and no libdw. */
#define NO_LIBRARIES "export PKG_CONFIG_LIBDIR=/absent PKG_CONFIG_PATH= CFLAGS=;"
/* The source folder need not be a checkout, so the repository to fetch from is made here. */
#define MAKE_ORIGIN                                                                                \
  "mkdir origin; cp -r \"$SOURCE\"/meson* \"$SOURCE\"/CMakeLists.txt \"$SOURCE\"/libcprof origin;" \
  "git -C origin init -q -b main; git -C origin add .;"                                            \
  "git -C origin -c user.name=test -c user.email=test@example.org commit -qm all;"
#define BUILD_CONSUMER                                                                             \
  "$CC $CFLAGS consumer/host.c $(pkg-config --cflags --libs cprof) -o host;"                       \
  "$CC $CFLAGS -shared -fPIC consumer/plugin.c $(pkg-config --cflags --libs cprof) -o "            \
  "libplugin.so"

/* Runs the host and the plugin in @folder, which must write one trace between them. */
static void
assert_one_trace (const char *folder)
{
  static const char *const names[] = { "host", "plugin", "handle" };
  g_autoptr (JsonObject) report = NULL;

  cprof_test_shell ("%s/host %s/libplugin.so", folder, folder);
  report = cprof_test_report (cprof_test_scratch ("host.cprof"));
  for (size_t i = 0; i < G_N_ELEMENTS (names); i++)
    if (cprof_test_find (report, "sections", "name", names[i]) == NULL)
      g_error ("the trace has no section \"%s\"", names[i]);
}

static void
test_pkg_config (void)
{
  cprof_test_install ();
  cprof_test_shell (COPY_SOURCES BUILD_CONSUMER);
  assert_one_trace (".");
}

static void
test_public_names (void)
{
  cprof_test_install ();
  cprof_test_shell (COPY_SOURCES "$CC $CFLAGS public-names/*.c -o program"
                                 " $(pkg-config --cflags --libs cprof-sampling cprof-trace);"
                                 "./program");
}

static void
test_uninstalled (void)
{
  cprof_test_shell (COPY_SOURCES
                    "export PKG_CONFIG_PATH='%s';" BUILD_CONSUMER ";"
                    "$CC $CFLAGS \"$SOURCE\"/examples/flame-graph.c"
                    " $(pkg-config --cflags --libs cprof-trace);"
                    "echo '#include <cprof-perf.h>\nint main () { cprof_sampling_stop (); }' >s.c;"
                    "$CC $CFLAGS s.c $(pkg-config --cflags --libs cprof-sampling)",
                    cprof_test_built ("meson-uninstalled"));
  assert_one_trace (".");
}

/* It also shows that the headers give C linkage, and that the handle works when disabled. */
static void
test_disabled_cplusplus (void)
{
  cprof_test_install ();
  cprof_test_shell (COPY_SOURCES
                    "echo '#include \"public-names/public-names.h\"\n"
                    "int main () { use_recorder (); use_handle (); use_perf (); }' >main.cc;"
                    "$CC $CFLAGS -DCPROF_DISABLE -x c++ main.cc public-names/recorder.c"
                    " public-names/perf.c -x none $(pkg-config --cflags --libs cprof);"
                    "./a.out; test ! -e names.cprof");
}

static void
test_cmake (void)
{
  if (!cprof_test_needs ("cmake"))
    return;
  cprof_test_install ();
  cprof_test_shell (COPY_SOURCES
                    "prefix=$(pkg-config --variable prefix cprof);"
                    "PKG_CONFIG_PATH=${PKG_CONFIG_PATH#*pkgconfig}"
                    " cmake -G Ninja -S consumer -B out -DCMAKE_PREFIX_PATH=\"$prefix\";"
                    "ninja -C out");
  assert_one_trace ("out");
}

static void
test_subproject (void)
{
  if (!cprof_test_needs ("git"))
    return;
  cprof_test_shell (
      COPY_SOURCES NO_LIBRARIES MAKE_ORIGIN
      "mkdir consumer/subprojects;"
      "printf '[wrap-git]\\nurl = file://%%s/origin\\nrevision = head\\n"
      "[provide]\\ndependency_names = cprof\\n' \"$PWD\" >consumer/subprojects/cprof.wrap;"
      "meson setup out consumer --buildtype plain; meson install -C out --destdir \"$PWD/staged\";"
      "test ! -e staged");
  assert_one_trace ("out");
}

/* Programs that fail stand in for Meson and pkg-config. */
static void
test_fetch_content (void)
{
  if (!cprof_test_needs ("git") || !cprof_test_needs ("cmake"))
    return;
  cprof_test_shell (
      COPY_SOURCES NO_LIBRARIES MAKE_ORIGIN
      "mkdir bin; for name in meson pkg-config pkgconf; do ln -s /bin/false bin/$name; done;"
      "export PATH=$PWD/bin:$PATH;"
      "cmake -G Ninja -S consumer/fetching -B out -DURL=\"file://$PWD/origin\";"
      "ninja -C out >log || { cat log >&2; exit 1; }; if grep warning: log >&2; then exit 1; fi;"
      "cmake --install out --prefix staged; test ! -e staged");
  assert_one_trace ("out");
}

static void
test_recorder_alone (void)
{
  cprof_test_shell (COPY_SOURCES NO_LIBRARIES
                    "meson setup out \"$SOURCE\" -Dviewer=false -Dtools=false -Dtests=false"
                    " --buildtype plain --prefix \"$PWD/prefix\" --libdir lib;"
                    "meson install -C out; rm -r out;"
                    "export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig;" BUILD_CONSUMER);
  assert_one_trace (".");
  g_assert_cmpstr (cprof_test_shell ("objdump -p host | sed -n 's/ *NEEDED *lib//p'"), ==,
                   "c.so.6\n");
}

static void
test_headers (gconstpointer compiler)
{
  static const char *const standards[] = {
    "c99", "c11", "c17", "c++11", "c++14", "c++17", "c++20"
  };

  if (!cprof_test_needs (compiler))
    return;
  /* Each part includes its header after the C library's alone. GLib's warnings are not ours. */
  cprof_test_shell (
      COPY_SOURCES
      "cat public-names/recorder.c public-names/perf.c public-names/sampling.c >small.c;"
      "pkg-config --cflags glib-2.0 | sed 's/-I/-isystem/g' >glib");
  for (size_t i = 0; i < G_N_ELEMENTS (standards); i++)
    cprof_test_shell ("for rest in '@glib public-names/trace.c' -DCPROF_DISABLE; do"
                      " %s -x %s -std=%s -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Werror"
                      " -I\"$SOURCE\"/libcprof/include -Ipublic-names small.c $rest; done",
                      (const char *) compiler, standards[i][1] == '+' ? "c++" : "c", standards[i]);
}

void
cprof_test_add_builds (void)
{
  g_test_add_data_func ("/packaging/headers-compile-cleanly/gcc", "gcc", test_headers);
  g_test_add_data_func ("/packaging/headers-compile-cleanly/clang", "clang", test_headers);
  g_test_add_func ("/packaging/builds-by-pkg-config", test_pkg_config);
  g_test_add_func ("/packaging/builds-without-installing", test_uninstalled);
  g_test_add_func ("/packaging/builds-by-cmake", test_cmake);
  g_test_add_func ("/packaging/builds-by-fetch-content", test_fetch_content);
  g_test_add_func ("/packaging/builds-as-a-subproject", test_subproject);
  g_test_add_func ("/packaging/recorder-needs-only-libc", test_recorder_alone);
  g_test_add_func ("/packaging/every-public-name-works", test_public_names);
  g_test_add_func ("/packaging/disabled-cplusplus-keeps-the-handle", test_disabled_cplusplus);
}
