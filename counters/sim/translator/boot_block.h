/* What papitree hands to the runtime in a new program. */
#pragma once

/* The offsets in struct boot that boot.S uses. */
#define BOOT_ENTRY 0
#define BOOT_STACK 8
#define BOOT_RESERVATION_SIZE 16
#define BOOT_RUNTIME_SIZE 24
#define BOOT_RUNTIME_PATH 32
#define BOOT_RECEIVES 128
#define BOOT_SOCKETS 132
#define BOOT_MESSAGE 144
#define BOOT_FDS 216

/* The stub goes over the end of the vDSO's image. That holds section headers or padding, which
 * nothing reads at run time. */
#define BOOT_STUB_ROOM 384

#define BOOT_SCRATCH_SIZE 4096 /* of the program's stack, which start-up uses and then zeroes */

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <sys/socket.h>

#include "counters/sim/translator/requests.h"

enum { BOOT_REGIONS = 12, BOOT_PATH_SIZE = 32, PROGRAM_NAME_SIZE = 32 };

/* The memfds that the program maps. */
enum boot_file { BOOT_RUNTIME, BOOT_CACHE, BOOT_EXCHANGE, BOOT_FILES };

/* An SCM_RIGHTS message with all three. In the program, one that is not open is -1. */
struct boot_rights {
    _Alignas(struct cmsghdr) char header[sizeof(struct cmsghdr)];
    int fds[BOOT_FILES];
};

/* Written below a new program's stack pointer, at its exec stop. */
struct boot {
    uint64_t entry, stack;
    uint64_t reservation_size, runtime_size;
    char paths[BOOT_FILES][BOOT_PATH_SIZE]; /* in papitree's /proc/PID/fd */

    uint32_t receives; /* the memfds come through a socket instead (handover.h) */
    int sockets[2];
    struct msghdr message;
    struct boot_rights rights;

    uint64_t cache_size, exchange_size;
    uint64_t ticket, stub_address;
    char name[PROGRAM_NAME_SIZE];
    uint64_t region_count;
    struct code_region regions[BOOT_REGIONS];
};

#define LIES_AT(offset, field) _Static_assert(offsetof(struct boot, field) == (offset), #offset)
LIES_AT(BOOT_ENTRY, entry);
LIES_AT(BOOT_STACK, stack);
LIES_AT(BOOT_RESERVATION_SIZE, reservation_size);
LIES_AT(BOOT_RUNTIME_SIZE, runtime_size);
LIES_AT(BOOT_RUNTIME_PATH, paths[BOOT_RUNTIME]);
LIES_AT(BOOT_RECEIVES, receives);
LIES_AT(BOOT_SOCKETS, sockets);
LIES_AT(BOOT_MESSAGE, message);
LIES_AT(BOOT_FDS, rights.fds);
#undef LIES_AT
_Static_assert(sizeof(struct boot) < BOOT_SCRATCH_SIZE / 2, "start-up needs the rest as a stack");

/* Below these, the simulator's own mappings would take a noticeable part of a limit. */
#define LEAST_ADDRESS_LIMIT (8ULL << 30)
#define LEAST_DATA_LIMIT (4ULL << 30)

#endif
