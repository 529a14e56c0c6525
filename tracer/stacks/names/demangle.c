#include "tracer/stacks/names/demangle.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

static char *join(const char *module, const char *module_end, const char *member) {
    char *name;
    return asprintf(&name, "%.*s::%s", (int)(module_end - module), module, member) < 0 ? NULL
                                                                                       : name;
}

/* gfortran writes __physics_MOD_sweep, and flang _QMphysicsPsweep, or with an E for a variable.
 * Both put the names in lower case. */
static char *demangle_fortran(const char *symbol) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
    if (strncmp(symbol, "__", 2) == 0 && islower((unsigned char)symbol[2])) {
        const char *end = symbol + strspn(symbol, letters) - 1;
        if (strncmp(end, "_MOD_", 5) == 0) return join(symbol + 2, end, end + 5);
    } else if (strncmp(symbol, "_QM", 3) == 0) {
        const char *end = symbol + 3 + strspn(symbol + 3, letters);
        if (*end == 'P' || *end == 'E') return join(symbol + 3, end, end + 1);
    }
    return NULL;
}

char *demangle(const char *symbol) {
    /* Rust's legacy symbols are valid C++ ones too, but as such keep their $LT$ and their hash. */
    char *name = rust_demangle(symbol, DMGL_NO_OPTS);
    if (!name) name = cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI);
    return name ? name : demangle_fortran(symbol);
}
