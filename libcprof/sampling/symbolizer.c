/* Looks up symbols on a thread of its own. It shares nothing with the collector but a queue. */
#include "sampling/symbolizer.h"

#include "sampling/thread.h"
#include "symbols/module.h"
#include "symbols/names.h"
#include "symbols/table.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAX_OPEN_MODULES 64
#define MAX_JIT_TABLES 64 /* in keep-latest mode */
#define NICENESS 5
/* Reading debug information waits for a spare CPU, so as not to take one from the program. It waits
 * only so long, since a recording may be killed. */
#define PATIENCE_NS (3 * CPROF_NS_PER_S)
#define RETRY_NS (100 * CPROF_NS_PER_MS)
/* It takes about 0.1 s and slows other cores too, which would bend every figure of a short run. So
 * it starts no sooner than this. */
#define QUIET_NS (500 * CPROF_NS_PER_MS)
/* Once downloads are skipped, naming from the files at hand may take this long. */
#define SECONDS_AFTER_SKIP 5
#define SECONDS_BETWEEN_REPORTS 3

typedef struct
{
  CprofSymbolizer *symbolizer;
  char *path;
  uint8_t build_id[CPROF_MAX_BUILD_ID];
  size_t build_id_size;
  /* Until the module is first opened, these hold the very file that was unwound and its process's
   * root folder, both of which may be gone by then. */
  int fd;
  int root_fd;
  pid_t pid;
  char root[32];
  CprofFileSearch search;
  bool has_failed;
  CprofModule *module;
  uint64_t last_use;
} Source;

typedef struct Request Request;
struct Request
{
  Request *next;
  Source *source; /* or NULL, */
  pid_t pid;      /* and then the process that made the code, or 0 for the kernel */
  uint32_t frame;
  uint64_t address;
};

struct CprofSymbolizer
{
  pthread_t thread;
  pid_t tid;
  sem_t started;
  sem_t wake;
  Request *queue; /* atomic; the newest first */
  bool is_ending; /* atomic */

  /* All atomic. */
  bool may_download;
  Source *download; /* whose debug file is on its way, or NULL */
  uint64_t n_bytes_done;
  uint64_t n_bytes;

  /* The collector's. */
  CprofMap sources; /* by image */
  bool has_news;
  uint64_t quiet_until_ns;
  Request *held; /* not yet in the queue */
  uint64_t held_since_ns;
  uint64_t next_try_ns;

  /* The thread's. */
  CprofWriter *writer;
  Source *open[MAX_OPEN_MODULES];
  uint64_t n_uses;
  CprofSymbolTable *kernel;
  bool has_read_kernel;
  CprofMap jit_tables; /* by pid */
  Request *postponed;
  size_t n_postponed;
  size_t n_postponed_kept; /* at the last pruning */
  bool has_warned[CPROF_N_DEBUG_PROBLEMS];
};

static bool
on_download (uint64_t n_bytes_done, uint64_t n_bytes, void *data)
{
  Source *source = data;
  CprofSymbolizer *symbolizer = source->symbolizer;
  bool may_download = __atomic_load_n (&symbolizer->may_download, __ATOMIC_RELAXED);

  __atomic_store_n (&symbolizer->n_bytes_done, n_bytes_done, __ATOMIC_RELAXED);
  __atomic_store_n (&symbolizer->n_bytes, n_bytes, __ATOMIC_RELAXED);
  __atomic_store_n (&symbolizer->download, may_download ? source : NULL, __ATOMIC_RELEASE);
  return may_download;
}

static void
close_descriptors (Source *source)
{
  if (source->fd >= 0)
    close (source->fd);
  if (source->root_fd >= 0)
    close (source->root_fd);
  source->fd = source->root_fd = -1;
  snprintf (source->root, sizeof source->root, "/proc/%d/root", source->pid);
}

