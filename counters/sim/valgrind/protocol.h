/* What papitree and the Valgrind tool agree on. The tool has no libc, so this is data only. */
#pragma once

#include <stdint.h>

#include "counters/sample.h"
#include "counters/sim/model/model.h"

/* The simulator's command line ends with PROGRAM EXECFN ARGV...; the program sees only ARGV. */
enum { SIM_EXTRA_ARGUMENTS = 2 };

/* A task's ticket names its slot. papitree writes it with ptrace to the task's thread pointer (the
 * FS base, or TPIDR_EL0), which Valgrind doesn't use: that works in any namespace, and for a task
 * that is not dumpable. The task reads it and leaves SIM_MARK there, which its children inherit,
 * and by which papitree knows that they run under the tool. No real thread pointer is odd. */
enum { SIM_MARK = 0x5157, SIM_SLOT_BITS = 16, SIM_SLOTS = 1 << SIM_SLOT_BITS };

enum sim_trouble {
    SIM_UNKNOWN_INSTRUCTION = 1 << 0,
    SIM_TOO_MANY_THREADS = 1 << 1,
    SIM_GAVE_UP = 1 << 2,
};

enum { SIM_MAX_THREADS = 4096, SIM_FILE_BITS = 12 };

/* One task's counts, double-buffered: the task writes counts[(version + 1) % 2] and then increments
 * `version`, so a whole set is there even if it is killed half-way. */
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
            uint64_t ip, access_ip, registers[SAMPLE_REGISTERS], stack_address, weight;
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
    uint32_t images; /* how many programs have started under the tool */
    /* A hash table of the files whose code the run has mapped, for the model's warm start. */
    struct sim_used_file {
        uint32_t hash, first_image;
    } used_files[1 << SIM_FILE_BITS];
    struct sim_ring rings[SIM_MAX_RINGS];
    struct sim_slot slots[SIM_SLOTS];
    char ring_bytes[][SIM_RING_SIZE]; /* as many as the file's size allows */
};
