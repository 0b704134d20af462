/* The names of the common allocators' and locks' functions. */
#include "events/frame-kind.h"

#include "events/catalog.h"

/* A name that ends in `*` is a prefix. */
static const char *const allocators[] = {
  "malloc",
  "calloc",
  "realloc",
  "reallocarray",
  "free",
  "cfree",
  "memalign",
  "posix_memalign",
  "aligned_alloc",
  "valloc",
  "sysmalloc",
  "malloc_consolidate",
  "int_malloc",
  "int_free*",
  "int_realloc",
  "int_memalign",
  "tcache_get",
  "tcache_put",
  "operator new*",
  "operator delete*",
  "je_*",
  "tc_malloc",
  "tc_free",
  "tc_new*",
  "tc_delete*",
  "tcmalloc::*",
  "mi_malloc*",
  "mi_free*",
  "g_malloc*",
  "g_realloc*",
  "g_free",
  "g_slice_*",
  NULL,
};

static const char *const locks[] = {
  "pthread_mutex_*",
  "pthread_rwlock_*",
  "pthread_spin_*",
  "pthread_cond_*",
  "pthread_barrier_wait",
  "lll_*",
  "futex*",
  "sem_wait*",
  "sem_timedwait",
  "sem_post*",
  "new_sem_*",
  "mtx_*",
  "cnd_*",
  "gthread_mutex_*",
  "std::mutex::*",
  "std::recursive_mutex::*",
  "std::shared_mutex::*",
  "std::condition_variable::*",
  "g_mutex_*",
  "g_rec_mutex_*",
  "g_rw_lock_*",
  "g_cond_*",
  NULL,
};

static gboolean
is_listed (const char *const *list, const char *name)
{
  for (; *list != NULL; list++)
    {
      const char *want = *list;
      const char *have = name;

      while (*want != '\0' && *want == *have)
        want++, have++;
      /* A version, a compiler's clone or a list of parameters may follow a whole name. */
      if (*want == '*' || (*want == '\0' && strchr ("@.(", *have) != NULL))
        return TRUE;
    }
  return FALSE;
}

uint32_t
cprof_frame_kind (const char *name)
{
  /* glibc calls malloc "__GI___libc_malloc" inside. */
  name += strspn (name, "_");
  if (g_str_has_prefix (name, "GI_"))
    name += 2 + strspn (name + 2, "_");
  if (g_str_has_prefix (name, "libc_"))
    name += strlen ("libc_");

  if (is_listed (allocators, name))
    return CPROF_SITE_ALLOCATOR;
  return is_listed (locks, name) ? CPROF_SITE_LOCK : 0;
}
