/* A plugin with its own copy of the library. It uses the handle, which its host does not have. */
#include <cprof.h>

#ifdef __cplusplus
extern "C"
#endif
    void
    run_plugin (void);

void
run_plugin (void)
{
  CPROF_SECTION ("plugin");
  CprofProfiler *profiler = cprof_profiler_new ();

  cprof_push_section (profiler, "handle");
  cprof_pop_section (profiler, NULL);
  cprof_profiler_free (profiler);
}
