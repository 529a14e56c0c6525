#include "counters/papi/on_demand.h"

#include <dlfcn.h>
#include <errno.h>

#include "base/memory.h"

struct libpapi libpapi;
static struct libpfm libpfm;

/* In link order, PAPI first: one that carries its own libpfm4 must not be bound to another. */
static const char *const sonames[] = {
#include "on-demand-sonames.inc"
};

#define SLOT(table, name) {#name, (void **)&(table).name},
#define PAPI_SLOT(name) SLOT(libpapi, name)
#define PFM_SLOT(name) SLOT(libpfm, name)

static const struct {
    const char *name;
    void **pointer;
} slots[] = {LIBPAPI_FUNCTIONS(PAPI_SLOT) LIBPFM_FUNCTIONS(PFM_SLOT)};

static bool load(void) {
    for (size_t i = 0; i < LENGTH(sonames); i++)
        if (!dlopen(sonames[i], RTLD_LAZY | RTLD_GLOBAL)) return false;
    for (size_t i = 0; i < LENGTH(slots); i++) {
        *slots[i].pointer = dlsym(RTLD_DEFAULT, slots[i].name);
        if (!*slots[i].pointer) return false;
    }
    return true;
}

bool libpapi_load(struct error *error) {
    static bool loaded;
    if (!loaded) loaded = load();
    if (loaded) return true;
    const char *cause = dlerror();
    error_set(error, ELIBACC, "cannot load PAPI and libpfm4: %s", cause ? cause : "no such symbol");
    return error_remedy(error, "install the versions that papitree was built with");
}

const struct libpfm *libpfm_load(struct error *error) {
    return libpapi_load(error) ? &libpfm : NULL;
}
