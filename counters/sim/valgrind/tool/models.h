/* Gives the process and each thread its cache model, and tells that what the kernel does to the
 * program's memory. */
#pragma once

#include "counters/sim/model/model.h"
#include "counters/sim/valgrind/tool/machine.h"

void models_init(const struct model_config *config, Addr first_stack_pointer);

/* A thread's model is made at its first use. */
struct model_thread *models_of(ThreadId tid);
void models_end_thread(ThreadId tid);

void models_note_mapping(Addr start, SizeT size);
void models_after_call(ThreadId tid, const struct call *call);
