/* Raw material for call stacks, the same from every source. All of it is valid during the call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Registers go by their DWARF numbers: 0 to 15 on x86-64, 0 to 31 on arm64. */
enum { SAMPLE_REGISTERS = 32 };

struct sample {
    uint64_t weight; /* the events that it stands for */
    bool in_kernel;  /* the registers are those with which the task entered the kernel */
    uint64_t ip;
    uint64_t registers[SAMPLE_REGISTERS];
    uint64_t stack_address; /* where the copy starts: at the stack pointer, or a red zone below */
    const void *stack;
    size_t stack_size;
};

/* Executable code that the program has mapped. It replaces whatever was at those addresses. */
struct mapping {
    uint64_t start, end, file_offset;
    const char *path;
    uint64_t inode; /* or 0 if unknown */
};

/* Takes one task's records, in the order in which they happened. */
struct sample_sink {
    void (*mapping)(void *context, const struct mapping *);
    void (*sample)(void *context, const struct sample *);
    void (*lost)(void *context, uint64_t samples);
    /* Where a simulated program stood when a fatal signal ended it. Sent with or without --stacks,
     * after the mappings that it needs. */
    void (*crash)(void *context, const struct sample *);
    void *context;
};
