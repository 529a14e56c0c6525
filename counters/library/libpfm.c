/* libpapitree links libpfm4, as a static program can't use dlopen. */
#include "counters/events/libpfm.h"

#define LINKED(name) name,

const struct libpfm *libpfm_load(struct error *error) {
    static const struct libpfm functions = {LIBPFM_FUNCTIONS(LINKED)};
    (void)error;
    return &functions;
}
