/* libpfm4's native events. It is started on first use and never stopped, because PAPI, ours or a
 * host program's, shares it. */
#pragma once

#include <linux/perf_event.h>

#include "counters/source.h"

/* Errors are as for event_resolve. */
bool native_encode(const char *name, enum domain domain, struct perf_event_attr *attr,
                   struct error *error);

/* Rewrites a name as libpfm4 spells it, with every modifier. False if it is unknown or too long. */
bool native_spell(char *name, size_t size);

/* Visits each event of this CPU's cores, once for each of its masks. The visitor may encode. */
bool native_each(void (*visit)(void *context, const char *name, const char *description),
                 void *context, struct error *error);

/* ---- tracepoints.c: the kernel's tracepoints, as tracefs lists them ---- */

/* Takes SYSTEM:NAME in any letter case. The error's kind is ERROR_UNKNOWN_NAME, unless tracefs
 * can't be read. */
bool tracepoint_find(const char *name, uint64_t *id, struct error *error);

/* Tracepoints have no descriptions. False if they can't be listed. */
bool tracepoint_each(void (*visit)(void *context, const char *name, const char *description),
                     void *context, struct error *error);
