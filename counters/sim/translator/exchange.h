/* papitree's side of the exchange, which is the translator's channel: each slot also has the task's
 * request for the service thread. */
#pragma once

#include <sys/types.h>

#include "counters/sim/channel/receiver.h"
#include "counters/sim/translator/protocol.h"

enum { SLOTLESS_TASKS = 128 };

struct exchange_file {
    struct receiver receiver;
    struct exchange *shared;
    /* The service thread reads these three. No slot from `used_count` on has ever been lent. */
    uint32_t used_count;
    pid_t *tids; /* by slot; 0 once it has been taken back */
    /* The latest tasks to be without a slot: new ones, and those that exec, end or are let go. */
    pid_t slotless[SLOTLESS_TASKS];
    uint32_t slotless_count;
    /* The slots of tasks that died while they waited for an answer, which may yet be written. */
    struct slot_lease *unanswered;
    size_t unanswered_count;
};

/* `exchange` starts as zeroes. */
bool exchange_create(struct exchange_file *exchange, const struct run_settings *settings,
                     struct error *error);
void exchange_destroy(struct exchange_file *exchange);

/* As receiver_lend. After receiver_stop_listening, the task goes native at its next check. */
bool exchange_lend_slot(struct exchange_file *exchange, pid_t tid, struct slot_lease *lease,
                        struct error *error);
void exchange_take_slot_back(struct exchange_file *exchange, const struct slot_lease *lease);
void exchange_note_slotless(struct exchange_file *exchange, pid_t tid);

static inline struct slot *exchange_slot(const struct slot_lease *lease) {
    return (struct slot *)lease->slot;
}
