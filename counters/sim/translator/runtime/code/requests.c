/* Asks papitree's service thread for something, and waits. A futex needs no descriptor, works
 * in any namespace, and disturbs none of the program's signal state. */
#include <linux/futex.h>

#include "counters/sim/translator/runtime/code/within.h"
#include "counters/sim/translator/runtime/slot/slot.h"

/* Long enough for most translations. */
enum { POLLS = 1 << 16, MOST_POLLERS = 4 };

/* Nothing wakes a waiter when papitree dies. Each further one of a process looks for that less
 * often, or thousands of them would leave the service no CPU time. */
enum { PATIENCE_US = 100 * 1000 };

/* Waking a halted CPU takes longer than translating. */
static void poll_for_answer(const struct exchange *exchange, const struct slot *slot) {
    for (int poll = 0; poll < POLLS; poll++) {
        if (LOAD_ACQUIRE(slot->state) == REQUEST_IDLE || !LOAD_ACQUIRE(exchange->may_poll)) return;
        spin_pause();
    }
}

struct translation_request *request_of(const struct thread *thread) {
    return &thread->slot.shared->request;
}

enum native_reason request_send(struct thread *thread, enum request_kind kind) {
    struct exchange *exchange = thread->process->exchange;
    struct slot *slot = thread->slot.shared;
    uint64_t index = thread->slot.sender.ticket % MAX_SLOTS;
    slot->request.kind = kind;
    slot->request.form = thread->form;
    STORE_RELEASE(slot->state, REQUEST_ASKED);
    STORE_RELEASE(exchange->awaited, kind == REQUEST_ENTRY ? slot->request.offset + 1 : UINT32_MAX);
    __atomic_fetch_or(&exchange->asked[index / 64], 1ULL << index % 64, __ATOMIC_SEQ_CST);
    uint32_t state = SERVICE_ASLEEP;
    if (__atomic_compare_exchange_n(&exchange->service, &state, SERVICE_AWAKE, false,
                                    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        KERNEL(SYS_futex, &exchange->service, FUTEX_WAKE, 1);
    uint32_t *waiters = &thread->process->code.request_waiters;
    uint32_t rank = __atomic_add_fetch(waiters, 1, __ATOMIC_RELAXED);
    if (rank <= MOST_POLLERS) poll_for_answer(exchange, slot);

    state = REQUEST_ASKED;
    __atomic_compare_exchange_n(&slot->state, &state, REQUEST_AWAITED, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
    while (is_followed(thread) && LOAD_ACQUIRE(slot->state) != REQUEST_IDLE)
        wait_on_futex(&slot->state, FUTEX_WAIT, REQUEST_AWAITED, (uint64_t)PATIENCE_US * rank);
    __atomic_sub_fetch(waiters, 1, __ATOMIC_RELAXED);
    if (!is_followed(thread)) go_native(thread, NATIVE_LET_GO);
    uint32_t failure = slot->request.failure;
    return failure < NATIVE_REASONS ? failure : NATIVE_OWN_FAULT;
}

void code_stop_waiting(const struct thread *thread) {
    struct slot *slot = LOAD_ACQUIRE(thread->slot.shared);
    if (slot && LOAD_ACQUIRE(slot->state) == REQUEST_AWAITED)
        KERNEL(SYS_futex, &slot->state, FUTEX_WAKE, 1);
}

void code_forked(struct process *process) {
    process->code.request_waiters = 0;
}
