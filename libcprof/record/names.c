/* Copies names into the trace at their first use. Nothing here keeps a pointer to a macro's site,
 * since its plugin may be unloaded. */
#include "record/recorder.h"

#include "format/live.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

/* A program that makes up names for ever must not grow for ever. Past this many bytes, a new name
 * is written to the trace at each use. */
#define MAX_INTERNED_SIZE (8 * 1024 * 1024)
/* Those of sections are counted apart, and get more, since they are used far more often. */
#define MAX_NAMED_SIZE (32 * 1024 * 1024)
#define INTERNED_OVERHEAD 128
#define NULL_NAME "(null)"

/* Added to behind the list lock. */
static CprofByteTable sites_by_name;
static CprofByteTable sites_by_function;
static CprofByteTable named_sites;
static CprofByteTable modules;
static size_t interned_size;
static size_t named_size;

static CprofBytes
limited (const char *text)
{
  return (CprofBytes){ text, text != NULL ? strnlen (text, CPROF_MAX_NAME_LENGTH) : 0 };
}

static uint32_t
define_locked (CprofRecord *record)
{
  return cprof_log_define (&cprof_recorder.process->names, &cprof_recorder.file, record);
}

uint32_t
cprof_names_define (CprofRecord *record)
{
  uint32_t id;

  pthread_mutex_lock (&cprof_recorder.process->list_lock);
  id = define_locked (record);
  pthread_mutex_unlock (&cprof_recorder.process->list_lock);
  return id;
}

uint32_t
cprof_names_process (void)
{
  static char cwd[PATH_MAX];
  CprofProcessState *process = cprof_recorder.process;
  uint32_t id;

  pthread_mutex_lock (&process->list_lock);
  /* Nobody could tell when a process in another PID namespace has died. */
  if (process->process_id == 0)
    process->names.is_in_ring = cprof_recorder.has_names_in_ring =
        cprof_recorder.file.ring_holder != 0
        && cprof_ring_has_many_processes (&cprof_recorder.file);
  cprof_log_touch (&process->names, &cprof_recorder.file);
  if (process->process_id == 0)
    process->process_id = define_locked (&(CprofRecord){
        .kind = CPROF_RECORD_PROCESS,
        .pid = process->pid,
        .since_ns = cprof_clock_system_ns (CLOCK_MONOTONIC),
        .birth = cprof_live_process_birth (0),
        .name = limited (program_invocation_short_name),
        .cwd = cprof_bytes (getcwd (cwd, sizeof cwd)),
        .real = cprof_recorder.section_cost_ns,
    });
  id = process->process_id;
  pthread_mutex_unlock (&process->list_lock);
  return id;
}

/* A plugin that was rebuilt has the old path, so the build id is part of what must match. */
typedef struct
{
  uint64_t build_id_checksum;
  uint32_t trace;
  uint32_t id;
} KnownModule;

static uint32_t
define_module (const CprofLoadedModule *module, uint32_t trace)
{
  CprofRecord record = { .kind = CPROF_RECORD_MODULE, .build_id = module->build_id };
  KnownModule *known = cprof_byte_table_find (&modules, record.file = cprof_bytes (module->path));
  KnownModule fresh = { cprof_format_checksum (module->build_id.data, module->build_id.length),
                        trace };

  if (known != NULL && known->trace == trace && known->id != 0
      && known->build_id_checksum == fresh.build_id_checksum)
    return known->id;

  fresh.id = define_locked (&record);
  if (known != NULL)
    *known = fresh;
  else
    cprof_byte_table_add (&modules, record.file, &fresh, sizeof fresh, NULL);
  return fresh.id;
}

/* Called under the file lock. */
static uint32_t
define_site (CprofCallSite_ *site, uint32_t trace, const void *function)
{
  uint64_t *word = &site->state[CPROF_SITE_DEFINITION];
  CprofRecord record = {
    .kind = CPROF_RECORD_SITE,
    .subsystem = limited (site->subsystem),
    .file = limited (site->file),
    .line = site->line,
  };
  const void *code = function != NULL ? function : site;
  CprofLoadedModule module;
  uint64_t definition;

  if (site->line & CPROF_HAS_FUNCTION_)
    record.text = limited (((CprofFunctionSite_ *) site)->function);
  if (site->line & CPROF_SITE_IS_NAMED)
    {
      record.name = (CprofBytes){ site->name, ((CprofNamedSite *) site)->name_length };
      code = ((CprofNamedSite *) site)->origin;
    }
  else
    record.name = limited (site->name != NULL || function != NULL ? site->name : NULL_NAME);

  pthread_mutex_lock (&cprof_recorder.process->list_lock);
  definition = __atomic_load_n (word, __ATOMIC_RELAXED);
  if (definition >> 32 != cprof_definition_tag (trace))
    {
      if ((function != NULL || site->file != NULL) && cprof_find_loaded_module (code, &module))
        record.module = define_module (&module, trace);
      if (function != NULL)
        record.address = (uintptr_t) function - (record.module != 0 ? module.bias : 0);

      definition = define_locked (&record);
      if (definition != 0)
        __atomic_store_n (word, (uint64_t) cprof_definition_tag (trace) << 32 | definition,
                          __ATOMIC_RELEASE);
    }
  pthread_mutex_unlock (&cprof_recorder.process->list_lock);
  return definition;
}

