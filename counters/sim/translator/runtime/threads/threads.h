/* Each thread's memory, and the list of them all. The list needs no lock: a thread's memory stays
 * mapped when it exits, and then reads as zeroes. */
#pragma once

#include "counters/sim/translator/runtime/kernel/kernel.h"
#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* Zeroed, private and in small pages; or NULL. */
void *map_memory(const struct process *process, uint64_t size);

/* Before the first thread is created: gives each thread `size` more bytes, aligned to a page, and
 * returns their offset from struct thread. The first such area follows the journal. */
uint64_t threads_reserve(struct process *process, uint64_t size);

/* NULL if there is no memory. The thread is in PHASE_UNUSED. */
struct thread *thread_create(struct process *process);

/* Takes the number of a thread that no task is running. */
void thread_destroy(struct process *process, uint32_t number);

/* exit(2), with all signals blocked. */
_Noreturn void thread_destroy_and_exit(struct thread *thread, uint64_t status);

/* Start with *number at 0; NULL follows the last. A thread may exit at any time, so read a pointer
 * of its once, and test it. */
struct thread *threads_next(struct process *process, uint32_t *number);
struct thread *thread_by_number(struct process *process, uint32_t number);

/* The room for the handler group of which this is the first thread. */
struct handler_group *thread_own_group(const struct thread *thread);
stack_t thread_signal_stack(const struct thread *thread);

/* Run by the task itself: learns its ids, and sets GS and the signal stack. False if the kernel
 * refuses either. The second is for the child of a fork, which inherits those two. */
bool thread_settle(struct thread *thread);
void thread_learn_ids(struct thread *thread);

/* Run by a task that shares the memory and is no thread. Once it has exited, exec'd or been killed,
 * thread_has_ended is true, and thread_claim_ended is for exactly one caller. */
void thread_watch_for_end(struct thread *thread);
bool thread_has_ended(const struct thread *thread);
bool thread_claim_ended(struct thread *thread);

/* Makes a thread come to exits.c at its next check. */
void thread_alert(struct thread *thread);
void thread_set_limit(struct thread *thread, uint32_t instructions);

/* Only while its journal is empty, and it has no `resume`. */
void thread_set_form(struct thread *thread, enum form form);

bool thread_holds(const struct thread *thread, const void *address);

/* Whether any of the addresses are the image's or a thread's. */
bool threads_overlap(const struct process *process, uint64_t start, uint64_t size);

/* For leaving. The first keeps only struct thread and the stacks. The others unmap the memory
 * that no thread has, and then what the threads have. */
void thread_shrink(struct thread *thread);
void threads_unmap_unused(struct process *process);
void threads_unmap_used(struct process *process);

#pragma GCC visibility pop
