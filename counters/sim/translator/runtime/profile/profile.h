/* Call stacks and allocations, for --stacks and --data. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* Before any other layer reserves memory of the threads'. */
void profile_reserve(struct process *process);

/* The first is run by every task that starts to count. The second comes before that, in the parent
 * of a task that shares its memory. */
void profile_start(struct thread *thread);
void profile_inherit(struct thread *child, const struct thread *parent);

/* How many instructions the thread may run before it plays its journal. */
uint32_t profile_batch_limit(const struct thread *thread);

/* After a batch in which the sampled count grew by so much: replays its log, and sends its sample.
 */
void profile_batch(struct thread *thread, uint64_t growth);

/* For a signal handler that is entered with its return address at `sp`, once the log is replayed.
 */
void profile_push_frame(struct thread *thread, uint64_t sp, uint64_t return_address);

/* Without --data, these do nothing. The second gives back all of its memory. */
void heap_create(struct process *process);
void heap_destroy(struct process *process);
bool heap_overlaps(const struct process *process, uint64_t start, uint64_t size);

/* Memory that the thread's present call stack has allocated; that is a stack, or of no known kind;
 * and that mremap has moved or resized. */
void heap_add_block(struct thread *thread, uint64_t address, uint64_t size);
void heap_set_place(struct thread *thread, uint64_t address, uint64_t size, enum data_place place);
void heap_move_block(struct thread *thread, uint64_t old_address, uint64_t old_size,
                     uint64_t address, uint64_t size);

/* Fills in what a sample's address belongs to. */
void heap_describe(struct thread *thread, struct message *sample);
void heap_send_totals(struct thread *thread);

#pragma GCC visibility pop
