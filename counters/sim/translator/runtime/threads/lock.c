#include "counters/sim/translator/runtime/threads/lock.h"

#include <errno.h>

#include "counters/sim/translator/runtime/threads/threads.h"

#define LOCK_WANTED (1U << 31)    /* a thread may be waiting in FUTEX_WAIT */
#define LOCK_ABANDONED (1U << 30) /* it is free, but was never given back */
#define LOCK_OWNER (LOCK_ABANDONED - 1)

enum { OWNER_CHECK_US = 10 * 1000, POLL_US = 100 };

/* If the word is no longer *seen, that is brought up to date. */
static bool replace(struct lock *lock, uint32_t *seen, uint32_t word) {
    return __atomic_compare_exchange_n(&lock->word, seen, word, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

static void abandon(struct lock *lock, uint32_t owner) {
    for (uint32_t seen = LOAD_ACQUIRE(lock->word); owner && (seen & LOCK_OWNER) == owner;)
        if (replace(lock, &seen, LOCK_ABANDONED)) {
            KERNEL(SYS_futex, &lock->word, FUTEX_WAKE_PRIVATE, 1);
            return;
        }
}

/* The threads of one process die together, so only another process is asked after. */
static bool owner_has_ended(const struct thread *thread, uint32_t number) {
    const struct thread_life *owner = &thread_by_number(thread->process, number)->life;
    int tid = LOAD_ACQUIRE(owner->tid);
    return tid && owner->pid != thread->life.pid &&
           owner->pid_namespace == thread->life.pid_namespace && task_has_ended(tid);
}

/* Returns the lock's word, which has no owner. Each further waiter looks after the owner less
 * often, or thousands of them would leave it no CPU time. */
static uint32_t wait_until_free(struct lock *lock, const struct thread *thread) {
    uint32_t rank = __atomic_add_fetch(&lock->waiters, 1, __ATOMIC_RELAXED), seen;
    while ((seen = LOAD_ACQUIRE(lock->word)) & LOCK_OWNER) {
        uint32_t owner = seen & LOCK_OWNER;
        if (!replace(lock, &seen, seen | LOCK_WANTED)) continue;
        long result = -ETIMEDOUT;
        if (thread->registers[RAX] == SYS_restart_syscall)
            sleep_microseconds(POLL_US * rank);
        else
            result = wait_on_futex(&lock->word, FUTEX_WAIT_PRIVATE, seen | LOCK_WANTED,
                                   (uint64_t)OWNER_CHECK_US * rank);
        /* Signals may keep every wait from running its time. */
        if ((result == -ETIMEDOUT || result == -EINTR) && owner_has_ended(thread, owner))
            abandon(lock, owner);
    }
    __atomic_sub_fetch(&lock->waiters, 1, __ATOMIC_RELAXED);
    return seen;
}

bool lock_take(struct lock *lock, struct thread *thread) {
    struct thread_life *life = &thread->life;
    life->locks[life->lock_count] = lock;
    STORE_RELEASE(life->lock_count, life->lock_count + 1);
    uint32_t seen = 0;
    for (uint32_t word = life->number; !replace(lock, &seen, word); word |= LOCK_WANTED)
        seen = wait_until_free(lock, thread);
    return seen & LOCK_ABANDONED;
}

void lock_give(struct lock *lock, struct thread *thread) {
    if (__atomic_exchange_n(&lock->word, 0, __ATOMIC_RELEASE) & LOCK_WANTED)
        KERNEL(SYS_futex, &lock->word, FUTEX_WAKE_PRIVATE, 1);
    STORE_RELEASE(thread->life.lock_count, thread->life.lock_count - 1);
}

void locks_abandon(struct thread *thread) {
    struct thread_life *life = &thread->life;
    for (; life->lock_count; life->lock_count--)
        abandon(life->locks[life->lock_count - 1], life->number);
}
