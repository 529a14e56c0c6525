/* What papitree and the Valgrind tool agree on, beyond the channel. */
#pragma once

#include "counters/sim/channel/channel.h"
#include "counters/sim/model/cpu/sharing_lines.h"

/* The simulator's command line ends with PROGRAM EXECFN ARGV...; the program sees only ARGV. */
enum { SIM_EXTRA_ARGUMENTS = 2 };

/* papitree writes a task's ticket with ptrace to the task's thread pointer (the FS base, or
 * TPIDR_EL0), which Valgrind doesn't use: that works in any namespace, and for a task that is not
 * dumpable. The task reads it and leaves SIM_MARK there, which its children inherit, and by which
 * papitree knows that they run under the tool. No real thread pointer is odd, and no ticket is so
 * small. */
enum { SIM_MARK = 0x5157 };

enum sim_trouble {
    SIM_UNKNOWN_INSTRUCTION = 1 << 0,
    SIM_TOO_MANY_THREADS = 1 << 1,
    SIM_GAVE_UP = 1 << 2,
};

enum { SIM_MAX_THREADS = 4096, SIM_FILE_BITS = 12 };

struct valgrind_slot {
    struct channel_slot channel;
    uint32_t trouble; /* enum sim_trouble */
};

struct valgrind_header {
    _Alignas(64) uint32_t images; /* how many programs have started under the tool */
    /* A hash table of the files whose code the run has mapped, for the model's warm start. */
    struct used_file {
        uint32_t hash, first_image;
    } used_files[1 << SIM_FILE_BITS];
    struct shared_lines shared_lines;
};

/* Rings are large, since each sample has a copy of the stack. A crash needs one without --stacks.
 */
static const struct channel_shape valgrind_channel_shape = {
    .header_size = sizeof(struct valgrind_header),
    .slot_size = sizeof(struct valgrind_slot),
    .ring_size = 2 << 20,
    .most_rings = 256,
};
