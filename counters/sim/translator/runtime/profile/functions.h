/* Counts every event by function. The call log has an entry wherever control leaves a unit, so all
 * that happened between two entries belongs to the unit that wrote the second. The model says how
 * far each count had got at each entry. Without run_settings.functions, none of this does anything.
 */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

void functions_reserve(struct process *process);

/* For a task that starts to count. The child of a fork keeps its parent's callers. */
void functions_start(struct thread *thread);

/* Around model_play. The second uses vector registers, so they must be saved as for the model. */
void functions_before_play(struct thread *thread, struct model_input *input);
void functions_after_play(struct thread *thread);

/* For a signal handler that is entered with its return address at `sp`. */
void functions_enter_handler(struct thread *thread, uint64_t sp);

#pragma GCC visibility pop
