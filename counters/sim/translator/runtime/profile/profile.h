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

/* After a batch in which the sampled count grew by `growth` to `total`: replays its log, and sends
 * its sample. */
void profile_batch(struct thread *thread, uint64_t growth, uint64_t total);
void profile_push_frame(struct thread *thread, uint64_t sp, uint64_t return_address);
size_t profile_callers(const struct thread *thread, uint64_t *callers, size_t most);

void heap_create(struct process *process);
void heap_destroy(struct process *process);
void heap_add_block(struct thread *thread, uint64_t address, uint64_t size);
void heap_set_place(struct thread *thread, uint64_t address, uint64_t size, enum data_place place);
enum data_place heap_find(struct thread *thread, uint64_t address, struct allocation_site *site);
void heap_send_totals(struct thread *thread);

#pragma GCC visibility pop
