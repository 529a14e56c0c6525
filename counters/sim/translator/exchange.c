#include "counters/sim/translator/exchange.h"

#include <stdlib.h>

#include "base/memory.h"

_Static_assert(SHARED_FILE_ALIGNMENT == IMAGE_ALIGNMENT, "the image is made of whole shared files");

bool exchange_create(struct exchange_file *exchange, const struct run_settings *settings,
                     struct error *error) {
    struct receiver *receiver = &exchange->receiver;
    if (!receiver_create(receiver, "papitree-exchange", exchange_shape(settings), error))
        return false;
    receiver->names_data = settings->data;
    receiver->breakdown = settings->model.breakdown;
    exchange->shared = receiver->file.memory;
    exchange->tids = xcalloc(receiver->channel.slot_count, sizeof *exchange->tids);
    return true;
}

void exchange_destroy(struct exchange_file *exchange) {
    receiver_destroy(&exchange->receiver);
    free(exchange->tids);
    free(exchange->unanswered);
}

static bool has_request(const struct slot_lease *lease) {
    return LOAD_ACQUIRE(exchange_slot(lease)->state) != REQUEST_IDLE;
}

static void take_back_answered(struct exchange_file *exchange) {
    size_t kept = 0;
    for (size_t i = 0; i < exchange->unanswered_count; i++)
        if (has_request(&exchange->unanswered[i]))
            exchange->unanswered[kept++] = exchange->unanswered[i];
        else
            receiver_take_back(&exchange->receiver, &exchange->unanswered[i]);
    exchange->unanswered_count = kept;
}

bool exchange_lend_slot(struct exchange_file *exchange, pid_t tid, struct slot_lease *lease,
                        struct error *error) {
    take_back_answered(exchange);
    if (!receiver_lend(&exchange->receiver, lease, error)) return false;
    STORE_RELEASE(exchange->tids[lease->ticket % MAX_SLOTS], tid);
    STORE_RELEASE(exchange->used_count, exchange->receiver.used_count);
    return true;
}

void exchange_note_slotless(struct exchange_file *exchange, pid_t tid) {
    STORE_RELEASE(exchange->slotless[exchange->slotless_count++ % SLOTLESS_TASKS], tid);
}

void exchange_take_slot_back(struct exchange_file *exchange, const struct slot_lease *lease) {
    uint32_t index = lease->ticket % MAX_SLOTS;
    exchange_note_slotless(exchange, exchange->tids[index]);
    STORE_RELEASE(exchange->tids[index], 0);
    /* A task that was let go lives on, and may still write a request. Its slot is not lent again.
     */
    if (LOAD_ACQUIRE(lease->slot->ticket) != lease->ticket) return;
    if (!has_request(lease)) {
        receiver_take_back(&exchange->receiver, lease);
        return;
    }
    /* It may have died before it could set its bit. The service looks at the next request. */
    receiver_stop_listening(lease);
    __atomic_fetch_or(&exchange->shared->asked[index / 64], 1ULL << index % 64, __ATOMIC_SEQ_CST);
    *APPEND(exchange->unanswered, exchange->unanswered_count) = *lease;
}
