/* Asks papitree's service thread for something, and waits. A futex needs no descriptor, works
 * in any namespace, and disturbs none of the program's signal state. */
#include <linux/futex.h>
#include <time.h>

#include "counters/sim/translator/runtime/code/within.h"
#include "counters/sim/translator/runtime/slot/slot.h"

/* Long enough for most translations. */
enum { POLLS = 1 << 16 };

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
    STORE_RELEASE(slot->state, REQUEST_ASKED);
    STORE_RELEASE(exchange->awaited, kind == REQUEST_ENTRY ? slot->request.offset + 1 : UINT32_MAX);
    __atomic_fetch_or(&exchange->asked[index / 64], 1ULL << index % 64, __ATOMIC_SEQ_CST);
    uint32_t state = SERVICE_ASLEEP;
    if (__atomic_compare_exchange_n(&exchange->service, &state, SERVICE_AWAKE, false,
                                    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        KERNEL(SYS_futex, &exchange->service, FUTEX_WAKE, 1);
    poll_for_answer(exchange, slot);

    state = REQUEST_ASKED;
    __atomic_compare_exchange_n(&slot->state, &state, REQUEST_AWAITED, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
    for (;;) {
        if (!is_followed(thread)) go_native(thread, NATIVE_LET_GO);
        if (LOAD_ACQUIRE(slot->state) == REQUEST_IDLE) break;
        struct timespec patience = {.tv_nsec = 100 * 1000 * 1000};
        KERNEL(SYS_futex, &slot->state, FUTEX_WAIT, REQUEST_AWAITED, &patience);
    }
    uint32_t failure = slot->request.failure;
    return failure < NATIVE_REASONS ? failure : NATIVE_OWN_FAULT;
}
