/* System calls of our own, and the little of libc that the compiler expects. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

enum { PAGE_BYTES = 4096, SIGNAL_SET_SIZE = 8 };

/* KERNEL(SYS_name, arguments...) returns what the kernel does: an error is minus its errno. */
#define KERNEL(...) KERNEL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                               \
    kernel_call(number, (uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d), (uint64_t)(e), \
                (uint64_t)(f))
long kernel_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                 uint64_t f);

static inline bool is_error(uint64_t result) {
    return result > (uint64_t)-4096;
}

static inline uint64_t round_up(uint64_t value, uint64_t step) {
    return (value + step - 1) & ~(step - 1);
}

static inline bool ranges_overlap(uint64_t start, uint64_t size, uint64_t other,
                                  uint64_t other_size) {
    return start - other < other_size || (size && other - start < size);
}

void *memset(void *to, int value, size_t size);
void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memmove(void *to, const void *from, size_t size);

/* Whether the program's memory can be read or written. The second test overwrites some of it. */
bool is_readable(uint64_t address, uint64_t size);
bool is_writable(uint64_t address, uint64_t size);

/* FUTEX_WAIT or FUTEX_WAIT_PRIVATE, for so long at most. */
long wait_on_futex(uint32_t *word, int operation, uint32_t value, uint64_t microseconds);

/* Leaves what restart_syscall(2) needs of an interrupted call as it is. nanosleep does not, and nor
 * does a wait_on_futex that a ptrace stop interrupts. */
void sleep_microseconds(unsigned microseconds);

/* Whether the task has exited, or is a zombie. */
bool task_has_ended(int tid);

#pragma GCC visibility pop
