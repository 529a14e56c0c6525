/* PAPI's presets, taken apart into native events so that either source can count them. */
#pragma once

#include "counters/events/event.h"

/* Takes any letter case. Errors are as for event_resolve. */
bool papi_preset_expand(const char *name, struct preset *preset, struct error *error);

/* Finds each term's weight in a formula such as "N0|N1|4|*|+|". False unless it is a sum of whole
 * multiples of them. */
bool papi_preset_weigh(const char *postfix, struct preset *preset);

/* Visits the presets that PAPI defines for this CPU. False if PAPI is unusable. */
bool papi_preset_each(void (*visit)(void *context, const char *name, const char *description),
                      void *context, struct error *error);
