/* Builds a handler's frame on the program's stack as the kernel's x64_setup_rt_frame does, and
 * takes it down again. Either way the thread then makes a real rt_sigreturn from a frame of our
 * own, which sets the signal mask and the vector registers in one step. */
#include <cpuid.h>

#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/entry.h"
#include "counters/sim/translator/runtime/go_native.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/signals/signal_context.h"
#include "counters/sim/translator/runtime/threads/threads.h"

enum {
    RED_ZONE = 128,
    XSAVE_HEADER_SIZE = 64,
    XSAVE_LEGACY_COMPONENTS = 3,
    XSAVE_TILE_DATA = 18,
    XSAVE_LEAF = 0xd, /* of cpuid */
    MOST_XSAVE_SIZE = 24 << 10,
    XSAVE_END_MAGIC = 0x46505845,
    RESTORED_FLAGS = 0x50dd5, /* the kernel's FIX_EFLAGS */
    PLAIN_FLAGS = 0x202,
};

static const uint8_t context_index[GPR_COUNT] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

static void fill_registers(const struct thread *thread, struct signal_context *context) {
    for (unsigned gpr = 0; gpr < GPR_COUNT; gpr++)
        context->registers[context_index[gpr]] = thread->registers[gpr];
    context->registers[REG_RIP] = thread->rip;
    context->registers[REG_EFL] = thread->flags;
}

static void save_vectors(uint8_t *area, const struct frame_format *format) {
    if (format_is_xsave(format)) {
        memset(area + FXSAVE_SIZE, 0, XSAVE_HEADER_SIZE);
        __asm__ volatile("xsave64 (%0)"
                         :
                         : "r"(area), "a"((uint32_t)format->features),
                           "d"((uint32_t)(format->features >> 32))
                         : "memory");
        area[FXSAVE_SIZE] |= XSAVE_LEGACY_COMPONENTS;
        *(uint32_t *)(area + format->state_size) = XSAVE_END_MAGIC;
    } else {
        __asm__ volatile("fxsave64 (%0)" : : "r"(area) : "memory");
    }
    *(struct frame_format *)(area + FORMAT_OFFSET) = *format;
}

/* NULL if the frame does not fit, or can't be written. */
static struct signal_frame *place_frame(const struct thread *thread, uint64_t *vector_state) {
    const struct held_signal *held = &thread->signals.held;
    const stack_t *stack = &thread->signals.stack;
    uint64_t top = thread->registers[RSP] - RED_ZONE;
    bool confined = is_on_program_stack(thread, thread->registers[RSP]);
    if ((held->action.flags & SA_ONSTACK) && stack->ss_size && !is_on_program_stack(thread, top)) {
        top = (uintptr_t)stack->ss_sp + stack->ss_size;
        confined = true;
    }
    bool extended = format_is_xsave(&held->format);
    uint64_t state_size = extended ? held->format.extended_size : FXSAVE_SIZE;
    *vector_state = (top - state_size) & -64;
    uint64_t frame = ((*vector_state - sizeof(struct signal_frame)) & -16) - 8;
    if (confined && frame - 1 - (uintptr_t)stack->ss_sp >= stack->ss_size) return NULL;
    if (!(held->action.flags & ACTION_HAS_RESTORER)) return NULL;
    return is_writable(frame, *vector_state + state_size - frame) ? (struct signal_frame *)frame
                                                                  : NULL;
}

static void fill_frame(const struct thread *thread, struct signal_frame *frame,
                       uint64_t vector_state) {
    const struct held_signal *held = &thread->signals.held;
    *frame = (struct signal_frame){
        .restorer = held->action.restorer,
        .context = {.flags = held->context_flags,
                    .stack = thread->signals.stack,
                    .registers = {[REG_CSGSFS] = held->segments,
                                  [REG_ERR] = held->error,
                                  [REG_TRAPNO] = held->trap,
                                  [REG_OLDMASK] = held->mask,
                                  [REG_CR2] = held->fault_address},
                    .vector_state = vector_state,
                    .mask = held->mask},
        .info = held->info,
    };
    fill_registers(thread, &frame->context);
    frame->context.registers[REG_EFL] |= held->fault_flags;
    save_vectors((uint8_t *)vector_state, &held->format);
}

void jump_to_fault(struct thread *thread, uint64_t address) {
    const uint64_t iret[] = {address, USER_CS, thread->flags, thread->registers[RSP], USER_SS};
    memcpy(thread->scratch, iret, sizeof iret);
    thread->signals.probing = true;
    jump_by_iret();
}

