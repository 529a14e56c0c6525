/* What the files of this layer offer each other. */
#pragma once

#include "counters/sim/translator/runtime/code/code.h"
#include "counters/sim/translator/runtime/go_native.h"
#include "counters/sim/translator/runtime/kernel/kernel.h"

#pragma GCC visibility push(hidden)

/* The kernel maps above this only when asked to, and records have no room for such an address. */
#define USER_ADDRESS_END (1ULL << 47)

/* Of the system call that the program is making. */
static inline uint64_t call_argument(const struct thread *thread, unsigned number) {
    return thread->registers[(const uint8_t[]){RDI, RSI, RDX, R10, R8, R9}[number]];
}

static inline uint64_t call_result(const struct thread *thread) {
    return thread->registers[RAX];
}

/* Before the call is made again, this register has to get its number back. */
static inline void set_call_result(struct thread *thread, uint64_t result) {
    thread->registers[RAX] = result;
}

/* ---- requests.c ---- */

struct translation_request *request_of(const struct thread *thread);

/* Has papitree serve the thread's request, and returns its `failure`. If papitree has gone, the
 * thread goes native instead. */
enum native_reason request_send(struct thread *thread, enum request_kind kind);

/* ---- tables.c: the caller holds the lock ---- */

void tables_add_jump(struct thread *thread, uint64_t address, uint64_t translation);

/* No thread can reach the translations of these addresses once this returns, and one that is in
 * them leaves at its next check. */
void tables_invalidate(struct thread *thread, uint64_t start, uint64_t end);
void tables_drop_stale(struct thread *thread);

/* The process's latest unit for the changeable code at an address, or NULL. */
const struct unit *tables_find_unit(struct process *process, uint64_t address, enum form form);
void tables_add_unit(struct process *process, const struct unit *unit);
void tables_drop_unit(struct thread *thread, const struct unit *unit);

/* ---- executables.c ---- */

void code_lock(struct thread *thread);
void code_unlock(struct thread *thread);

/* These two need the lock. */
struct executable *executables_find(struct process *process, uint64_t address);
void executables_make_changeable(struct thread *thread, struct executable *executable);

/* Adds the part of the code that lies around `address`. False if the address was known. */
bool executables_add(struct thread *thread, const struct code_region *code, uint64_t address);
void executables_forget(struct thread *thread, uint64_t start, uint64_t size);

/* ---- writers.c ---- */

/* The process can now write to the file. */
void note_writer(struct thread *thread, const struct stat *status);

void writers_before_call(struct thread *thread, uint32_t number);
void writers_after_success(struct thread *thread, uint32_t number);
void writers_forget_memory(struct thread *thread, uint64_t start, uint64_t size);

#pragma GCC visibility pop
