/* Takes the place of store.c and elision.c in the simulator that tests compare the real one with:
 * every process translates for itself, and the model sees every access. */
#include "counters/sim/valgrind/tool/elision.h"
#include "counters/sim/valgrind/tool/store.h"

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

void elision_mark(struct block_access *accesses, size_t count) {
    (void)accesses, (void)count;
}
