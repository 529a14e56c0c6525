/* What differs between x86-64 and arm64: system calls, and the program's registers. */
#pragma once

#include <sys/syscall.h>

#include "counters/sample.h"
#include "counters/sim/model/record.h"
#include "counters/sim/valgrind/tool/core.h"

enum { CALL_ARGUMENTS = 6 };

struct call {
    long number, arguments[CALL_ARGUMENTS];
};

#ifdef __x86_64__
enum {
    MACHINE_RED_ZONE = 128,
    MACHINE_SP_REGISTER = 7,
    MACHINE_TAGS_ADDRESSES = false,
    MACHINE_CODE_CHANGES_UNANNOUNCED = true
};
#else
enum {
    MACHINE_RED_ZONE = 0,
    MACHINE_SP_REGISTER = 31,
    MACHINE_TAGS_ADDRESSES = true,
    MACHINE_CODE_CHANGES_UNANNOUNCED = false
};
#endif

/* Makes a system call behind Valgrind's back. Returns the result, or minus an errno value. */
long machine_call(const struct call *call);
#define KERNEL(name, ...) machine_call(&(struct call){SYS_##name, {__VA_ARGS__}})

/* Maps shared memory where the kernel likes, which is far above all that Valgrind hands out, so the
 * program's addresses don't depend on it. `fd` may be -1. NULL on failure. */
void *machine_map_shared(long fd, size_t size, int protection);

/* The same for a whole file, which it does not keep open. */
void *machine_map_file(const char *path, int protection, size_t *size);

/* Sets the host's thread pointer, and returns what it was. */
uint64_t machine_swap_thread_pointer(uint64_t value);

/* The system call that a thread of the program is about to make, and its result. */
struct call machine_guest_call(ThreadId tid);
long machine_guest_result(ThreadId tid);
void machine_set_guest_result(ThreadId tid, long result);

/* By DWARF number. */
void machine_guest_registers(ThreadId tid, uint64_t registers[SAMPLE_REGISTERS]);

/* Whether the instruction is one that is meant to raise SIGILL. */
bool machine_is_trap(const uint8_t *instruction);

/* The hint that the model needs at the instruction's operand, or HINT_NONE. */
enum record_hint machine_hint_of(const uint8_t *instruction);

/* Whether it is a string instruction with a rep prefix. */
bool machine_is_repeated(const uint8_t *instruction);

/* Whether the code from `start` to `end` finishes with a call of `target`, or a jump to it that has
 * no condition. */
bool machine_jumps_to(Addr start, Addr end, Addr target);

/* How far Valgrind has already lowered the stack pointer when the instruction faults on the stack.
 * The CPU would not have. */
int machine_early_push(const uint8_t *instruction);