static CprofModule *
open_module (CprofSymbolizer *symbolizer, Source *source)
{
  Source **place = symbolizer->open;
  char via[32];

  source->last_use = ++symbolizer->n_uses;
  if (source->module != NULL || source->has_failed)
    return source->module;

  for (Source **other = place; other < symbolizer->open + MAX_OPEN_MODULES && *place != NULL;
       other++)
    if (*other == NULL || (*other)->last_use < (*place)->last_use)
      place = other;
  if (*place != NULL)
    {
      cprof_module_free ((*place)->module);
      (*place)->module = NULL;
    }
  *place = source;

  snprintf (via, sizeof via, "/proc/self/fd/%d", source->fd);
  if (source->root_fd >= 0)
    snprintf (source->root, sizeof source->root, "/proc/self/fd/%d", source->root_fd);
  source->module = cprof_module_open_via (source->fd >= 0 ? via : NULL, source->path,
                                          (CprofBuildId){ source->build_id, source->build_id_size },
                                          &source->search);
  source->has_failed = source->module == NULL;
  /* This finds its debug files, while the root is still held. */
  if (!source->has_failed)
    cprof_module_has_lines (source->module);
  __atomic_store_n (&symbolizer->download, NULL, __ATOMIC_RELAXED);
  close_descriptors (source);
  return source->module;
}

static void
write_chain (CprofSymbolizer *symbolizer, uint32_t frame, const CprofSymbolFrame *chain,
             size_t n_links)
{
  for (size_t level = 0; level < n_links; level++)
    {
      const CprofSymbolFrame *link = &chain[n_links - 1 - level];
      CprofRecord record = {
        .kind = CPROF_RECORD_SYMBOL,
        .frame = frame,
        .level = level,
        .n_levels = n_links,
        .name_string = cprof_writer_string (symbolizer->writer, link->name),
        .file_string = cprof_writer_string (symbolizer->writer, link->file),
        .line = link->line,
        .function_line = link->function_line,
        .flags = (link->is_inlined ? CPROF_SYMBOL_INLINED : 0)
                 | (link->is_artificial ? CPROF_SYMBOL_ARTIFICIAL : 0)
                 | (link->is_unnamed ? CPROF_SYMBOL_UNNAMED : 0),
      };

      cprof_writer_add (symbolizer->writer, &record);
    }
}

/* Names the first module with each problem. */
static void
warn_of_problem (CprofSymbolizer *symbolizer, const Source *source)
{
  static const struct
  {
    const char *key;
    const char *text;
  } warnings[CPROF_N_DEBUG_PROBLEMS] = {
    [CPROF_DEBUG_ZSTD] = { "debug-zstd",
                           "has no lines or inlined calls: its debug information is compressed "
                           "with zstd, which the installed libelf cannot read. Build with "
                           "-gz=zlib, or install elfutils 0.189 or later." },
    [CPROF_DEBUG_NO_SHARED_FILE] = { "debug-dwz",
                                     "has no lines or inlined calls: the file that dwz moved a "
                                     "part "
                                     "of its debug information to was not found. Install the whole "
                                     "debug package, or set CPROF_DEBUG_PATH." },
    [CPROF_DEBUG_NO_DWO] = { "debug-dwo",
                             "lacks inlined calls: a .dwo file of -gsplit-dwarf is missing, is "
                             "from "
                             "another build, or has a form that the installed libdw cannot read. "
                             "Record it in its build folder, or build without that flag." },
    [CPROF_DEBUG_PACKAGE] = { "debug-dwp", "lacks inlined calls: its .dwp package could not be "
                                           "read, which takes "
                                           "elfutils 0.191 or later. Keep the .dwo files too." },
  };
  CprofDebugProblem problem = cprof_module_problem (source->module);
  char text[PATH_MAX + 512];

  if (problem == CPROF_DEBUG_FINE || symbolizer->has_warned[problem])
    return;
  symbolizer->has_warned[problem] = true;
  snprintf (text, sizeof text, "%.*s %s", PATH_MAX, source->path, warnings[problem].text);
  cprof_writer_add (symbolizer->writer, &(CprofRecord){ .kind = CPROF_RECORD_WARNING,
                                                        .name = cprof_bytes (warnings[problem].key),
                                                        .text = cprof_bytes (text) });
}

