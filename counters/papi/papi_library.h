/* PAPI itself, started at most once and only when it is needed. */
#pragma once

#include "base/error.h"

/* Gives the index of PAPI's perf_event component, or -1 with the reason why it is unusable. */
int papi_library_start(struct error *error);

/* The version that papitree was built against, such as "7.0". The library has the same. */
const char *papi_library_version(void);
