/* Rust's names, in both manglings.
 *
 * The demangler is libiberty's. Parts of that are under the LGPL, and it has symbols that replace
 * the C library's, so no program is made to link it: cprof's own do, and another may. Names are
 * therefore recorded as they are, and demangled when a trace is read. */
#pragma once

#include <stdbool.h>

/* Whether @name is a v0 symbol, or a legacy one as the C++ demangler leaves it. */
bool cprof_name_is_rust (const char *name);
/* Returns such a name as Rust spells it, with no hash; free() it. Returns NULL for any other name,
 * and in a program without libiberty. */
char *cprof_rust_demangle (const char *name);
