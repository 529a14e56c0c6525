/* A thread's memory holds, in this order: a handler group, the signal stack, the runtime's stack,
 * struct thread with the arrays of layout.h, and what the other layers have reserved. Only touched
 * pages cost memory. */
#include "counters/sim/translator/runtime/threads/threads.h"

#include <asm/prctl.h>
#include <sys/mman.h>

#include "counters/sim/translator/runtime/entry.h"

enum {
    GROUP_SIZE = 8 << 10,
    SIGNAL_STACK_SIZE = 64 << 10,
    STACK_SIZE = 64 << 10,
    THREAD_OFFSET = GROUP_SIZE + SIGNAL_STACK_SIZE + STACK_SIZE,
    RESERVED_OFFSET = THREAD_JOURNAL + JOURNAL_SIZE,
    SMALL_BLOCKS = 6,
};

_Static_assert(sizeof(struct handler_group) <= GROUP_SIZE, "the signal stack follows");
_Static_assert(RESERVED_OFFSET % PAGE_BYTES == 0, "reserved areas are aligned to a page");
_Static_assert((MAX_THREAD_BLOCKS - SMALL_BLOCKS) * THREADS_PER_BLOCK >= MAX_SLOTS,
               "every task that has a slot can have memory");

void *map_memory(const struct process *process, uint64_t size) {
    long start = KERNEL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (is_error(start)) return NULL;
    if (process->settings.always_huge) KERNEL(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    return (void *)start;
}

uint64_t threads_reserve(struct process *process, uint64_t size) {
    uint64_t offset = RESERVED_OFFSET + process->threads.reserved;
    process->threads.reserved += round_up(size, PAGE_BYTES);
    return offset;
}

static uint64_t thread_size(const struct process *process) {
    return THREAD_OFFSET + RESERVED_OFFSET + process->threads.reserved;
}

static uint64_t start_of(const struct thread *thread) {
    return (uintptr_t)thread - THREAD_OFFSET;
}

static unsigned capacity_of(unsigned block) {
    return block < SMALL_BLOCKS ? 1U << block : THREADS_PER_BLOCK;
}

static struct thread_block *block_of(struct process *process, uint32_t number) {
    return &process->threads.blocks[(number - 1) / THREADS_PER_BLOCK];
}

static uint64_t bit_of(uint32_t number) {
    return 1ULL << (number - 1) % THREADS_PER_BLOCK;
}

struct thread *thread_by_number(struct process *process, uint32_t number) {
    return (struct thread *)(LOAD_ACQUIRE(block_of(process, number)->memory) + THREAD_OFFSET +
                             (number - 1) % THREADS_PER_BLOCK * thread_size(process));
}

struct thread *threads_next(struct process *process, uint32_t *number) {
    const struct thread_block *blocks = process->threads.blocks;
    for (uint32_t index = *number;; index = round_up(index + 1, THREADS_PER_BLOCK)) {
        uint32_t block = index / THREADS_PER_BLOCK;
        if (block == MAX_THREAD_BLOCKS || !LOAD_ACQUIRE(blocks[block].memory)) return NULL;
        uint64_t later = LOAD_ACQUIRE(blocks[block].used) >> index % THREADS_PER_BLOCK;
        if (!later) continue;
        *number = index + (uint32_t)__builtin_ctzll(later) + 1;
        return thread_by_number(process, *number);
    }
}

static bool map_block(struct process *process, unsigned block) {
    uint64_t size = capacity_of(block) * thread_size(process);
    char *memory = map_memory(process, size), *none = NULL;
    if (memory && !__atomic_compare_exchange_n(&process->threads.blocks[block].memory, &none,
                                               memory, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        KERNEL(SYS_munmap, memory, size);
    return memory;
}

/* 0 if there is no memory. */
static uint32_t claim_number(struct process *process) {
    for (unsigned block = 0; block < MAX_THREAD_BLOCKS; block++) {
        struct thread_block *entry = &process->threads.blocks[block];
        if (!LOAD_ACQUIRE(entry->memory) && !map_block(process, block)) return 0;
        uint64_t all = UINT64_MAX >> (THREADS_PER_BLOCK - capacity_of(block));
        for (uint64_t used = LOAD_ACQUIRE(entry->used); used != all;)
            if (__atomic_compare_exchange_n(&entry->used, &used, used | (used + 1), false,
                                            __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
                return block * THREADS_PER_BLOCK + (uint32_t)__builtin_ctzll(~used) + 1;
    }
    return 0;
}

struct thread *thread_create(struct process *process) {
    uint32_t number = claim_number(process);
    if (!number) return NULL;
    struct thread *thread = thread_by_number(process, number);
    thread->life.number = number;
    thread->self = thread;
    thread->process = process;
    thread->stack = (uintptr_t)thread;
    thread_set_form(thread, FORM_FULL);
    thread->cursor = THREAD_JOURNAL;
    return thread;
}

void thread_destroy(struct process *process, uint32_t number) {
    KERNEL(SYS_madvise, start_of(thread_by_number(process, number)), thread_size(process),
           MADV_DONTNEED);
    __atomic_fetch_and(&block_of(process, number)->used, ~bit_of(number), __ATOMIC_SEQ_CST);
}

void thread_destroy_and_exit(struct thread *thread, uint64_t status) {
    uint32_t number = thread->life.number;
    discard_and_exit(start_of(thread), thread_size(thread->process), status,
                     &block_of(thread->process, number)->used, ~bit_of(number));
}

static uint64_t shrunk_size(void) {
    return THREAD_OFFSET + round_up(sizeof(struct thread), PAGE_BYTES);
}

void thread_shrink(struct thread *thread) {
    thread->life.shrunk = true;
    KERNEL(SYS_munmap, start_of(thread) + shrunk_size(),
           thread_size(thread->process) - shrunk_size());
}

void threads_unmap_used(struct process *process) {
    const struct thread *thread;
    for (uint32_t number = 0; (thread = threads_next(process, &number));)
        KERNEL(SYS_munmap, start_of(thread),
               thread->life.shrunk ? shrunk_size() : thread_size(process));
}

void threads_unmap_unused(struct process *process) {
    const struct thread_block *blocks = process->threads.blocks;
    uint64_t size = thread_size(process);
    for (unsigned block = 0; block < MAX_THREAD_BLOCKS && blocks[block].memory; block++)
        for (unsigned i = 0; i < capacity_of(block); i++)
            if (!(LOAD_ACQUIRE(blocks[block].used) >> i & 1))
                KERNEL(SYS_munmap, blocks[block].memory + i * size, size);
}

bool thread_holds(const struct thread *thread, const void *address) {
    return (uintptr_t)address - start_of(thread) < thread_size(thread->process);
}

bool threads_overlap(const struct process *process, uint64_t start, uint64_t size) {
    for (unsigned block = 0; block < MAX_THREAD_BLOCKS; block++) {
        const char *memory = LOAD_ACQUIRE(process->threads.blocks[block].memory);
        if (!memory) break;
        if (ranges_overlap(start, size, (uintptr_t)memory,
                           capacity_of(block) * thread_size(process)))
            return true;
    }
    return ranges_overlap(start, size, process->reservation, process->reservation_size);
}

struct handler_group *thread_own_group(const struct thread *thread) {
    return (struct handler_group *)start_of(thread);
}

stack_t thread_signal_stack(const struct thread *thread) {
    return (stack_t){.ss_sp = (void *)(start_of(thread) + GROUP_SIZE),
                     .ss_size = SIGNAL_STACK_SIZE};
}

void thread_learn_ids(struct thread *thread) {
    thread->life.pid = (int)KERNEL(SYS_getpid);
    thread->life.tid = (int)KERNEL(SYS_gettid);
}

bool thread_settle(struct thread *thread) {
    stack_t stack = thread_signal_stack(thread);
    thread_learn_ids(thread);
    return KERNEL(SYS_arch_prctl, ARCH_SET_GS, thread) == 0 && KERNEL(SYS_sigaltstack, &stack) == 0;
}

void thread_watch_for_end(struct thread *thread) {
    struct thread_life *life = &thread->life;
    life->end_futex = (uint32_t)life->tid;
    life->robust_entry.next = &life->robust_head.list;
    life->robust_head = (struct robust_list_head){
        .list = {&life->robust_entry},
        .futex_offset = (char *)&life->end_futex - (char *)&life->robust_entry,
    };
    KERNEL(SYS_set_robust_list, &life->robust_head, sizeof life->robust_head);
}

bool thread_has_ended(const struct thread *thread) {
    return LOAD_ACQUIRE(thread->life.end_futex) == FUTEX_OWNER_DIED;
}

bool thread_claim_ended(struct thread *thread) {
    uint32_t ended = FUTEX_OWNER_DIED;
    return thread_has_ended(thread) &&
           __atomic_compare_exchange_n(&thread->life.end_futex, &ended, 0, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

/* r11 lags behind the true cursor, but a limit of 0 must stop the thread at its very next check.
 * It does so in either form, so thread_alert may read a stale one. */
void thread_set_limit(struct thread *thread, uint32_t instructions) {
    uint64_t limit = ((uint64_t)instructions - MAX_LAG_INSTRUCTIONS - 1)
                     << instructions_shift(thread->form);
    STORE_RELEASE(thread->limit, limit);
    STORE_RELEASE(thread->bias, (1ULL << 63) - limit);
}

void thread_set_form(struct thread *thread, enum form form) {
    thread->form = form;
    thread->returns_address = (uintptr_t)thread + THREAD_RETURNS + form * TO_LIGHT_ARRAYS;
}

void thread_alert(struct thread *thread) {
    __atomic_store_n(&thread->life.attention, 1, __ATOMIC_SEQ_CST);
    thread_set_limit(thread, 0);
}
