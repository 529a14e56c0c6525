/* What papitree and the simulator agree on. The simulator has no libc, so this is data only. */
#pragma once

#include <stdint.h>

#include "counters/sample.h"
#include "counters/sim/model/model.h"

/* The simulator's command line ends with PROGRAM EXECFN ARGV...; the program sees only ARGV. */
enum { SIM_EXTRA_ARGUMENTS = 2 };

/* Valgrind keeps the host's thread pointer unused, so it carries each task's ticket: that reaches
 * a task in any namespace, and one whose memory is closed to us. Once it has taken its ticket, a
 * task leaves SIM_MARK there for its children to inherit. No real thread pointer is odd. */
enum { SIM_MARK = 0x5157, SIM_SLOT_BITS = 16, SIM_SLOTS = 1 << SIM_SLOT_BITS };

enum sim_trouble {
    SIM_UNKNOWN_INSTRUCTION = 1 << 0,
    SIM_TOO_MANY_THREADS = 1 << 1,
    SIM_GAVE_UP = 1 << 2,
};

enum { SIM_MAX_THREADS = 4096 };

/* One task's counts. It fills the half that `version` does not name and then advances that, so a
 * whole set is always there, even if the task is killed half-way. */
struct sim_slot {
    uint64_t ticket; /* a serial number above the slot's index; 0 while the slot is free */
    uint64_t version;
    uint64_t counts[2][SIM_COUNTS];
    uint64_t lost_samples;
    uint32_t trouble; /* enum sim_trouble */
    uint32_t ring;    /* 1 + the index of the ring that it claimed, or 0 */
} __attribute__((aligned(64)));

enum sim_message_kind { SIM_MESSAGE_MAPPING, SIM_MESSAGE_SAMPLE, SIM_MESSAGE_CRASH };

/* The path, with its NUL, or the copy of the stack follows. */
struct sim_message {
    uint32_t kind, tail_size;
    union {
        struct {
            uint64_t start, end, file_offset, inode;
        } mapping;
        struct {
            uint64_t ip, registers[SAMPLE_REGISTERS], stack_address, weight;
        } sample;
    };
};

enum {
    SIM_SAMPLE_STACK = 16 << 10,
    SIM_CRASH_STACK = 128 << 10,
    SIM_RING_SIZE = 2 << 20,
    SIM_MAX_RINGS = 256,
};

/* Messages from the one task that has claimed it. Positions only grow. */
struct sim_ring {
    uint64_t owner; /* a ticket, or 0 */
    uint64_t written, taken;
};

/* The memory that papitree shares with every simulated task. A task may have changed user or gone
 * wild, so whoever reads a position or a size here checks it. */
struct sim_shared {
    struct sim_ring rings[SIM_MAX_RINGS];
    struct sim_slot slots[SIM_SLOTS];
    char ring_bytes[][SIM_RING_SIZE]; /* as many as the file's size allows */
};
