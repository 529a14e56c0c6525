/* Takes the place of store.c in the Valgrind tool that tests compare the real one with: every
 * process translates for itself. */
#include "counters/sim/valgrind/tool/instrumentation/store.h"

bool store_find(const struct store *store, const uint8_t *address, struct code_range code,
                struct translation *found) {
    (void)store, (void)address, (void)code, (void)found;
    return false;
}

bool store_add(const struct store *store, const struct translation *translation,
               struct code_range code) {
    (void)store, (void)translation, (void)code;
    return false;
}
