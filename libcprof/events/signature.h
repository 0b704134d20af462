/* A function's name from what the compiler's __PRETTY_FUNCTION__ gives. */
#pragma once

/* Returns "Box<char>::put<int>(const int&)" for "void Box<T>::put(const U&) [with U = int; T =
 * char]", and leaves a name of the first form as it is. g_free() the result. */
char *cprof_signature_dup_name (const char *signature);