static const char *
look_up_kernel (CprofSymbolizer *symbolizer, uint64_t address)
{
  const char *name;

  if (!symbolizer->has_read_kernel)
    symbolizer->kernel = cprof_symbol_table_new_kernel (NULL);
  symbolizer->has_read_kernel = true;
  name = cprof_symbol_table_lookup (symbolizer->kernel, address);
  return name != NULL ? name : "[kernel]";
}

static const char *
look_up_jit (CprofSymbolizer *symbolizer, pid_t pid, uint64_t address)
{
  CprofSymbolTable *table = cprof_map_find (&symbolizer->jit_tables, pid)->pointer;

  if (table == NULL && (table = cprof_symbol_table_new_jit (pid)) != NULL
      && !cprof_map_set_pointer (&symbolizer->jit_tables, pid, table))
    {
      cprof_symbol_table_free (table);
      return NULL;
    }
  return cprof_symbol_table_lookup (table, address);
}

/* Returns false if the name may be known later. */
static bool
serve (CprofSymbolizer *symbolizer, const Request *request)
{
  CprofSymbolFrame only = { 0 };
  const CprofSymbolFrame *chain;

  if (request->source != NULL)
    {
      CprofModule *module = open_module (symbolizer, request->source);

      if (module != NULL)
        {
          size_t n_links = cprof_module_lookup (module, request->address, &chain);

          write_chain (symbolizer, request->frame, chain, n_links);
          warn_of_problem (symbolizer, request->source);
        }
      return true;
    }

  only.name = request->pid == 0 ? look_up_kernel (symbolizer, request->address)
                                : look_up_jit (symbolizer, request->pid, request->address);
  if (only.name != NULL)
    write_chain (symbolizer, request->frame, &only, 1);
  return only.name != NULL;
}

static void
serve_all (CprofSymbolizer *symbolizer, Request *requests, bool is_last_try)
{
  for (Request *request = requests, *next; request != NULL; request = next)
    {
      next = request->next;
      if (serve (symbolizer, request) || is_last_try)
        free (request);
      else
        {
          request->next = symbolizer->postponed;
          symbolizer->postponed = request;
          symbolizer->n_postponed++;
        }
    }
}

static void
free_table (void *table)
{
  cprof_symbol_table_free (table);
}

/* In keep-latest mode, lets go of the code of JIT compilers that is out of use. */
static void
prune (CprofSymbolizer *symbolizer)
{
  CprofDictionary *dictionary = cprof_writer_dictionary (symbolizer->writer);

  if (dictionary != NULL && symbolizer->jit_tables.n_used > MAX_JIT_TABLES)
    cprof_map_clear (&symbolizer->jit_tables, free_table);
  if (dictionary == NULL || symbolizer->n_postponed <= 2 * symbolizer->n_postponed_kept)
    return;
  for (Request **link = &symbolizer->postponed, *request; (request = *link) != NULL;)
    if (cprof_dictionary_has (dictionary, CPROF_ID_FRAME, request->frame))
      link = &request->next;
    else
      {
        *link = request->next;
        symbolizer->n_postponed--;
        free (request);
      }
  symbolizer->n_postponed_kept = symbolizer->n_postponed;
}

static void *
run (void *data)
{
  CprofSymbolizer *symbolizer = data;
  bool is_ending = false;

  symbolizer->tid = gettid ();
  sem_post (&symbolizer->started);
  setpriority (PRIO_PROCESS, symbolizer->tid,
               getpriority (PRIO_PROCESS, symbolizer->tid) + NICENESS);

  while (!is_ending)
    {
      sem_wait (&symbolizer->wake);
      is_ending = __atomic_load_n (&symbolizer->is_ending, __ATOMIC_ACQUIRE);
      serve_all (symbolizer, __atomic_exchange_n (&symbolizer->queue, NULL, __ATOMIC_ACQUIRE),
                 false);
      prune (symbolizer);
    }

  /* A JIT compiler may not write out its list of code until it exits. */
  serve_all (symbolizer, symbolizer->postponed, true);
  return NULL;
}

