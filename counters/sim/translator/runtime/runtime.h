/* The runtime is the part of the translator that lives in each simulated process. It has no libc,
 * and leaves the vector registers to the program. This lists what each of its files offers.
 *
 * Translated code calls it through entry.S, which saves the program's registers in struct thread
 * and switches to a stack of ours. When exits.c returns, they are loaded again. */
#pragma once

#include <sys/types.h>

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

/* ---- entry.S and dispatch.S ---- */

extern const struct runtime_entries runtime_entries;
extern const char enter_ready[], enter_fault[], signal_trampoline[], signal_restorer[], halt[];
extern const char syscall_window[], syscall_done[], syscall_kicked[], syscall_aborted[];

/* Makes the system call that the thread's registers describe, with the program's stack pointer.
 * False if a signal came first, or asks for a restart. */
bool program_syscall(struct thread *thread);

/* The same for clone and its like. The child goes on in spawn_child_starts, as `child`. */
long program_clone(struct thread *thread, struct thread *child);

/* Loads the thread's registers and `iret`. Just before that, sets the signal mask, if given, and
 * then subtracts 1 from `finishing`. */
_Noreturn void jump_natively(struct thread *thread, const uint64_t *mask, uint32_t *finishing);
_Noreturn void return_from_signal(const void *context);
_Noreturn void unmap_and_exit(uint64_t start, uint64_t size, uint64_t status);

/* ---- kernel.c: system calls of our own ---- */

long kernel_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                 uint64_t f);
#define KERNEL(...) KERNEL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                               \
    kernel_call(number, (uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d), (uint64_t)(e), \
                (uint64_t)(f))

static inline bool is_error(uint64_t result) {
    return result > (uint64_t)-4096;
}

static inline uint64_t round_up(uint64_t value, uint64_t step) {
    return (value + step - 1) & ~(step - 1);
}

void *memset(void *to, int value, size_t size);
void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memmove(void *to, const void *from, size_t size);

/* Zeroed, private and in small pages; or NULL. */
void *map_memory(const struct process *process, uint64_t size);

/* Whether the program's memory can be read or written. The second test overwrites some of it. */
bool is_readable(uint64_t address, uint64_t size);
bool is_writable(uint64_t address, uint64_t size);

void lock_take(struct lock *lock, const struct thread *thread);
void lock_give(struct lock *lock);

/* ---- start.c ---- */

/* On the program's stack. NULL if the runtime can't start, and the program then runs natively. */
struct thread *runtime_map(const struct boot *boot, uint64_t reservation);
void runtime_start(struct thread *thread, const struct boot *boot);

/* ---- threads.c ---- */

struct thread *thread_create(struct process *process);
void thread_destroy(struct thread *thread);
void *thread_model_memory(struct thread *thread);
stack_t thread_signal_stack(const struct thread *thread);

/* Run by the thread itself: sets GS and the signal stack; takes the slot that the ticket names. */
void thread_settle(struct thread *thread);
void thread_take_slot(struct thread *thread, uint64_t ticket);

/* Makes a thread come to exits.c at its next check. */
void thread_alert(struct thread *thread);
void thread_set_limit(struct thread *thread, uint32_t instructions);

/* Whether any of the addresses are the simulator's. */
bool overlaps_simulator(struct thread *thread, uint64_t start, uint64_t size);
bool thread_holds(const struct thread *thread, const void *address);

/* Gives back all but struct thread and the stacks. */
void thread_shrink(struct thread *thread);

/* Unlists and destroys a child of the thread's that is not running. */
void thread_discard(struct thread *thread, struct thread *child);

/* exit(2). Returns only if a signal has to be delivered first. */
void thread_exit(struct thread *thread);

/* ---- exits.c ---- */

void handle_exit(struct thread *thread);

/* After a fault at `host`. `registers` are the CPU's, and the flags follow them. */
void handle_fault(struct thread *thread, uint64_t host, const uint64_t *registers);

/* Makes `rip` valid, and forgets `resume`. */
void locate_program(struct thread *thread);
uint64_t program_address_of(const struct process *process, uint32_t host);

/* ---- journal.c ---- */

/* Plays the journal through the model, and publishes the counts. */
void journal_flush(struct thread *thread);
void journal_publish(struct thread *thread);

/* The model may use the vector registers only between these. */
void model_enter(struct thread *thread);
void model_leave(struct thread *thread);
void tell_model(struct thread *thread, enum model_memory_event event, uint64_t start,
                uint64_t size);

