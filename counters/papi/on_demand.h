/* PAPI and libpfm4 are loaded with dlopen, by the first run that needs either. Relocating libpfm4's
 * tables would otherwise take a quarter of the time of a short run. Also defines libpfm_load. */
#pragma once

#include <papi.h>

#include "counters/events/libpfm.h"

/* clang-format off */
#define LIBPAPI_FUNCTIONS(X) \
    X(PAPI_library_init) X(PAPI_strerror) X(PAPI_set_opt) \
    X(PAPI_get_component_index) X(PAPI_get_component_info) X(PAPI_disable_component) \
    X(PAPI_enum_event) X(PAPI_get_event_info) X(PAPI_event_name_to_code) \
    X(PAPI_create_eventset) X(PAPI_assign_eventset_component) X(PAPI_add_event) \
    X(PAPI_cleanup_eventset) X(PAPI_destroy_eventset) \
    X(PAPI_attach) X(PAPI_detach) X(PAPI_start) X(PAPI_read) X(PAPI_stop)
/* clang-format on */

struct libpapi {
    LIBPAPI_FUNCTIONS(FUNCTION_POINTER)
};

/* Filled in by the first libpapi_load that succeeds. */
extern struct libpapi libpapi;
bool libpapi_load(struct error *error);
