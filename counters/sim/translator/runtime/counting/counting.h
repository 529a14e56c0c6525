/* Plays the journal through the model. No other layer calls the model, which may use the vector
 * registers. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* Maps the process's model, and reserves each thread's. False if there is no memory. */
bool counting_map(struct process *process);
void counting_unmap(struct process *process);
bool counting_overlaps(const struct process *process, uint64_t start, uint64_t size);

/* Run by the first thread of a new program, and by the child of a fork. */
void counting_start_process(struct thread *thread);
void counting_forked(struct thread *thread);

/* Run by every new task. It gets a model, unless it has inherited or borrowed one. */
void counting_start_thread(struct thread *thread, uint64_t ticket);

/* Adds what the kernel did for an exec to the breakdown. */
void counting_count_exec(struct thread *thread);

/* `thread` is the caller. `ended` is the same, or a thread whose task is gone. */
void counting_end_thread(struct thread *thread, struct thread *ended);

/* After a fault in the runtime: gives the vector registers back to the program. */
void counting_abandon(struct thread *thread);

/* Before the program goes on: chooses the thread's form, which may drop `resume`, and its limit. */
void counting_before_resume(struct thread *thread);

/* Each plays the journal through the model, and publishes the counts. */
void journal_flush(struct thread *thread);
void journal_flush_before_call(struct thread *thread);

/* Tells the model what a system call that has just returned did to the program's memory. */
void counting_after_call(struct thread *thread, uint32_t number);

/* The same for what exec has mapped. */
void tell_model(struct thread *thread, enum model_memory_event event, uint64_t start,
                uint64_t size);
void tell_model_change(struct thread *thread, const struct memory_change *change);

/* Each takes the instruction's exit word, and a position in the code cache inside its translation.
 * The first is for a rep instruction that is done, and the second for one that has faulted. The
 * third is for a gather, a scatter or an AMX tile. */
void record_string(struct thread *thread, uint32_t exit, uint32_t position);
void record_unfinished_string(struct thread *thread, uint32_t exit, uint32_t position);
void record_gather(struct thread *thread, uint32_t exit, uint32_t position);

/* For journal.c. The first applies the log of masks to the journal's first records. The second is
 * for the light form, and says how many accesses had no active element. */
void masks_apply(struct thread *thread, size_t record_count);
uint64_t masks_count_empty(const struct thread *thread);

#pragma GCC visibility pop
