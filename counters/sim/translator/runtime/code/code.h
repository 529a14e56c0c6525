/* Which memory is code, and where its translation is. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* ---- For the other layers ---- */

/* For a thread that has just been created. */
void lookup_start(struct thread *thread);

/* Adds a mapping that exec has made. */
void code_add_at_exec(struct thread *thread, const struct code_region *code);

/* Before a thread resumes: drops the translations that are out of date, and with them `resume`. */
void code_apply_retirements(struct thread *thread);
void code_leave_stale(struct thread *thread);

/* Also enters it in the thread's table. 0 if the address is not executable. */
uint64_t lookup(struct thread *thread, uint64_t address);
void lookup_forget_unit(struct thread *thread, uint32_t host);

/* When every thread has left: gives back this layer's memory. */
void code_release(struct process *process);

/* Around each of the program's system calls. The second is skipped if the call was not made. */
void code_before_call(struct thread *thread, uint32_t number);
void code_after_call(struct thread *thread, uint32_t number);

/* ---- Within this layer ---- */

void code_lock(struct thread *thread);
void code_unlock(struct thread *thread);

/* Has papitree serve the request in the thread's slot, and returns its `failure`. If papitree has
 * gone, the thread goes native instead. */
enum native_reason request_send(struct thread *thread, enum request_kind kind);

/* These two need the lock. */
struct region *regions_find(struct process *process, uint64_t address);
void regions_make_changeable(struct process *process, struct region *region);

/* Adds the part of the code that lies around `address` and is not known yet. */
void regions_add(struct thread *thread, const struct code_region *code, uint64_t address);
void regions_forget(struct thread *thread, uint64_t start, uint64_t size);

void lookup_forget_range(struct thread *thread, uint64_t start, uint64_t end);

#pragma GCC visibility pop
