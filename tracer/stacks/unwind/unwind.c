#include "tracer/stacks/unwind/unwind.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/task_memory.h"
#include "tracer/stacks/unwind/cursor.h"

struct walk {
    const struct address_space *space;
    struct call_stack *stack;
    struct cursor cursor;
    bool met_frame_pointer; /* of generated code, whose runtime's stubs keep one too */
};

/* The last entry is kept for "[truncated]". */
static bool is_full(const struct call_stack *stack) {
    return stack->depth == MAX_DEPTH - 1;
}

static void push_label(struct walk *walk, const char *text) {
    walk->stack->places[walk->stack->depth++] = code_label(walk->space->code, text);
}

/* Pushes nothing, and returns NULL, where no code is known. */
static struct code_range *push_code(struct walk *walk, uint64_t address) {
    struct code_range *range = address_space_find(walk->space, address);
    if (range)
        walk->stack->places[walk->stack->depth++] =
            address_space_place(walk->space, range, address);
    return range;
}

#if defined(__x86_64__)
/* Most just-in-time compilers write no .eh_frame, but do keep frame pointers. */
static enum step follow_frame_pointers(struct walk *walk) {
    walk->met_frame_pointer = true;
    return cursor_step_by_frame_pointer(&walk->cursor);
}

/* The trampoline that names a function for `python -X perf` keeps no frame pointer. After its call
 * come `add $8, %rsp` and `ret`. Other runtimes soon stop paying for the read. */
static enum step leave_generated_code(struct walk *walk, enum step arrival) {
    enum { MOST_FRUITLESS_READS = 64 };
    static const uint8_t trampoline_end[] = {0x48, 0x83, 0xc4, 0x08, 0xc3};
    uint8_t code[sizeof trampoline_end];
    struct generated_code *generated = walk->space->generated;
    bool may_be_trampoline =
        arrival == STEP_CALLER && generated->other_returns < MOST_FRUITLESS_READS;
    if (may_be_trampoline &&
        task_memory_read(walk->space->tid, walk->cursor.ip, code, sizeof code) == sizeof code) {
        if (memcmp(code, trampoline_end, sizeof code) == 0)
            return cursor_step_over(&walk->cursor, sizeof(uint64_t));
        generated->other_returns++;
    }
    return follow_frame_pointers(walk);
}

static enum step leave_go_function(struct walk *walk, const struct go_frame *frame) {
    return frame->switches_stacks ? STEP_FAILED : cursor_step_over(&walk->cursor, frame->bytes);
}
#else
/* On arm64 a frame record does not tell the caller's stack pointer, so the walk ends at the first
 * caller whose CFI would need that. */
static enum step follow_frame_pointers(struct walk *walk) {
    struct frame_chain chain = cursor_chain(&walk->cursor);
    uint64_t caller;
    while (!is_full(walk->stack) && cursor_chain_next(&walk->cursor, &chain, &caller)) {
        const struct code_range *range = push_code(walk, caller - 1);
        if (!range || (range->object && (range->object->table.count || !range->object->binary)))
            break;
    }
    return STEP_FAILED;
}

static enum step leave_generated_code(struct walk *walk, enum step arrival) {
    (void)arrival;
    return follow_frame_pointers(walk);
}

/* A function with no frame has left its caller in the link register. */
static enum step leave_go_function(struct walk *walk, const struct go_frame *frame) {
    if (frame->switches_stacks) return STEP_FAILED;
    return frame->bytes || walk->stack->depth > 1 ? follow_frame_pointers(walk)
                                                  : cursor_step_over(&walk->cursor, 0);
}
#endif

static enum step leave_unknown_code(struct walk *walk, enum step arrival) {
    if (arrival == STEP_CALLER) return STEP_FAILED;
    if (walk->space->precision == PRECISION_FUNCTION) {
        push_label(walk, "[unknown]");
        return STEP_FAILED;
    }
    char text[32];
    snprintf(text, sizeof text, "0x%" PRIx64, walk->cursor.ip);
    push_label(walk, text);
    return cursor_step_over(&walk->cursor, 0);
}

