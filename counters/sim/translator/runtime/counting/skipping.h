/* Decides which of a thread's batches the model plays. It skips those in a gap of --fast
 * (model/windows/windows.h), and all while papitree is not counting. Meanwhile the thread runs the
 * light form. */
#pragma once

#include "counters/sim/channel/task/call_effects.h"
#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* For the process, and then for each task that starts to count. */
void skipping_reserve(struct process *process);
void skipping_start(struct thread *thread);

/* In place of model_play. An input that is skipped loses its records and its path. */
void play_or_skip(struct thread *thread, struct model_input *input, struct model_sampler *sampler);

/* Whether so many more accesses would all be skipped. */
bool skipping_has_room(const struct thread *thread, uint64_t accesses);

/* The journal must be empty. */
void skipping_change_form(struct thread *thread, enum form form);

void skipping_after_call(struct thread *thread, const struct finished_call *call);

#pragma GCC visibility pop
