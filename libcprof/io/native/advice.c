/* Chooses advice by the causes that the sampler stored, and by the modules of the trace. */
#include "io/native/advice.h"

#include "format/causes.h"
#include "symbols/names.h"

#define UNREADABLE                                                                                 \
  "was deleted or unreadable while recording: keep the file on disk, or record as root."

typedef struct
{
  const char *module; /* a pattern for its base name */
  const char *for_names;
  const char *for_stacks; /* or NULL if it keeps frame pointers anyway */
} Runtime;

static const Runtime runtimes[] = {
  { "^(node(js)?$|libnode\\.so)", "Run node with --perf-basic-prof." },
  { "^(libjvm\\.so|java$)", "Run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.",
    "Run java with -XX:+PreserveFramePointer." },
  { "^libcoreclr\\.so", "Set DOTNET_PerfMapEnabled=1." },
  { "^beam\\.smp$", "Run erl with +JPperf true.", "Run erl with +JPperf true." },
};

static const Runtime other_runtime = {
  NULL,
  "For JIT code, have the runtime write /tmp/perf-PID.map.",
  "Have its runtime keep frame pointers.",
};

static const Runtime *
find_runtime (CprofCatalog *catalog)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (uint32_t site = 0; site < cprof_catalog_n_sites (catalog); site++)
    {
      const char *module = cprof_catalog_site (catalog, site)->module;

      if (module == NULL || !g_hash_table_add (seen, (gpointer) module))
        continue;
      for (size_t i = 0; i < G_N_ELEMENTS (runtimes); i++)
        if (g_regex_match_simple (runtimes[i].module, cprof_path_base (module), 0, 0))
          return &runtimes[i];
    }
  return &other_runtime;
}

static gboolean
is_from_distribution (const char *path)
{
  return g_regex_match_simple ("^(/usr)?/(s?bin|lib[^/]*)/", path, 0, 0);
}

static gboolean
was_unreadable (CprofCatalog *catalog, const char *module)
{
  for (uint32_t i = 0; i < cprof_catalog_n_properties (catalog); i++)
    {
      const CprofProperty *property = cprof_catalog_property (catalog, i);

      if (g_str_equal (property->key, CPROF_KEY_UNREADABLE)
          && g_strcmp0 (property->value, module) == 0)
        return TRUE;
    }
  return FALSE;
}

char *
cprof_advise_on_cut_stacks (CprofCatalog *catalog, gboolean are_waits)
{
  const char *cause = cprof_catalog_find_property (catalog, CPROF_KEY_CUT) ?: "";

  if (are_waits && cprof_catalog_find_property (catalog, CPROF_KEY_CUT_WAITS) != NULL)
    return g_strdup ("Linux does not tell a blocked thread's frame pointer, and no search of the "
                     "stack found one that leads to the thread's start. Record as root.");
  if (g_str_equal (cause, CPROF_CAUSE_DEPTH))
    return g_strdup ("They are deeper than the copy that a sample takes: record with a larger "
                     "--stack-size.");
  if (g_str_equal (cause, CPROF_CAUSE_MAX_DEPTH))
    return g_strdup ("They are deeper than the largest copy that a sample can take. Their inner "
                     "frames, and all self weights, are right.");
  if (g_str_equal (cause, CPROF_CAUSE_HOLE))
    return g_strdup (
        "The copy that a sample takes stopped at a page that was never used, as inside "
        "a large local array.");
  if (g_str_equal (cause, CPROF_CAUSE_JIT))
    return g_strconcat ("Most end in code that was made at run time. ",
                        find_runtime (catalog)->for_stacks ?: "It keeps no frame pointer there.",
                        NULL);
  if (cause[0] == '/' && was_unreadable (catalog, cause))
    return g_strdup_printf ("Most end in %s, which " UNREADABLE, cause);
  if (cause[0] == '/')
    return g_strdup_printf ("Most end in %s, which has no unwind tables there. %s", cause,
                            is_from_distribution (cause)
                                ? "Its debug package may have them."
                                : "Build it with -fasynchronous-unwind-tables or -g, or with frame "
                                  "pointers.");
  return g_strdup (cause[0] != '\0' ? "Their unwind tables lead to no caller, as after a switch of "
                                      "stacks, or the code is 32-bit."
                                    : "The trace does not say why.");
}

char *
cprof_advise_on_unnamed_code (CprofCatalog *catalog, const char *module)
{
  if (module == NULL)
    return g_strdup (find_runtime (catalog)->for_names);
  if (was_unreadable (catalog, module))
    return g_strdup ("It " UNREADABLE);
  if (module[0] == '[')
    return g_strdup ("That is the kernel's code, which its debug package names.");
  if (is_from_distribution (module))
    return g_strdup ("Install its debug package (-dbgsym, -dbg or -debuginfo), or set "
                     "DEBUGINFOD_URLS.");
  return g_strdup ("Build it with -g and do not strip it, or put its debug file in "
                   "CPROF_DEBUG_PATH.");
}
