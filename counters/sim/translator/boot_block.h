/* What papitree hands to the runtime in a new program. */
#pragma once

#include "counters/sim/translator/requests.h"

enum { BOOT_REGIONS = 12, BOOT_PATH_SIZE = 32, PROGRAM_NAME_SIZE = 32 };

/* Written below a new program's stack pointer, at its exec stop. */
struct boot {
    uint64_t entry, stack;
    uint64_t reservation_size, runtime_size;
    char runtime_path[BOOT_PATH_SIZE], cache_path[BOOT_PATH_SIZE], exchange_path[BOOT_PATH_SIZE];
    uint64_t cache_size, exchange_size;
    uint64_t ticket, stub_address;
    char name[PROGRAM_NAME_SIZE];
    uint64_t region_count;
    struct code_region regions[BOOT_REGIONS];
};

/* Below these, the simulator's own mappings would take a noticeable part of a limit. */
#define LEAST_ADDRESS_LIMIT (8ULL << 30)
#define LEAST_DATA_LIMIT (4ULL << 30)
