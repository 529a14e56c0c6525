#include "counters/sim/translator/runtime/profile/shadow_stack.h"

enum {
    /* Calls that are further apart may be on different stacks. musl gives a thread 128 KiB. */
    LARGEST_FRAME = 96 << 10,
    /* A function may drop its arguments as it returns, as V8's do. */
    LARGEST_ARGUMENTS = 256,
    /* The dynamic loader may start the program a little above where it started itself. */
    ROOM_ABOVE_FIRST_CALL = 4096,
};

#define NO_CALL_YET UINT64_MAX

void shadow_stack_start(struct shadow_stack *stack, struct shadow_frame *frames) {
    stack->top = stack->frames = frames;
    frames[0] = (struct shadow_frame){.sp = NO_CALL_YET};
}

/* Whether a call is made by the function that `top` called, as far as their addresses tell. */
static bool is_linked(const struct thread *thread, const struct shadow_frame *top,
                      const struct log_entry *call) {
    return top->sp > call->sp && (top->sp - call->sp <= LARGEST_FRAME || top->sp == NO_CALL_YET ||
                                  call->frame_pointer + sizeof(uint64_t) == top->sp ||
                                  is_on_main_stack(thread->process, call->sp));
}

static bool is_returned_from(const struct shadow_frame *top, const struct log_entry *entry) {
    if (top->is_signal) return entry->sp == top->sp;
    return entry->second_value == top->return_address && entry->sp - top->sp <= LARGEST_ARGUMENTS;
}

static struct shadow_frame *start_anew(struct shadow_stack *stack) {
    stack->switches = true;
    shadow_stack_start(stack, stack->frames);
    return stack->frames;
}

/* Drops the frames at or below an address, which longjmp or an exception has left. */
static struct shadow_frame *drop_frames(struct shadow_stack *stack, struct shadow_frame *top,
                                        uint64_t sp) {
    while (top > stack->frames && top->sp <= sp) top--;
    return top;
}

__attribute__((noinline)) static struct shadow_frame *
apply_unusual_call(struct thread *thread, struct shadow_frame *top, const struct log_entry *call) {
    struct shadow_stack *stack = &thread->profile.stack;
    top = drop_frames(stack, top, call->sp);
    if (top->sp <= call->sp || top == stack->frames + MAX_FRAMES - 1) top = start_anew(stack);
    if (top->sp == NO_CALL_YET) top->sp = call->sp + ROOM_ABOVE_FIRST_CALL;
    uint32_t linked = is_linked(thread, top, call) ? top->linked + 1 : 1;
    *++top = (struct shadow_frame){.sp = call->sp, .return_address = call->value, .linked = linked};
    return top;
}

/* A return that matches no call is the surest sign of a switch. */
__attribute__((noinline)) static struct shadow_frame *
apply_unusual_return(struct shadow_stack *stack, struct shadow_frame *top,
                     const struct log_entry *entry) {
    if (top->is_signal && is_returned_from(top, entry)) return top - 1;
    if (!is_returned_from(top, entry)) top = drop_frames(stack, top, entry->sp - 1);
    return top > stack->frames && is_returned_from(top, entry) ? drop_frames(stack, top, entry->sp)
                                                               : start_anew(stack);
}

void shadow_stack_apply(struct thread *thread, const struct log_entry *first,
                        const struct log_entry *end) {
    struct shadow_stack *stack = &thread->profile.stack;
    struct shadow_frame *top = stack->top, *last = stack->frames + MAX_FRAMES - 1;
    for (const struct log_entry *entry = first; entry < end; entry++) {
        if (entry->kind == LOG_RETURN) {
            bool usual = entry->sp == top->sp && entry->second_value == top->return_address;
            top = usual && top > stack->frames ? top - 1 : apply_unusual_return(stack, top, entry);
        } else if (entry->kind == LOG_CALL) {
            if (top->sp - entry->sp - 1 < LARGEST_FRAME && top < last) {
                top[1] = (struct shadow_frame){entry->sp, entry->value, top->linked + 1, false};
                top++;
            } else {
                top = apply_unusual_call(thread, top, entry);
            }
        }
    }
    stack->top = top;
}

/* The handler may run on a stack of its own, anywhere. */
void shadow_stack_enter_handler(struct shadow_stack *stack, uint64_t sp, uint64_t return_address) {
    if (stack->top == stack->frames + MAX_FRAMES - 1) start_anew(stack);
    stack->top[1] = (struct shadow_frame){sp, return_address, stack->top->linked + 1, true};
    stack->top++;
}

bool shadow_stack_is_whole(const struct thread *thread, const struct log_entry *next) {
    const struct shadow_stack *stack = &thread->profile.stack;
    const struct shadow_frame *top = stack->top;
    if (stack->switches || top->linked != top - stack->frames) return false;
    return next->kind == LOG_RETURN ? is_returned_from(top, next) : is_linked(thread, top, next);
}

size_t shadow_stack_callers(const struct shadow_stack *stack, uint64_t *callers, size_t most) {
    size_t count = stack->top->linked < most ? stack->top->linked : most;
    for (size_t i = 0; i < count; i++) callers[i] = (stack->top - i)->return_address;
    return count;
}
