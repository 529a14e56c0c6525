/* How a notice says why a process goes on natively, or was never simulated. */
#pragma once

#include "counters/sim/translator/shared_cache.h"

/* The number may come from a task's slot, and so be anything. */
static inline const char *native_reason(uint32_t reason) {
    static const char *const texts[NATIVE_REASONS] = {
#define REASON(name, text) [name] = (text),
#include "counters/sim/translator/native_reasons.def"
#undef REASON
    };
    return texts[reason < NATIVE_REASONS ? reason : NATIVE_OWN_FAULT];
}
