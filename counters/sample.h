/* Raw material for call stacks, the same from every source. All of it is valid during the call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/sim_counts.h"
#include "base/task_maps.h"

/* Registers go by their DWARF numbers: 0 to 15 on x86-64, 0 to 31 on arm64. */
enum { SAMPLE_REGISTERS = 32 };

/* What the cache model saw of one access. */
enum access_evidence {
    ACCESS_STORE = 1 << 0,
    ACCESS_MISSED_L1 = 1 << 1,
    ACCESS_MISSED_L2 = 1 << 2,    /* the line came from beyond L2, on demand or fetched ahead */
    ACCESS_PREFETCHED = 1 << 3,   /* a prefetcher or a prefetch instruction had fetched it ahead */
    ACCESS_DEPENDENT = 1 << 4,    /* its address came from an earlier miss, so they can't overlap */
    ACCESS_SET_CONFLICT = 1 << 5, /* a fully associative cache of half the size would hold it */
    ACCESS_FALSE_SHARING = 1 << 6, /* another thread had written other bytes of its line */
    ACCESS_TRUE_SHARING = 1 << 7,  /* another thread had written the same bytes */
    ACCESS_MISSED_TLB = 1 << 8,    /* both levels of the TLB, so that the page table was walked */
};

struct sample_access {
    uint64_t address;
    int64_t stride;          /* its instruction's steady step in bytes, or 0 if it has none */
    uint32_t evidence;       /* enum access_evidence */
    uint32_t shared_line;    /* in a shared mapping, a number that all processes agree on; else 0 */
    uint16_t cost, tlb_cost; /* in cycles; the first includes the second */
    uint8_t size;
    uint8_t line_bytes_used; /* of its line, between this fetch and its eviction; 0 if unknown */
};

/* Sites are told apart by at least the second number of frames, and by more where those are all a
 * library's. */
enum { ALLOCATION_FRAMES = 16, LEAST_ALLOCATION_FRAMES = 6 };

/* All the blocks that one call stack has allocated so far in a process. */
struct allocation_site {
    uint64_t return_addresses[ALLOCATION_FRAMES]; /* the allocator's first; 0 after the last */
    uint64_t bytes, blocks;
};

/* Where a sampled address lies, as far as the simulator knows. */
enum data_place { PLACE_UNKNOWN, PLACE_HEAP, PLACE_STACK };

struct sample {
    uint64_t weight; /* the events that it stands for */
    bool in_kernel;  /* the registers are those with which the task entered the kernel */
    uint64_t ip;
    uint64_t registers[SAMPLE_REGISTERS];
    uint64_t stack_address; /* where the copy starts: at the stack pointer, or a red zone below */
    const void *stack;
    size_t stack_size;

    /* A simulator takes the registers some instructions after the access, whose address this is; 0
     * if it is `ip`. They are of the same call of the same function, unless that has just returned
     * to `ip`, or has left by a jump. */
    uint64_t access_ip;
    bool has_returned;

    /* A source that follows every call and return gives the return addresses, innermost first, and
     * neither registers nor a stack. NULL if the stack has to be unwound. */
    const uint64_t *callers;
    size_t caller_count;

    /* With --data; else NULL. Globals and mapped files are PLACE_UNKNOWN: the mappings tell. */
    const struct sample_access *access;
    enum data_place place;
    const struct allocation_site *site; /* for PLACE_HEAP */
    uint64_t stack_id;                  /* for PLACE_STACK: tells the stacks of a process apart */
};

/* What a task has done so far in one function under one caller, by enum sim_count. `total` has the
 * callees too, and leaves out calls that were made while the function was already on the stack. */
struct edge_counts {
    uint64_t calls, jumps;
    uint64_t own[SIM_COUNTS], total[SIM_COUNTS];
};

enum edge_flaw {
    EDGES_MISSING = 1 << 0,         /* there was no room for all of them */
    EDGES_CALLERS_UNKNOWN = 1 << 1, /* as after a switch of stacks: only own counts are right */
};

/* Takes one task's records, in the order in which they happened. */
struct sample_sink {
    /* Executable code that the program has mapped. It replaces whatever was at those addresses. */
    void (*mapping)(void *context, const struct mapping *);
    void (*sample)(void *context, const struct sample *);
    void (*lost)(void *context, uint64_t samples);
    /* Where a program stood when a fatal signal ended it under Valgrind. Sent with or without
     * --stacks, after the mappings that it needs. */
    void (*crash)(void *context, const struct sample *);
    /* With --data: a file that the program has mapped without PROT_EXEC; and, when the process
     * ends or execs, the last figures of each site that had a sample, or that begins with the same
     * LEAST_ALLOCATION_FRAMES as one that had. Either may be NULL. */
    void (*data_mapping)(void *context, const struct mapping *);
    void (*site_totals)(void *context, const struct allocation_site *);
    /* From a source that counts by function: a new edge of the call graph, numbered from 0 for each
     * counter, with an address in each function (0 for no caller); an edge's counts so far; and
     * bits of enum edge_flaw. The last two come only when a counter is drained by itself. */
    void (*edge)(void *context, size_t number, uint64_t caller, uint64_t callee);
    void (*edge_counts)(void *context, size_t number, const struct edge_counts *);
    void (*edge_flaws)(void *context, unsigned flaws);
    void *context;
};
