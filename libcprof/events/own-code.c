/* Judges a frame by its module and its file, and by its name where a trace lacks those. */
#include "events/own-code.h"

#include "events/site-cache.h"
#include "symbols/names.h"

static const char *const system_folders[] = {
  "/lib/", "/lib32/", "/lib64/", "/usr/lib/", "/usr/lib32/", "/usr/lib64/", NULL,
};

/* These are the system's wherever a toolchain or a bundle keeps them. */
static const char *const runtime_libraries[] = {
  "ld-",        "libasan.", "libc++",    "libc-2",     "libc.",   "libclang_rt.",
  "libcprof-",  "libgcc_s", "libgomp.",  "libm.",      "libomp.", "libpthread",
  "libstdc++.", "libtsan.", "libubsan.", "linux-vdso", NULL,
};

/* Anywhere in a path, since a sysroot or another prefix may come first. */
static const char *const toolchain_folders[] = {
  "/usr/include/",
  "/usr/local/include/",
  "/include/c++/",
  "/lib/gcc/",
  "/lib/clang/",
  "/rustc/",
  "/.cargo/registry/",
  "/usr/lib/go-",
  "/usr/share/go-",
  "/usr/local/go/",
  "/sysdeps/",
  "/libstdc++-v3/",
  /* The recorder, which is linked into the program that it measures. */
  "/cprof.h",
  "/libcprof/backends/",
  "/libcprof/base/",
  "/libcprof/format/",
  "/libcprof/record/",
  NULL,
};

/* Names that the languages keep for their libraries. */
static const char *const reserved_prefixes[] = {
  "std::", "__",    "_IO_",   "_Unwind_", "_dl_",         "_int_",           "runtime.",
  "java.", "java/", "Ljava/", "jdk.",     "operator new", "operator delete", NULL,
};

/* What a stack with nothing but names most often has of the C library and the kernel. */
static const char *const system_functions[] = {
  "clock_gettime",
  "clock_nanosleep",
  "clone",
  "clone3",
  "close",
  "do_syscall_64",
  "epoll_wait",
  "exit",
  "fprintf",
  "fread",
  "fwrite",
  "memchr",
  "memcmp",
  "memcpy",
  "memmove",
  "memset",
  "mmap",
  "munmap",
  "nanosleep",
  "poll",
  "printf",
  "qsort",
  "read",
  "recv",
  "select",
  "send",
  "snprintf",
  "start_thread",
  "strchr",
  "strcmp",
  "strlen",
  "syscall",
  "usleep",
  "write",
  NULL,
};

static gboolean
starts_with_any (const char *text, const char *const *prefixes)
{
  for (; *prefixes != NULL; prefixes++)
    if (g_str_has_prefix (text, *prefixes))
      return TRUE;
  return FALSE;
}

static gboolean
has_whole_path (const CprofSite *site)
{
  return site->file != NULL && g_path_is_absolute (site->file);
}

gboolean
cprof_module_is_runtime (const char *path)
{
  return path[0] == '[' || starts_with_any (cprof_path_base (path), runtime_libraries);
}

gboolean
cprof_module_is_preloaded (const char *path)
{
  return path != NULL && g_str_has_prefix (cprof_path_base (path), "libcprof-");
}

/* A program is its user's wherever it is installed, so only libraries go by their folder. */
static gboolean
is_system_module (const char *path)
{
  const char *name = cprof_path_base (path);

  if (path[0] == '[')
    return TRUE;
  return strstr (name, ".so") != NULL
         && (starts_with_any (path, system_folders) || starts_with_any (name, runtime_libraries));
}

gboolean
cprof_own_code_is_borrowed (CprofCatalog *catalog, uint32_t site)
{
  const CprofSite *frame = cprof_catalog_site (catalog, site);

  if ((frame->flags & CPROF_SITE_ARTIFICIAL) || g_str_equal (frame->name, "_start")
      || g_str_has_suffix (frame->name, "@plt"))
    return TRUE;
  for (const char *const *folder = toolchain_folders; frame->file != NULL && *folder != NULL;
       folder++)
    if (strstr (frame->file, *folder) != NULL)
      return TRUE;
  /* A static program has the C library and the recorder inside it, and with no lines. */
  if (frame->file == NULL && frame->module != NULL
      && strstr (cprof_path_base (frame->module), ".so") == NULL
      && ((frame->flags & (CPROF_SITE_ALLOCATOR | CPROF_SITE_LOCK))
          || g_str_has_prefix (frame->name, "cprof_")
          || g_strv_contains (system_functions, frame->name)))
    return TRUE;
  /* A whole path outranks the name: a specialization of std::hash is its author's. */
  return !has_whole_path (frame)
         && starts_with_any (cprof_site_short_name (catalog, site), reserved_prefixes);
}

gboolean
cprof_own_code_by_default (CprofCatalog *catalog, uint32_t site)
{
  const uint32_t library_kinds = CPROF_SITE_ALLOCATOR | CPROF_SITE_LOCK | CPROF_SITE_UNNAMED;
  const CprofSite *frame = cprof_catalog_site (catalog, site);

  if ((frame->flags & (CPROF_SITE_KERNEL | CPROF_SITE_TRUNCATED))
      || (frame->module != NULL && is_system_module (frame->module)))
    return FALSE;
  /* Folded stacks put the module in brackets where there is no symbol. */
  if (frame->module == NULL && !has_whole_path (frame)
      && ((frame->flags & library_kinds) || frame->name[0] == '['
          || g_str_has_prefix (frame->name, "entry_SYSCALL")
          || g_strv_contains (system_functions, frame->name)))
    return FALSE;
  return !cprof_own_code_is_borrowed (catalog, site);
}
