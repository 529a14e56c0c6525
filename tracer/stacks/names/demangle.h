/* Apart from the rest, because libiberty's header declares its own xcalloc and xrealloc. */
#pragma once

/* A symbol of C++, Rust or a Fortran module as it was written, for the caller to free; NULL for
 * any other. */
char *demangle(const char *symbol);
