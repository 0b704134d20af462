/* Readable names and paths, and a cache so that each is worked out once. */
#pragma once

#include "base/map.h"

/* Strings by the address of what they were made from. A zeroed cache is empty. */
typedef CprofMap CprofNameCache;

const char *cprof_name_cache_find (CprofNameCache *cache, const void *key);
/* Takes @text, from malloc(), for a @key that is not in @cache yet, and returns it. Returns NULL
 * if @text is NULL or memory runs out. */
const char *cprof_name_cache_keep (CprofNameCache *cache, const void *key, char *text);
void cprof_name_cache_clear (CprofNameCache *cache);

/* What follows the name of a function that was folded with others, up to a closing bracket. */
#define CPROF_FOLDED_MARK " [folded with "

bool cprof_name_is_mangled (const char *symbol);
/* Whether @text starts with the mark of a compiler's clone or piece, such as ".constprop.0". */
bool cprof_name_is_clone_suffix (const char *text);
/* Returns @symbol demangled, without a symbol version or a suffix such as ".constprop.0", so that
 * all pieces of a function have one name. @symbol must outlive @cache. */
const char *cprof_name_readable (CprofNameCache *cache, const char *symbol);

/* Returns the type that @mangled stands for, or NULL; free() it. */
char *cprof_name_demangle_type (const char *mangled);

/* Returns @file without "." and ".." parts, made absolute if @folder is an absolute path. free()
 * the result. */
char *cprof_path_join (const char *folder, const char *file);
/* Returns what follows the last slash in @path. */
const char *cprof_path_base (const char *path);