unsigned
cprof_names_site (CprofThreadState *thread, CprofCallSite_ *site, const void *function,
                  uint32_t *id)
{
  uint64_t definition = __atomic_load_n (&site->state[CPROF_SITE_DEFINITION], __ATOMIC_ACQUIRE);
  CprofShield shield;
  unsigned cause;

  *id = definition;
  if (definition >> 32 == cprof_definition_tag (thread->trace))
    return 0;

  if (!cprof_process_use_file (&shield, thread->trace))
    return CPROF_FILE_IS_CLOSED;
  *id = define_site (site, thread->trace, function);
  cause = *id != 0 ? 0 : cprof_file_failure (&cprof_recorder.file);
  cprof_process_release_file (&shield);
  return cause;
}

static CprofCallSite_ *
intern (CprofByteTable *table, uint64_t group, CprofBytes key, CprofCallSite_ *spare)
{
  bool is_section = table == &named_sites;
  size_t size = is_section ? sizeof (CprofNamedSite) : sizeof *spare;
  size_t *total = is_section ? &named_size : &interned_size;
  bool is_name = table != &sites_by_function;
  CprofProcessState *process;
  CprofCallSite_ *site;
  CprofShield shield;

  if ((is_name
       && __atomic_load_n (total, __ATOMIC_RELAXED)
              > (is_section ? MAX_NAMED_SIZE : MAX_INTERNED_SIZE)
       && cprof_backend () == NULL)
      || (process = cprof_process_get ()) == NULL)
    return spare;

  cprof_shield_raise (&shield);
  pthread_mutex_lock (&process->list_lock);
  site = cprof_byte_table_find_in (table, group, key);
  if (site == NULL)
    {
      site =
          cprof_byte_table_add_in (table, group, key, spare, size, is_name ? &spare->name : NULL);
      if (is_name)
        __atomic_fetch_add (total, key.length + INTERNED_OVERHEAD, __ATOMIC_RELAXED);
    }
  pthread_mutex_unlock (&process->list_lock);
  cprof_shield_lower (&shield);
  return site != NULL ? site : spare;
}

CprofCallSite_ *
cprof_names_intern (const char *name, CprofCallSite_ *spare)
{
  CprofBytes key = limited (name != NULL ? name : NULL_NAME);
  CprofCallSite_ *site = cprof_byte_table_find (&sites_by_name, key);

  if (site != NULL)
    return site;
  *spare = (CprofCallSite_){ .name = key.data };
  return intern (&sites_by_name, 0, key, spare);
}

static uint64_t
group_of (CprofCallSite_ *origin)
{
  static uint64_t n_groups;
  uint64_t group = __atomic_load_n (&origin->state[CPROF_SITE_GROUP], __ATOMIC_RELAXED), fresh;

  if (group != 0)
    return group;
  fresh = __atomic_add_fetch (&n_groups, 1, __ATOMIC_RELAXED);
  return __atomic_compare_exchange_n (&origin->state[CPROF_SITE_GROUP], &group, fresh, false,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)
             ? fresh
             : group;
}

CprofCallSite_ *
cprof_names_intern_at (CprofCallSite_ *origin, const char *name, size_t length,
                       CprofNamedSite *spare)
{
  CprofBytes key = { name != NULL ? name : "",
                     length < CPROF_MAX_NAME_LENGTH ? length : CPROF_MAX_NAME_LENGTH };
  uint64_t group = group_of (origin);
  CprofCallSite_ *site;

  if (length == CPROF_TO_NUL_)
    key = limited (name != NULL ? name : NULL_NAME);
  site = cprof_byte_table_find_in (&named_sites, group, key);
  if (site != NULL)
    return site;

  *spare = (CprofNamedSite){
    .site = { .name = key.data, .file = origin->file, .line = origin->line | CPROF_SITE_IS_NAMED },
    .name_length = key.length,
    .origin = origin,
  };
  site = intern (&named_sites, group, key, &spare->site);
  /* Memory ran out, and a back end would look for a NUL. */
  if (site == &spare->site && cprof_backend () != NULL)
    *site = (CprofCallSite_){ .name = NULL_NAME };
  return site;
}

CprofCallSite_ *
cprof_names_function (const void *function, CprofCallSite_ *spare)
{
  uint64_t identity[] = { (uintptr_t) function, cprof_module_fingerprint (function) };
  CprofBytes key = { (const char *) identity, sizeof identity };
  CprofCallSite_ *site = cprof_byte_table_find (&sites_by_function, key);
  int saved_errno;
  Dl_info info;

  if (site != NULL)
    return site;

  /* Readers name the function from its module; this is for back ends, and for a module that is
   * gone by then. It is copied, since the site outlives a plugin. */
  saved_errno = errno;
  *spare = (CprofCallSite_){ 0 };
  if (dladdr (function, &info) != 0 && info.dli_saddr == function && info.dli_sname != NULL)
    {
      CprofCallSite_ unlasting, *named = cprof_names_intern (info.dli_sname, &unlasting);

      spare->name = named != &unlasting ? named->name : NULL;
    }
  errno = saved_errno;
  return intern (&sites_by_function, 0, key, spare);
}
