/* The functions of libpfm4 that papitree calls. The program loads them on first use
 * (papi/on_demand.c), and libpapitree links them (library/meter.c). */
#pragma once

#include <perfmon/pfmlib.h>

#include "base/error.h"

/* clang-format off */
#define LIBPFM_FUNCTIONS(X)                                                                        \
    X(pfm_initialize) X(pfm_strerror) X(pfm_get_pmu_info) X(pfm_get_event_info)                    \
    X(pfm_get_event_next) X(pfm_get_event_attr_info) X(pfm_get_os_event_encoding)
/* clang-format on */

#define FUNCTION_POINTER(name) __typeof__(name) *(name);

struct libpfm {
    LIBPFM_FUNCTIONS(FUNCTION_POINTER)
};

/* NULL if the library can't be loaded. */
const struct libpfm *libpfm_load(struct error *error);