static void
free_source (void *data)
{
  Source *source = data;

  close_descriptors (source);
  cprof_module_free (source->module);
  free (source->path);
  free (source);
}

static void
free_symbolizer (CprofSymbolizer *symbolizer)
{
  cprof_writer_finish (symbolizer->writer);
  cprof_map_clear (&symbolizer->sources, free_source);
  cprof_map_clear (&symbolizer->jit_tables, free_table);
  cprof_symbol_table_free (symbolizer->kernel);
  sem_destroy (&symbolizer->started);
  sem_destroy (&symbolizer->wake);
  free (symbolizer);
}

int
cprof_symbolizer_start (CprofWriter *writer, bool may_download, CprofSymbolizer **symbolizer)
{
  CprofSymbolizer *self = calloc (1, sizeof *self);
  int result;

  if (self == NULL)
    return -ENOMEM;
  self->may_download = may_download;
  self->quiet_until_ns = cprof_now_ns () + QUIET_NS;
  sem_init (&self->started, 0, 0);
  sem_init (&self->wake, 0, 0);
  result = cprof_writer_join (cprof_writer_join_value (writer), &self->writer);
  if (result == 0)
    {
      cprof_writer_use_dictionary (self->writer, writer);
      result = cprof_thread_start (&self->thread, "cprof-names", run, self);
    }
  if (result != 0)
    {
      free_symbolizer (self);
      return result;
    }

  cprof_semaphore_wait (&self->started);
  *symbolizer = self;
  return 0;
}

pid_t
cprof_symbolizer_tid (const CprofSymbolizer *symbolizer)
{
  return symbolizer->tid;
}

static void
enqueue (CprofSymbolizer *symbolizer, Request *request)
{
  request->next = NULL;
  while (!__atomic_compare_exchange_n (&symbolizer->queue, &request->next, request, true,
                                       __ATOMIC_RELEASE, __ATOMIC_RELAXED))
    continue;
  symbolizer->has_news = true;
}

static void
enqueue_held (CprofSymbolizer *symbolizer)
{
  for (Request *request; (request = symbolizer->held) != NULL;)
    {
      symbolizer->held = request->next;
      enqueue (symbolizer, request);
    }
}

/* With no memory the frame stays unnamed, and the reader looks it up. */
static void
add (CprofSymbolizer *symbolizer, Request request)
{
  Request *copy = request.frame != 0 ? malloc (sizeof *copy) : NULL;

  if (copy == NULL)
    return;
  *copy = request;
  /* A live reader can name the frames of a file by itself, but no others. */
  if (request.source == NULL)
    {
      enqueue (symbolizer, copy);
      return;
    }
  if (symbolizer->held == NULL)
    symbolizer->held_since_ns = cprof_now_ns ();
  copy->next = symbolizer->held;
  symbolizer->held = copy;
}