/* The kernel answers a frame that it can't write with SIGSEGV, and kills if it was for SIGSEGV. */
static _Noreturn void fail_delivery(struct thread *thread) {
    const struct held_signal *held = &thread->signals.held;
    if (held->info.si_signo == SIGSEGV)
        KERNEL(SYS_rt_sigaction, SIGSEGV, &(struct action){0}, 0, SIGNAL_SET_SIZE);
    thread->signals.mask = held->mask;
    STORE_RELEASE(thread->pending, 0);
    unblock_signals(thread);
    jump_to_fault(thread, (uintptr_t)halt);
}

/* Puts the thread at the start of the handler, with its mask. False if there is no room for that.
 */
static bool enter_handler(struct thread *thread) {
    const struct held_signal *held = &thread->signals.held;
    uint64_t vector_state;
    struct signal_frame *frame = place_frame(thread, &vector_state);
    if (!frame) return false;
    fill_frame(thread, frame, vector_state);
    if (thread->signals.stack.ss_flags & STACK_AUTODISARM)
        thread->signals.stack = (stack_t){.ss_flags = SS_DISABLE};

    uint64_t *r = thread->registers;
    r[RDI] = (uint64_t)held->info.si_signo;
    r[RSI] = (uintptr_t)&frame->info;
    r[RDX] = (uintptr_t)&frame->context;
    r[RAX] = 0;
    r[RSP] = (uintptr_t)frame;
    thread->flags &= ~(uint64_t)(FLAG_DIRECTION | FLAG_RESUME | FLAG_TRAP);
    thread->rip = held->action.handler;
    thread->signals.mask = held->base_mask | held->action.mask |
                           (held->action.flags & SA_NODEFER ? 0 : signal_bit(held->info.si_signo));
    return true;
}

/* Without a vector state, the kernel resets those registers, as it does for a handler. The kernel
 * checks that a whole frame lies around the context. */
static struct signal_frame frame_for(uint64_t mask, stack_t stack, uint64_t vector_state) {
    return (struct signal_frame){
        .context = {.stack = stack,
                    .registers = {[REG_CSGSFS] = USER_CS | (uint64_t)USER_SS << 48},
                    .vector_state = vector_state,
                    .mask = mask}};
}

static _Noreturn void continue_translated(struct thread *thread, uint64_t vector_state) {
    struct signal_frame frame =
        frame_for(thread->signals.mask, thread_signal_stack(thread), vector_state);
    frame.context.registers[REG_RIP] = (uintptr_t)enter_ready;
    frame.context.registers[REG_RSP] = thread->stack;
    frame.context.registers[REG_EFL] = PLAIN_FLAGS;
    thread->resume = 0;
    return_from_signal(&frame.context);
}

void deliver_signal(struct thread *thread) {
    block_signals(thread, UINT64_MAX);
    locate_program(thread);
    bool profiles = thread->process->settings.sampled_count >= 0;
    if (profiles) journal_flush(thread);
    uint64_t interrupted = thread->rip;
    if (!enter_handler(thread)) fail_delivery(thread);
    if (profiles) profile_push_frame(thread, thread->registers[RSP], interrupted + 1);
    STORE_RELEASE(thread->pending, 0);
    continue_translated(thread, 0);
}

/* ---- Going on natively ---- */

static uint64_t read_xcr(uint32_t number) {
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(number));
    return low | (uint64_t)high << 32;
}

void learn_xsave_sizes(struct process *process) {
    unsigned eax, size, tile_offset, ecx, edx;
    if (!process->settings.has_xsave || LOAD_ACQUIRE(process->signals.xsave_size)) return;
    __cpuid_count(XSAVE_LEAF, 0, eax, size, ecx, edx);
    __cpuid_count(XSAVE_LEAF, XSAVE_TILE_DATA, eax, tile_offset, ecx, edx);
    process->signals.xsave_size_without_tiles = tile_offset;
    STORE_RELEASE(process->signals.xsave_size, size);
}

/* What the kernel would write for this thread. It has room for AMX's tiles only once the thread
 * has used them, and XCR1 says whether they are in use. */
static struct frame_format current_format(struct process *process) {
    if (!process->settings.has_xsave) return (struct frame_format){0};
    learn_xsave_sizes(process);
    uint64_t features = read_xcr(0), tiles = 1ULL << XSAVE_TILE_DATA;
    uint32_t size = process->signals.xsave_size;
    if ((features & tiles) && !(read_xcr(1) & tiles)) {
        features &= ~tiles;
        size = process->signals.xsave_size_without_tiles;
    }
    return (struct frame_format){.magic = XSAVE_START_MAGIC,
                                 .extended_size = size + sizeof(uint32_t),
                                 .features = features,
                                 .state_size = size};
}

