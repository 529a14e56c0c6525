/* What papitree and the runtime tell each other, apart from the code cache. Every simulated task
 * can write to the exchange, so a task takes no code address from it. */
#pragma once

#include "counters/sim/channel/channel.h"
#include "counters/sim/model/cpu/sharing_lines.h"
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
    /* An AMX load or store, by EXIT_GATHER. `lane_bits` is the tile's number, and the first word of
     * THREAD_INDEXES the index register, which with the scale is the distance between rows. */
    unsigned tile : 1;
    unsigned unused : 1;
};

/* What translated code appends at THREAD_MASKS before the record of an access with an AVX-512 mask.
 */
struct mask_entry {
    uint64_t mask;        /* bits above `lanes` may hold anything */
    uint32_t cursor;      /* the lower half of r11 */
    int8_t records_ahead; /* of that, where the record goes */
    uint8_t element_size, lanes;
    bool packs; /* compress or expand: in memory the active elements lie together */
};

/* One task's part of the exchange. */
struct slot {
    struct channel_slot channel;
    uint64_t thread;        /* the address of its struct thread; 0 until the runtime has started */
    uint32_t native_reason; /* why it is no longer simulated */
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
    uint64_t written_files[512];    /* see requests.h */
    struct shared_lines shared_lines;
    struct slot slots[]; /* as many as the file's size allows; rings follow */
};

static inline struct channel_shape exchange_shape(const struct run_settings *settings) {
    return (struct channel_shape){.header_size = offsetof(struct exchange, slots),
                                  .slot_size = sizeof(struct slot),
                                  .ring_size = 256 << 10,
                                  .most_rings = settings->sampled_count >= 0 ? 2048 : 0,
                                  .most_edge_rings = settings->functions ? 2048 : 0};
}
