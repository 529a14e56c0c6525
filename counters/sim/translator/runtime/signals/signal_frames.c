/* Builds a handler's frame on the program's stack as the kernel's x64_setup_rt_frame does, and
 * takes it down again. Either way the thread then makes a real rt_sigreturn from a frame of our
 * own, which sets the signal mask and the vector registers in one step. */
#include <sys/syscall.h>

#include "counters/sim/translator/runtime/signals/signal_context.h"

enum {
    RED_ZONE = 128,
    XSAVE_HEADER_SIZE = 64,
    XSAVE_LEGACY_COMPONENTS = 3,
    XSAVE_START_MAGIC = 0x46505853, /* FP_XSTATE_MAGIC1 */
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
    if (format->magic == XSAVE_START_MAGIC) {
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
    const struct held_signal *held = &thread->held;
    const stack_t *stack = &thread->program_stack;
    uint64_t top = thread->registers[RSP] - RED_ZONE;
    bool confined = is_on_program_stack(thread, thread->registers[RSP]);
    if ((held->action.flags & SA_ONSTACK) && stack->ss_size && !is_on_program_stack(thread, top)) {
        top = (uintptr_t)stack->ss_sp + stack->ss_size;
        confined = true;
    }
    bool extended = held->format.magic == XSAVE_START_MAGIC;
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
    const struct held_signal *held = &thread->held;
    *frame = (struct signal_frame){
        .restorer = held->action.restorer,
        .context = {.flags = held->context_flags,
                    .stack = thread->program_stack,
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

/* The kernel answers a frame that it can't write with SIGSEGV, which is fatal if it was for that.
 */
static _Noreturn void fail_delivery(struct thread *thread) {
    const struct held_signal *held = &thread->held;
    if (held->info.si_signo == SIGSEGV)
        KERNEL(SYS_rt_sigaction, SIGSEGV, &(struct action){0}, 0, sizeof held->mask);
    uint64_t mask = held->mask;
    STORE_RELEASE(thread->pending, 0);
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
    jump_to_fault(thread, (uintptr_t)halt);
}

/* Puts the thread at the start of the handler, and returns the mask that the handler runs with. */
static uint64_t enter_handler(struct thread *thread) {
    const struct held_signal *held = &thread->held;
    uint64_t vector_state;
    struct signal_frame *frame = place_frame(thread, &vector_state);
    if (!frame) fail_delivery(thread);
    fill_frame(thread, frame, vector_state);
    if (thread->program_stack.ss_flags & STACK_AUTODISARM)
        thread->program_stack = (stack_t){.ss_flags = SS_DISABLE};

    uint64_t *r = thread->registers;
    r[RDI] = (uint64_t)held->info.si_signo;
    r[RSI] = (uintptr_t)&frame->info;
    r[RDX] = (uintptr_t)&frame->context;
    r[RAX] = 0;
    r[RSP] = (uintptr_t)frame;
    thread->flags &= ~(uint64_t)(FLAG_DIRECTION | FLAG_RESUME | FLAG_TRAP);
    thread->rip = held->action.handler;
    return held->base_mask | held->action.mask |
           (held->action.flags & SA_NODEFER ? 0 : signal_bit(held->info.si_signo));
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

static _Noreturn void continue_with(struct thread *thread, uint64_t mask, uint64_t vector_state) {
    struct signal_frame frame = frame_for(mask, thread_signal_stack(thread), vector_state);
    frame.context.registers[REG_RIP] = (uintptr_t)enter_ready;
    frame.context.registers[REG_RSP] = thread->stack;
    frame.context.registers[REG_EFL] = PLAIN_FLAGS;
    thread->resume = 0;
    return_from_signal(&frame.context);
}

void deliver_signal(struct thread *thread) {
    uint64_t mask;
    block_signals(thread, UINT64_MAX, &mask);
    locate_program(thread);
    bool profiles = thread->process->settings.sampled_count >= 0;
    if (profiles) journal_flush(thread);
    uint64_t interrupted = thread->rip;
    mask = enter_handler(thread);
    if (profiles) profile_push_frame(thread, thread->registers[RSP], interrupted + 1);
    STORE_RELEASE(thread->pending, 0);
    continue_with(thread, mask, 0);
}

void deliver_signal_natively(struct thread *thread) {
    uint64_t mask = enter_handler(thread);
    struct signal_frame frame = frame_for(mask, thread->program_stack, 0);
    fill_registers(thread, &frame.context);
    return_from_signal(&frame.context);
}

void emulate_sigreturn(struct thread *thread) {
    uint64_t mask, address = thread->registers[RSP];
    const struct signal_context *context = (const struct signal_context *)address;
    if (!is_readable(address, sizeof *context) ||
        (uint16_t)context->registers[REG_CSGSFS] != USER_CS)
        go_native(thread, NATIVE_SPECIAL_INSTRUCTION);
    if (context->registers[REG_EFL] & FLAG_TRAP) go_native(thread, NATIVE_TRAP_FLAG);
    if (!block_signals(thread, UINT64_MAX, &mask)) return;

    for (unsigned gpr = 0; gpr < GPR_COUNT; gpr++)
        thread->registers[gpr] = context->registers[context_index[gpr]];
    thread->rip = context->registers[REG_RIP];
    thread->flags = (thread->flags & ~(uint64_t)RESTORED_FLAGS) |
                    (context->registers[REG_EFL] & RESTORED_FLAGS & ~(uint64_t)FLAG_RESUME);
    set_program_stack(thread, context->stack);
    continue_with(thread, context->mask, context->vector_state);
}