static enum step leave_without_cfi(struct walk *walk, const struct code_range *range,
                                   uint64_t address, enum step arrival) {
    const struct object *object = range->object;
    if (unwind_table_is_entry(&object->table, object->binary, address)) return STEP_OUTERMOST;
    /* makecontext ends a stack with the start of a function, which no call returns to. */
    uint64_t start;
    if (arrival == STEP_CALLER &&
        unwind_table_find(&object->table, object->binary, address + 1, &start)) {
        walk->stack->depth--;
        push_code(walk, walk->cursor.ip);
        return STEP_OUTERMOST;
    }
    /* On arm64, PLT stubs and the vDSO have no CFI and mostly push no frame, so the link register
     * holds their caller. In a file with no CFI at all, a link register that points into that same
     * file may only be left over from a call that has returned. */
    uint64_t caller = arrival == STEP_INTERRUPTED ? cursor_unsaved_return(&walk->cursor) : 0;
    const struct code_range *calling = code_map_find(walk->space->map, caller);
    if (calling && (object->table.count || calling != range))
        return cursor_step_over(&walk->cursor, 0);
    return object->table.count && !walk->met_frame_pointer ? STEP_FAILED
                                                           : follow_frame_pointers(walk);
}

/* Records the cursor's frame, and moves on to the one outside it. */
static enum step take_step(struct walk *walk, enum step arrival) {
    /* A return address may already belong to the next line, or the next function. */
    uint64_t ip = walk->cursor.ip - (arrival == STEP_CALLER), address;
    const struct code_range *range = push_code(walk, ip);
    if (!range) return leave_unknown_code(walk, arrival);
    struct object *object = range->object;
    if (!object) return leave_generated_code(walk, arrival);
    if (!code_range_address(range, ip, &address) ||
        gelf_getclass(object->binary->elf) != ELFCLASS64)
        return STEP_FAILED;

    struct go_frame frame;
    if (go_table_frame(&object->go_table, object->binary, address, &frame))
        return frame.outermost ? STEP_OUTERMOST : leave_go_function(walk, &frame);
    uint32_t *place = &walk->stack->places[walk->stack->depth - 1];
    enum step step = cursor_step(&walk->cursor, object, *place, address);
    if (step == STEP_INTERRUPTED) *place = code_label(walk->space->code, "[signal]");
    return step == STEP_NO_CFI ? leave_without_cfi(walk, range, address, arrival) : step;
}

static void walk_stack(struct walk *walk, enum step step) {
    for (; step != STEP_OUTERMOST; step = take_step(walk, step)) {
        if (step != STEP_FAILED && !is_full(walk->stack)) continue;
        push_label(walk, "[truncated]");
        return;
    }
}

static void copy_callers(struct walk *walk, const struct sample *sample) {
    if (!push_code(walk, sample->ip)) push_label(walk, "[unknown]");
    size_t done = 0;
    while (done < sample->caller_count && !is_full(walk->stack) &&
           push_code(walk, sample->callers[done] - 1))
        done++;
    if (done < sample->caller_count) push_label(walk, "[truncated]");
}

/* The registers are from after the access. They tell nothing of its callers if its function has
 * since jumped to another, or returned to another's start: that is how stacks are switched. */
static void walk_from_access(struct walk *walk, const struct sample *sample) {
    uint64_t accessing = address_space_function(walk->space, sample->access_ip);
    uint64_t later = address_space_function(walk->space, sample->ip);
    if (!push_code(walk, sample->access_ip)) push_label(walk, "[unknown]");
    if (sample->has_returned) {
        walk_stack(walk, later == sample->ip ? STEP_FAILED : STEP_CALLER);
    } else if (accessing && later && accessing != later) {
        walk_stack(walk, STEP_FAILED);
    } else {
        uint32_t place = walk->stack->places[--walk->stack->depth];
        walk_stack(walk, STEP_INTERRUPTED);
        walk->stack->places[0] = place;
    }
}

void unwind_sample(struct cfi_cache *cache, const struct address_space *space,
                   const struct sample *sample, struct call_stack *stack) {
    struct walk walk = {.space = space, .stack = stack};
    stack->depth = 0;
    if (sample->in_kernel) push_label(&walk, "[kernel]");
    if (sample->in_kernel && !sample->ip) return;
    if (sample->callers) {
        copy_callers(&walk, sample);
    } else if (cursor_open_sample(&walk.cursor, cache, sample)) {
        if (sample->access_ip)
            walk_from_access(&walk, sample);
        else
            walk_stack(&walk, STEP_INTERRUPTED);
    }
}

void unwind_stopped(struct cfi_cache *cache, const struct address_space *space,
                    struct call_stack *stack) {
    struct walk walk = {.space = space, .stack = stack};
    stack->depth = 0;
    if (cursor_open_stopped(&walk.cursor, cache, space->tid)) walk_stack(&walk, STEP_INTERRUPTED);
}
