/* Which memory is code, and where its translation is. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* For a thread that has just been created. */
void lookup_start(struct thread *thread);

/* Adds a mapping that exec has made. */
void code_add_at_exec(struct thread *thread, const struct code_region *code);

/* Before a thread resumes: drops the translations that are out of date, and with them `resume`. */
void code_apply_retirements(struct thread *thread);
void code_leave_stale(struct thread *thread);

/* Also enters it in the thread's table. 0 if fetching the instruction would fault. */
uint64_t lookup(struct thread *thread, uint64_t address);

/* The unit at a position has found that its bytes have changed. */
void lookup_forget_unit(struct thread *thread, uint32_t position);

/* Wakes another thread if it waits for an answer that papitree will never give. */
void code_stop_waiting(const struct thread *thread);

/* In the child of a fork. */
void code_forked(struct process *process);

/* Around each of the program's system calls. The second is skipped if the call was not made. */
void code_before_call(struct thread *thread, uint32_t number);
void code_after_call(struct thread *thread, uint32_t number);

#pragma GCC visibility pop
