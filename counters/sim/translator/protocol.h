/* What papitree and the runtime tell each other, apart from the code cache. Every simulated task
 * can write to the exchange, and may have changed user or gone wild, so papitree checks each size
 * and position that it reads there, and a task takes no code address from it. */
#pragma once

#include "counters/sim/translator/boot_block.h"
#include "counters/sim/translator/layout.h"
#include "counters/sim/translator/requests.h"
#include "counters/sim/translator/runtime_entries.h"
#include "counters/sim/translator/shared_cache.h"

/* The upper bytes of THREAD_EXIT, for an instruction that makes many accesses. */
struct bulk_access {
    unsigned exit : 8;
    unsigned site : 10;
    unsigned size_bits : 2; /* log2 of an element's size */
    unsigned stores : 1;    /* at rdi, or it is a scatter */
    unsigned uses_rsi : 1, uses_rdi : 1;
    unsigned lane_bits : 3, scale_bits : 2, wide_indexes : 1, bit_mask : 1; /* of a gather */
    unsigned unused : 2;
};

enum { SLOT_BITS = 16, MAX_SLOTS = 1 << SLOT_BITS };

/* One task's part of the exchange. The task fills the half of `counts` that `version` does not
 * name and then advances that, so a whole set is always there, even if it is killed half-way. */
struct slot {
    _Alignas(64) uint64_t ticket; /* a serial number above the slot's index; 0 once let go */
    uint64_t version;
    uint64_t counts[2][SIM_COUNTS];
    uint64_t thread;        /* the address of its struct thread; 0 until the runtime has started */
    uint32_t native_reason; /* why it is no longer simulated */
    uint32_t ring_at;       /* the position of its ring in the exchange, or 0 */
    uint64_t lost_samples;
    char name[PROGRAM_NAME_SIZE]; /* of its program, for a notice */
    _Alignas(64) uint32_t state;  /* of the request; a futex */
    struct translation_request request;
};

enum service_state { SERVICE_ASLEEP, SERVICE_AWAKE };

struct exchange {
    uint32_t service;               /* an enum service_state; a futex */
    uint32_t may_poll;              /* a CPU is spare, so neither side need sleep while it waits */
    uint32_t awaited;               /* a hint: 1 + the address in the latest request, or 0 */
    uint64_t asked[MAX_SLOTS / 64]; /* a bit for each slot that has a request */
    struct slot slots[];            /* as many as the file's size allows; rings follow */
};

enum { MAX_CALLERS = 127, MAX_MESSAGE_PATH = 4096 };

enum message_kind { MESSAGE_CODE, MESSAGE_DATA, MESSAGE_SAMPLE, MESSAGE_SITE };

/* A mapping's path with its NUL, or a sample's callers, follow. */
struct message {
    uint32_t kind, tail_size;
    union {
        struct {
            uint64_t start, end, file_offset, inode;
        } mapping;
        struct {
            uint64_t weight, ip;
            struct sample_access access;
            uint32_t place; /* an enum data_place */
            struct allocation_site site;
        } sample;
        struct allocation_site site;
    };
};

enum { RING_SIZE = 256 << 10 };

/* Messages from one task. Positions only grow. */
struct ring {
    _Alignas(64) uint64_t written;
    _Alignas(64) uint64_t taken;
    _Alignas(64) char bytes[RING_SIZE];
};
