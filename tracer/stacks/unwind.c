#include "tracer/stacks/unwind.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "tracer/stacks/cursor.h"

struct unwinder {
    struct code *code;
    struct rule_book *book;
};

struct walk {
    struct code *code;
    const struct subject *subject;
    struct call_stack *stack;
    struct cursor cursor;
};

struct unwinder *unwinder_create(struct code *code) {
    struct unwinder *unwinder = xcalloc(1, sizeof *unwinder);
    *unwinder = (struct unwinder){code, rule_book_create()};
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder) {
    rule_book_destroy(unwinder->book);
    free(unwinder);
}

/* The last entry is kept for the label that says so. */
static bool is_full(const struct call_stack *stack) {
    return stack->depth == MAX_DEPTH - 1;
}

static void push_label(struct walk *walk, const char *text) {
    walk->stack->places[walk->stack->depth++] = code_label(walk->code, text);
}

static uint64_t offset_in(const struct code_range *region, uint64_t address) {
    return address - region->mapping.start + region->mapping.file_offset;
}

/* Gives the frame's object, or NULL for generated code. */
static struct object *push_code(struct walk *walk, struct code_range *region, uint64_t address) {
    if (!region->mapping.path) {
        push_label(walk, "[generated code]");
        return NULL;
    }
    if (!region->object || region->object->closed)
        region->object = code_object(walk->code, walk->subject->tid, &region->mapping);
    walk->stack->places[walk->stack->depth++] = code_place(
        walk->code, region->object, offset_in(region, address), walk->subject->precision);
    return region->object;
}

/* Go and most just-in-time compilers write no rules, but do keep frame pointers. These can't tell
 * where the stack pointer was, so the walk ends at the first caller that would need it. */
static enum step follow_frame_pointers(struct walk *walk) {
    struct frame_chain chain = cursor_chain(&walk->cursor);
    uint64_t caller;
    while (!is_full(walk->stack) && cursor_chain_next(&walk->cursor, &chain, &caller)) {
        struct code_range *region = space_find(walk->subject->space, caller - 1);
        if (!region) break;
        const struct object *object = push_code(walk, region, caller - 1);
        if (object && (object->table.count || !object->binary)) break;
    }
    return STEP_FAILED;
}

static enum step leave_unknown_code(struct walk *walk, enum step arrival) {
    walk->stack->met_unknown_code = true;
    if (arrival == STEP_CALLER) return STEP_FAILED;
    if (walk->subject->precision == PRECISION_FUNCTION) {
        push_label(walk, "[unknown]");
        return STEP_FAILED;
    }
    char text[32];
    snprintf(text, sizeof text, "0x%" PRIx64, walk->cursor.ip);
    push_label(walk, text);
    return cursor_step_from_call(&walk->cursor);
}

static enum step leave_without_rules(struct walk *walk, const struct code_range *region,
                                     uint64_t address, enum step arrival) {
    const struct object *object = region->object;
    if (unwind_table_is_entry(&object->table, object->binary, address)) return STEP_OUTERMOST;
    /* The linker's stubs and the vDSO have none on arm64, and mostly make no frame. But a return
     * address within code that has no rules at all may be left from a call that it made. */
    uint64_t caller = arrival == STEP_INTERRUPTED ? cursor_unsaved_return(&walk->cursor) : 0;
    const struct code_range *calling = space_find(walk->subject->space, caller);
    if (calling && (object->table.count || calling != region))
        return cursor_step_from_call(&walk->cursor);
    return object->table.count ? STEP_FAILED : follow_frame_pointers(walk);
}

/* Records the cursor's frame, and moves on to the one outside it. */
static enum step take_step(struct walk *walk, enum step arrival) {
    /* A return address may already belong to the next line, or the next function. */
    uint64_t ip = walk->cursor.ip - (arrival == STEP_CALLER), address;
    struct code_range *region = space_find(walk->subject->space, ip);
    if (!region) return leave_unknown_code(walk, arrival);
    struct object *object = push_code(walk, region, ip);
    if (!object) return follow_frame_pointers(walk);
    if (!object->binary || !object_file_address_of(object->binary, offset_in(region, ip), &address))
        return STEP_FAILED;
    if (gelf_getclass(object->binary->elf) != ELFCLASS64) return STEP_FAILED;

    uint32_t *place = &walk->stack->places[walk->stack->depth - 1];
    enum step step = cursor_step(&walk->cursor, object, *place, address);
    if (step == STEP_INTERRUPTED) *place = code_label(walk->code, "[signal]");
    return step == STEP_NO_RULES ? leave_without_rules(walk, region, address, arrival) : step;
}

static void walk_stack(struct walk *walk) {
    for (enum step step = STEP_INTERRUPTED; step != STEP_OUTERMOST; step = take_step(walk, step)) {
        if (step != STEP_FAILED && !is_full(walk->stack)) continue;
        push_label(walk, "[truncated]");
        return;
    }
}

void unwind_sample(struct unwinder *unwinder, const struct subject *subject,
                   const struct sample *sample, struct call_stack *stack) {
    struct walk walk = {.code = unwinder->code, .subject = subject, .stack = stack};
    *stack = (struct call_stack){0};
    if (sample->in_kernel) push_label(&walk, "[kernel]");
    if (sample->in_kernel && !sample->ip) return;
    if (cursor_open_sample(&walk.cursor, unwinder->book, sample)) walk_stack(&walk);
    cursor_close(&walk.cursor);
}

void unwind_stopped(struct unwinder *unwinder, const struct subject *subject,
                    struct call_stack *stack) {
    struct walk walk = {.code = unwinder->code, .subject = subject, .stack = stack};
    *stack = (struct call_stack){0};
    if (cursor_open_stopped(&walk.cursor, unwinder->book, subject->tid)) walk_stack(&walk);
    cursor_close(&walk.cursor);
}
