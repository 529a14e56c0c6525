#include "tracer/stacks/unwind/unwind.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "tracer/stacks/unwind/cursor.h"

struct unwinder {
    struct code *code;
    struct cfi_cache *cache;
};

struct walk {
    struct code *code;
    const struct unwind_target *target;
    struct call_stack *stack;
    struct cursor cursor;
};

struct unwinder *unwinder_create(struct code *code) {
    struct unwinder *unwinder = xcalloc(1, sizeof *unwinder);
    *unwinder = (struct unwinder){code, cfi_cache_create()};
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder) {
    cfi_cache_destroy(unwinder->cache);
    free(unwinder);
}

/* The last entry is kept for "[truncated]". */
static bool is_full(const struct call_stack *stack) {
    return stack->depth == MAX_DEPTH - 1;
}

static void push_label(struct walk *walk, const char *text) {
    walk->stack->places[walk->stack->depth++] = code_label(walk->code, text);
}

static uint64_t offset_in(const struct code_range *range, uint64_t address) {
    return address - range->mapping.start + range->mapping.file_offset;
}

struct object *unwind_object_of(struct code *code, const struct unwind_target *target,
                                struct code_range *range) {
    if (!range->object || range->object->closed)
        range->object = code_object(code, target->tid, target->root, &range->mapping);
    return range->object;
}

static uint32_t place_in(struct code *code, const struct unwind_target *target,
                         struct code_range *range, uint64_t address) {
    if (!range->mapping.path) return code_generated_place(code, target->generated, address);
    return code_place(code, unwind_object_of(code, target, range), offset_in(range, address),
                      target->precision);
}

bool unwind_place_at(struct code *code, const struct unwind_target *target, uint64_t address,
                     uint32_t *place) {
    struct code_range *range = code_map_find(target->map, address);
    if (range) *place = place_in(code, target, range, address);
    return range != NULL;
}

/* Gives the frame's object, or NULL for generated code. */
static struct object *push_code(struct walk *walk, struct code_range *range, uint64_t address) {
    walk->stack->places[walk->stack->depth++] = place_in(walk->code, walk->target, range, address);
    return range->object;
}

/* Go and most just-in-time compilers write no .eh_frame, but do keep frame pointers. These don't
 * restore the other registers, so the walk ends at the first caller whose CFI could need them. */
static enum step follow_frame_pointers(struct walk *walk) {
    struct frame_chain chain = cursor_chain(&walk->cursor);
    uint64_t caller;
    while (!is_full(walk->stack) && cursor_chain_next(&walk->cursor, &chain, &caller)) {
        struct code_range *range = code_map_find(walk->target->map, caller - 1);
        if (!range) break;
        const struct object *object = push_code(walk, range, caller - 1);
        if (object && (object->table.count || !object->binary)) break;
    }
    return STEP_FAILED;
}

static enum step leave_unknown_code(struct walk *walk, enum step arrival) {
    walk->stack->met_unknown_code = true;
    if (arrival == STEP_CALLER) return STEP_FAILED;
    if (walk->target->precision == PRECISION_FUNCTION) {
        push_label(walk, "[unknown]");
        return STEP_FAILED;
    }
    char text[32];
    snprintf(text, sizeof text, "0x%" PRIx64, walk->cursor.ip);
    push_label(walk, text);
    return cursor_step_from_call(&walk->cursor);
}

static enum step leave_without_cfi(struct walk *walk, const struct code_range *range,
                                   uint64_t address, enum step arrival) {
    const struct object *object = range->object;
    if (unwind_table_is_entry(&object->table, object->binary, address)) return STEP_OUTERMOST;
    /* On arm64, PLT stubs and the vDSO have no CFI and mostly push no frame, so the link register
     * holds their caller. In a file with no CFI at all, a link register that points into that same
     * file may only be left over from a call that has returned. */
    uint64_t caller = arrival == STEP_INTERRUPTED ? cursor_unsaved_return(&walk->cursor) : 0;
    const struct code_range *calling = code_map_find(walk->target->map, caller);
    if (calling && (object->table.count || calling != range))
        return cursor_step_from_call(&walk->cursor);
    return object->table.count ? STEP_FAILED : follow_frame_pointers(walk);
}

/* Records the cursor's frame, and moves on to the one outside it. */
static enum step take_step(struct walk *walk, enum step arrival) {
    /* A return address may already belong to the next line, or the next function. */
    uint64_t ip = walk->cursor.ip - (arrival == STEP_CALLER), address;
    struct code_range *range = code_map_find(walk->target->map, ip);
    if (!range) return leave_unknown_code(walk, arrival);
    struct object *object = push_code(walk, range, ip);
    if (!object) return follow_frame_pointers(walk);
    if (!object->binary || !object_file_address_of(object->binary, offset_in(range, ip), &address))
        return STEP_FAILED;
    if (gelf_getclass(object->binary->elf) != ELFCLASS64) return STEP_FAILED;

    uint32_t *place = &walk->stack->places[walk->stack->depth - 1];
    enum step step = cursor_step(&walk->cursor, object, *place, address);
    if (step == STEP_INTERRUPTED) *place = code_label(walk->code, "[signal]");
    return step == STEP_NO_CFI ? leave_without_cfi(walk, range, address, arrival) : step;
}

static void walk_stack(struct walk *walk) {
    for (enum step step = STEP_INTERRUPTED; step != STEP_OUTERMOST; step = take_step(walk, step)) {
        if (step != STEP_FAILED && !is_full(walk->stack)) continue;
        push_label(walk, "[truncated]");
        return;
    }
}

static bool push_known_code(struct walk *walk, uint64_t address) {
    struct code_range *range = code_map_find(walk->target->map, address);
    if (range) push_code(walk, range, address);
    return range != NULL;
}

static void copy_callers(struct walk *walk, const struct sample *sample) {
    if (!push_known_code(walk, sample->ip)) push_label(walk, "[unknown]");
    size_t done = 0;
    while (done < sample->caller_count && !is_full(walk->stack) &&
           push_known_code(walk, sample->callers[done] - 1))
        done++;
    if (done < sample->caller_count) push_label(walk, "[truncated]");
}

void unwind_sample(struct unwinder *unwinder, const struct unwind_target *target,
                   const struct sample *sample, struct call_stack *stack) {
    struct walk walk = {.code = unwinder->code, .target = target, .stack = stack};
    *stack = (struct call_stack){0};
    if (sample->in_kernel) push_label(&walk, "[kernel]");
    if (sample->in_kernel && !sample->ip) return;
    if (sample->callers)
        copy_callers(&walk, sample);
    else if (cursor_open_sample(&walk.cursor, unwinder->cache, sample))
        walk_stack(&walk);
    if (sample->access_ip && stack->depth)
        unwind_place_at(walk.code, target, sample->access_ip, &stack->places[0]);
}

void unwind_stopped(struct unwinder *unwinder, const struct unwind_target *target,
                    struct call_stack *stack) {
    struct walk walk = {.code = unwinder->code, .target = target, .stack = stack};
    *stack = (struct call_stack){0};
    if (cursor_open_stopped(&walk.cursor, unwinder->cache, target->tid)) walk_stack(&walk);
}
