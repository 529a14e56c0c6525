#include "counters/sim/translator/runtime/kernel/kernel.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <time.h>

long kernel_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                 uint64_t f) {
    register uint64_t r10 __asm__("r10") = d;
    register uint64_t r8 __asm__("r8") = e;
    register uint64_t r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

void *memset(void *to, int value, size_t size) {
    void *at = to;
    __asm__ volatile("rep stosb" : "+D"(at), "+c"(size) : "a"(value) : "memory");
    return to;
}

void *memcpy(void *restrict to, const void *restrict from, size_t size) {
    void *at = to;
    __asm__ volatile("rep movsb" : "+D"(at), "+S"(from), "+c"(size) : : "memory");
    return to;
}

void *memmove(void *to, const void *from, size_t size) {
    if ((uintptr_t)to - (uintptr_t)from >= size) return memcpy(to, from, size);
    while (size--) ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

/* rt_sigprocmask copies its new set in before it rejects the operation, and with no new set it only
 * copies the old one out. So it tests 8 bytes without a fault, under any seccomp policy. */
enum { NO_OPERATION = -1 };

bool is_readable(uint64_t address, uint64_t size) {
    if (address < SIGNAL_SET_SIZE || address + size < address) return false;
    for (uint64_t at = address & -SIGNAL_SET_SIZE; at < address + size;
         at = round_up(at + 1, PAGE_BYTES))
        if (KERNEL(SYS_rt_sigprocmask, NO_OPERATION, at, 0, SIGNAL_SET_SIZE) != -EINVAL)
            return false;
    return true;
}

bool is_writable(uint64_t address, uint64_t size) {
    uint64_t last = address + size - SIGNAL_SET_SIZE;
    if (address == 0 || last < address) return false;
    for (uint64_t at = address; at < address + size; at = round_up(at + 1, PAGE_BYTES))
        if (KERNEL(SYS_rt_sigprocmask, SIG_BLOCK, 0, at < last ? at : last, SIGNAL_SET_SIZE) != 0)
            return false;
    return true;
}

static struct timespec timespec_of(uint64_t microseconds) {
    return (struct timespec){(time_t)(microseconds / 1000000),
                             (long)(microseconds % 1000000 * 1000)};
}

long wait_on_futex(uint32_t *word, int operation, uint32_t value, uint64_t microseconds) {
    struct timespec time = timespec_of(microseconds);
    return KERNEL(SYS_futex, word, operation, value, &time);
}

void sleep_microseconds(unsigned microseconds) {
    struct timespec time = timespec_of(microseconds);
    KERNEL(SYS_ppoll, 0, 0, &time, 0);
}

/* kill(tid, 0) would find a zombie. A priority-inheriting futex can't be owned by one. */
bool task_has_ended(int tid) {
    uint32_t owned_by_task = (uint32_t)tid;
    long result = KERNEL(SYS_futex, &owned_by_task, FUTEX_TRYLOCK_PI_PRIVATE);
    return result == -ESRCH || result == 0;
}
