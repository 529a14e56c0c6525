/* Gives the process and each thread its cache model, and tells the model what the kernel does to
 * the program's memory. */
#pragma once

#include "counters/sim/model/model.h"
#include "counters/sim/valgrind/tool/machine.h"

/* `always_huge` is as in struct finished_call. */
void models_init(const struct model_config *config, bool always_huge, Addr first_stack_pointer);

/* A thread's model is made at its first use. */
struct model_thread *models_of(ThreadId tid);
void models_end_thread(ThreadId tid);

enum model_kind models_kind(void);

void models_after_call(ThreadId tid, const struct call *call);
