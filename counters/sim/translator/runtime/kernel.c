#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "counters/sim/translator/runtime/runtime.h"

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

void *map_memory(const struct process *process, uint64_t size) {
    long start = KERNEL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (is_error(start)) return NULL;
    if (process->settings.always_huge) KERNEL(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    return (void *)start;
}

/* rt_sigprocmask copies its new set in before it rejects the operation, and with no new set it only
 * copies the old one out. So it tests 8 bytes without a fault, under any seccomp policy. */
enum { NO_OPERATION = -1, SET_SIZE = 8 };

bool is_readable(uint64_t address, uint64_t size) {
    if (address < SET_SIZE || address + size < address) return false;
    for (uint64_t at = address & -SET_SIZE; at < address + size; at = round_up(at + 1, PAGE_BYTES))
        if (KERNEL(SYS_rt_sigprocmask, NO_OPERATION, at, 0, SET_SIZE) != -EINVAL) return false;
    return true;
}

bool is_writable(uint64_t address, uint64_t size) {
    uint64_t last = address + size - SET_SIZE;
    if (address == 0 || last < address) return false;
    for (uint64_t at = address; at < address + size; at = round_up(at + 1, PAGE_BYTES))
        if (KERNEL(SYS_rt_sigprocmask, SIG_BLOCK, 0, at < last ? at : last, SET_SIZE) != 0)
            return false;
    return true;
}

enum { LOCK_FREE, LOCK_HELD, LOCK_WANTED };

void lock_take(struct lock *lock, const struct thread *thread) {
    uint32_t expected = LOCK_FREE;
    if (!__atomic_compare_exchange_n(&lock->state, &expected, LOCK_HELD, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        while (__atomic_exchange_n(&lock->state, LOCK_WANTED, __ATOMIC_ACQUIRE) != LOCK_FREE)
            KERNEL(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, LOCK_WANTED);
    lock->owner = thread;
}

void lock_give(struct lock *lock) {
    lock->owner = NULL;
    if (__atomic_exchange_n(&lock->state, LOCK_FREE, __ATOMIC_RELEASE) == LOCK_WANTED)
        KERNEL(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
