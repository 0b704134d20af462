/* Short names: a function's qualified name with no return type, parameters or template arguments.
 *
 * Results come from malloc(), and are NULL if memory runs out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define CPROF_ELLIPSIS "…"

/* Returns "std::vector<…>::push_back" for that function's demangled name. Anonymous and inline
 * namespaces, ABI tags and the marks of a compiler's clones go too, and std::basic_string<char> and
 * its like get their usual names. What does not read as C++, such as a JIT's label, stays whole. */
char *cprof_name_shorten (const char *name);
/* The same, keeping @template_depth levels of template arguments, and the parameters if asked. */
char *cprof_name_abridge (const char *name, unsigned template_depth, bool with_parameters);

/* Fills @short_names with the short names of one list. Different @names that would read alike keep
 * as much as tells them apart. Returns false, with nothing to free, if memory runs out. */
bool cprof_names_tell_apart (const char *const *names, size_t n_names, char **short_names);

/* Cuts @name, which is UTF-8, to @width characters. Arguments go first, then the outer scopes, and
 * the function's own name last. */
char *cprof_name_fit (const char *name, size_t width);