/* False if the program has no handler to run. If there is no room for its frame, the kernel gets
 * the signal back, finds that too, and answers as it would have. */
static bool enter_handler_natively(struct thread *thread) {
    const struct held_signal *held = &thread->signals.held;
    if (held->action.handler && enter_handler(thread)) return true;
    thread->signals.mask = held->mask;
    signal_put_back(thread, &held->info);
    return false;
}

void resume_natively(struct thread *thread, uint32_t *finishing) {
    _Alignas(64) uint8_t vectors[MOST_XSAVE_SIZE];
    uint64_t vector_state = 0;
    if (!thread->pending || !enter_handler_natively(thread)) {
        struct frame_format format = current_format(thread->process);
        save_vectors(vectors, &format);
        vector_state = (uintptr_t)vectors;
    }
    struct signal_frame frame =
        frame_for(thread->signals.mask, thread->signals.stack, vector_state);
    fill_registers(thread, &frame.context);
    thread->scratch[0] = 0; /* as jump_to_call_site does */
    if (finishing) __atomic_fetch_sub(finishing, 1, __ATOMIC_SEQ_CST);
    return_from_signal(&frame.context);
}

/* ---- rt_sigreturn ---- */

static _Noreturn void finish_sigreturn(struct thread *thread, const struct signal_context *context,
                                       uint64_t sp) {
    set_program_stack(thread, context->stack, sp);
    thread->signals.mask = context->mask;
    continue_translated(thread, context->vector_state);
}

static _Noreturn void after_trial_return(struct thread *thread,
                                         const struct signal_context *context) {
    stack_t ours = thread_signal_stack(thread), found = ours;
    KERNEL(SYS_sigaltstack, &ours, &found);
    bool goes_by_frame = found.ss_sp != ours.ss_sp;
    finish_sigreturn(thread, context, goes_by_frame ? (uintptr_t)context : thread->registers[RSP]);
}

/* rt_sigreturn ignores uc_stack if the thread is on its signal stack. Some kernels go by the stack
 * pointer that they have just restored, and others by the frame's. To learn which, this returns
 * from a frame that is on the signal stack to a place that is not. */
static _Noreturn void make_trial_return(struct thread *thread,
                                        const struct signal_context *context) {
    enum { TRIAL_STACK_SIZE = 32 << 10 };
    struct signal_frame frame = frame_for(UINT64_MAX, thread_signal_stack(thread), 0);
    uint64_t *r = frame.context.registers;
    r[REG_RIP] = (uintptr_t)after_trial_return;
    r[REG_RDI] = (uintptr_t)thread;
    r[REG_RSI] = (uintptr_t)context;
    r[REG_RSP] = thread->stack - sizeof(uint64_t);
    r[REG_EFL] = PLAIN_FLAGS;
    stack_t around_frame = {.ss_sp = (void *)((uintptr_t)(&frame + 1) - TRIAL_STACK_SIZE),
                            .ss_size = TRIAL_STACK_SIZE};
    KERNEL(SYS_sigaltstack, &around_frame);
    return_from_signal(&frame.context);
}

static bool is_same_stack(const stack_t *one, const stack_t *other) {
    return one->ss_sp == other->ss_sp && one->ss_size == other->ss_size &&
           one->ss_flags == other->ss_flags;
}

void emulate_sigreturn(struct thread *thread) {
    uint64_t address = thread->registers[RSP];
    const struct signal_context *context = (const struct signal_context *)address;
    if (!is_readable(address, sizeof *context) ||
        (uint16_t)context->registers[REG_CSGSFS] != USER_CS)
        go_native(thread, NATIVE_SPECIAL_INSTRUCTION);
    if (context->registers[REG_EFL] & FLAG_TRAP) go_native(thread, NATIVE_TRAP_FLAG);
    if (!block_signals(thread, UINT64_MAX)) return;

    for (unsigned gpr = 0; gpr < GPR_COUNT; gpr++)
        thread->registers[gpr] = context->registers[context_index[gpr]];
    thread->rip = context->registers[REG_RIP];
    thread->flags = (thread->flags & ~(uint64_t)RESTORED_FLAGS) |
                    (context->registers[REG_EFL] & RESTORED_FLAGS & ~(uint64_t)FLAG_RESUME);
    uint64_t sp = thread->registers[RSP];
    if (is_on_program_stack(thread, address) != is_on_program_stack(thread, sp) &&
        !is_same_stack(&context->stack, &thread->signals.stack))
        make_trial_return(thread, context);
    finish_sigreturn(thread, context, sp);
}