/* ---- bulk.c ---- */

/* Each takes the instruction's exit word, and a host inside its translation. The first returns how
 * many rounds the instruction has run. */
uint64_t record_string(struct thread *thread, uint32_t exit, uint32_t host);
void record_gather(struct thread *thread, uint32_t exit, uint32_t host);

/* ---- requests.c ---- */

/* Whether papitree still counts this thread. */
bool is_followed(const struct thread *thread);

/* Has papitree serve the request in the thread's slot, and returns its `failure`. If papitree has
 * gone, the thread goes native instead. */
enum native_reason request_send(struct thread *thread, enum request_kind kind);

/* ---- regions.c: which memory is code ---- */

/* These two need the process's lock. */
struct region *regions_find(struct process *process, uint64_t address);
void regions_make_changeable(struct process *process, struct region *region);

/* Adds the part of the code that lies around `address` and is not known yet. */
void regions_add(struct thread *thread, const struct code_region *code, uint64_t address);
void regions_forget(struct thread *thread, uint64_t start, uint64_t size);
void regions_apply_retirements(struct thread *thread);

/* ---- lookup.c: from the program's addresses to their translations ---- */

void lookup_start(struct thread *thread);

/* Also enters it in the thread's table. 0 if the address is not executable. */
uint64_t lookup(struct thread *thread, uint64_t address);
void lookup_forget_range(struct thread *thread, uint64_t start, uint64_t end);
void lookup_forget_unit(struct thread *thread, uint32_t host);

/* ---- syscalls/ ---- */

void handle_syscall(struct thread *thread);

/* Gives the thread the state that it has after its system call, but for rax. */
void step_past_call(struct thread *thread);

void before_memory_call(struct thread *thread);
void after_memory_call(struct thread *thread, uint64_t number);
void after_open(struct thread *thread, uint64_t fd);

/* Whether the call was made. If not, a signal has to be delivered first. */
bool spawn(struct thread *thread);
void spawn_child_starts(struct thread *child, uint64_t ticket);

/* ---- signals/ ---- */

static inline uint64_t signal_bit(int number) {
    return 1ULL << (number - 1);
}

void signal_arrives(int number, siginfo_t *info, void *context, struct thread *thread);
long emulate_sigaction(struct thread *thread);
long emulate_sigaltstack(struct thread *thread);
long set_program_stack(struct thread *thread, stack_t stack);
bool is_on_program_stack(const struct thread *thread, uint64_t sp);
void note_temporary_mask(struct thread *thread, uint64_t number);
void restore_program_handlers(struct thread *thread);

/* Blocks these signals too, and gives the program's mask. False if a signal is then pending. */
bool block_signals(struct thread *thread, uint64_t signals, uint64_t *mask);

/* Runs the pending signal's handler, in translation or natively. */
_Noreturn void deliver_signal(struct thread *thread);
_Noreturn void deliver_signal_natively(struct thread *thread);

/* Returns only if a signal has to be delivered first. */
void emulate_sigreturn(struct thread *thread);

/* ---- native.c ---- */

/* The thread and the rest of its group go on natively from where they stand. */
_Noreturn void go_native(struct thread *thread, enum native_reason reason);

/* The same, without touching the journal, the model or the cache: they may be broken, or gone. */
_Noreturn void go_native_at_once(struct thread *thread, enum native_reason reason);

/* Really jumps to an address, with the program's registers, for the fault that it will cause. */
_Noreturn void jump_to_fault(struct thread *thread, uint64_t address);

/* ---- profile/: --stacks and --data ---- */

void profile_start(struct thread *thread);

/* After a batch in which the sampled count grew by `growth`: replays its log, and sends its sample.
 */
void profile_batch(struct thread *thread, uint64_t growth);
void profile_push_frame(struct thread *thread, uint64_t sp, uint64_t return_address);
size_t profile_callers(const struct thread *thread, uint64_t *callers, size_t most);

void send_message(struct thread *thread, const struct message *message, const void *tail);
void send_mapping(struct thread *thread, enum message_kind kind, const struct code_region *code,
                  int fd);

struct heap *heap_create(const struct process *process);
void heap_add_block(struct thread *thread, uint64_t address, uint64_t size);
void heap_set_place(struct thread *thread, uint64_t address, uint64_t size, enum data_place place);
enum data_place heap_find(struct thread *thread, uint64_t address, struct allocation_site *site);
void heap_send_totals(struct thread *thread);

#pragma GCC visibility pop
