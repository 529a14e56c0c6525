/* A thread's end of the channel, and the translator's own fields in its slot. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* Takes the slot that the ticket names, which tells papitree that the thread has started. */
void slot_take(struct thread *thread, uint64_t ticket);

/* Whether papitree still counts this thread. */
bool is_followed(const struct thread *thread);

/* Says why the counts end here. The thread may be another, and may have exited. */
void slot_mark_native(const struct thread *thread, enum native_reason reason);

/* Both wait while the ring is full. The second sends only what the run has a use for. `fd` is the
 * mapped file, or -1. */
void send_message(struct thread *thread, const struct message *message, const void *tail);
void send_mapping(struct thread *thread, enum message_kind kind, const struct code_region *code,
                  int fd);

#pragma GCC visibility pop
