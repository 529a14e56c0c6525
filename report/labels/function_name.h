/* Demangled function names, cut down to what a reader needs. */
#pragma once

#include <stddef.h>

enum { FUNCTION_NAME_LONG = 60 };

/* Without its parameters and, if it is still longer than `length` bytes, without its template
 * arguments. Not escaped, and the caller's to free. */
char *function_name_short(const char *function, size_t length);
