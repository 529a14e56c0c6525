#include "tracer/stacks/names/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

char *demangle(const char *symbol) {
    /* Rust's legacy symbols are valid C++ ones too, but as such keep their $LT$ and their hash. */
    char *name = rust_demangle(symbol, DMGL_NO_OPTS);
    return name ? name : cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI);
}
