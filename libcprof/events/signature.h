/* A function's name from what the compiler's __PRETTY_FUNCTION__ gives. */
#pragma once

/* Returns "Box<char>::put<int>(const int&)" for "void Box<T>::put(const U&) [with U = int; T =
 * char]", and leaves a name of the first form as it is. A function's lambdas all have one
 * signature, so a lambda gets the @line of its section, unless that is 0: "main()::{lambda#L12}".
 * g_free() the result. */
char *cprof_signature_dup_name (const char *signature, unsigned line);

#define CPROF_LAMBDA_LINE_MARK "#L"