static Source *
add_source (CprofSymbolizer *symbolizer, CprofImage *image)
{
  Source *source = malloc (sizeof *source);

  if (source == NULL)
    return NULL;
  *source = (Source){
    symbolizer,
    strdup (image->path),
    .build_id_size = image->build_id_size,
    .root_fd = -1,
    .fd = cprof_image_dup_fd (image),
    .pid = image->pid,
    .search = { .on_download = on_download, .data = source },
  };
  snprintf (source->root, sizeof source->root, "/proc/%d/root", source->pid);
  if (image->pid != 0 && image->pid != getpid ())
    {
      source->search.root = source->root;
      source->root_fd = open (source->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    }
  memcpy (source->build_id, image->build_id, sizeof source->build_id);
  if (source->path != NULL
      && cprof_map_set_pointer (&symbolizer->sources, (uintptr_t) image, source))
    return source;
  free_source (source);
  return NULL;
}

void
cprof_symbolizer_add_image (CprofSymbolizer *symbolizer, uint32_t frame, CprofImage *image,
                            uint64_t address)
{
  Source *source = cprof_map_find (&symbolizer->sources, (uintptr_t) image)->pointer;

  if (source != NULL || (source = add_source (symbolizer, image)) != NULL)
    add (symbolizer, (Request){ .source = source, .frame = frame, .address = address });
}

void
cprof_symbolizer_add_kernel (CprofSymbolizer *symbolizer, uint32_t frame, uint64_t address)
{
  add (symbolizer, (Request){ .frame = frame, .address = address });
}

void
cprof_symbolizer_add_jit (CprofSymbolizer *symbolizer, uint32_t frame, pid_t pid, uint64_t address)
{
  add (symbolizer, (Request){ .pid = pid, .frame = frame, .address = address });
}

void
cprof_symbolizer_flush (CprofSymbolizer *symbolizer)
{
  uint64_t now_ns = cprof_now_ns ();

  if (now_ns < symbolizer->quiet_until_ns)
    return;
  if (symbolizer->held != NULL && now_ns >= symbolizer->next_try_ns)
    {
      if (now_ns >= symbolizer->held_since_ns + PATIENCE_NS || cprof_has_spare_cpu ())
        enqueue_held (symbolizer);
      else
        symbolizer->next_try_ns = now_ns + RETRY_NS;
    }
  if (symbolizer->has_news)
    sem_post (&symbolizer->wake);
  symbolizer->has_news = false;
}

void
cprof_symbolizer_hurry (CprofSymbolizer *symbolizer)
{
  symbolizer->quiet_until_ns = 0;
  enqueue_held (symbolizer);
  cprof_symbolizer_flush (symbolizer);
}

static void
report_download (CprofSymbolizer *symbolizer, const Source *source,
                 void (*on_progress) (const char *text))
{
  double done_mib = __atomic_load_n (&symbolizer->n_bytes_done, __ATOMIC_RELAXED) / 0x1p20;
  double size_mib = __atomic_load_n (&symbolizer->n_bytes, __ATOMIC_RELAXED) / 0x1p20;
  char amount[64] = "waiting for the server", text[NAME_MAX + 128];

  if (size_mib > 0)
    snprintf (amount, sizeof amount, "%.1f of %.1f MiB", done_mib, size_mib);
  snprintf (text, sizeof text, "downloading debug information for %.*s: %s (Ctrl-C skips)",
            NAME_MAX, cprof_path_base (source->path), amount);
  on_progress (text);
}

bool
cprof_symbolizer_finish (CprofSymbolizer *symbolizer, int cancel_fd,
                         void (*on_progress) (const char *text))
{
  unsigned give_up_s = 0;

  enqueue_held (symbolizer);
  __atomic_store_n (&symbolizer->is_ending, true, __ATOMIC_RELEASE);
  sem_post (&symbolizer->wake);

  for (unsigned waited_s = 1;; waited_s++)
    {
      struct timespec deadline;
      const Source *download;

      clock_gettime (CLOCK_REALTIME, &deadline);
      deadline.tv_sec++;
      if (pthread_timedjoin_np (symbolizer->thread, NULL, &deadline) == 0)
        break;

      download = __atomic_load_n (&symbolizer->download, __ATOMIC_ACQUIRE);
      if (poll (&(struct pollfd){ cancel_fd, POLLIN }, 1, 0) <= 0)
        {
          if (download != NULL && on_progress != NULL && waited_s % SECONDS_BETWEEN_REPORTS == 1)
            report_download (symbolizer, download, on_progress);
        }
      else if (__atomic_exchange_n (&symbolizer->may_download, false, __ATOMIC_RELAXED)
               && download != NULL)
        {
          give_up_s = waited_s + SECONDS_AFTER_SKIP;
          if (on_progress != NULL)
            on_progress ("skipping the downloads");
        }
      else if (waited_s >= give_up_s)
        {
          pthread_detach (symbolizer->thread);
          return false;
        }
    }
  free_symbolizer (symbolizer);
  return true;
}
