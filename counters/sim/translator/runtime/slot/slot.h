/* A thread's side of its slot in the exchange: its counts, and its messages. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* Takes the slot that the ticket names, which tells papitree that the thread has started. */
void slot_take(struct thread *thread, uint64_t ticket);

/* Whether papitree still counts this thread. */
bool is_followed(const struct thread *thread);

void slot_publish(struct thread *thread, const uint64_t *counts);

/* Says why the counts end here. The thread may be another, and may have exited. */
void slot_mark_native(const struct thread *thread, enum native_reason reason);

void send_message(struct thread *thread, const struct message *message, const void *tail);
void send_mapping(struct thread *thread, enum message_kind kind, const struct code_region *code,
                  int fd);

#pragma GCC visibility pop
