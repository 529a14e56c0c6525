/* libunwind caches the rules that it has decoded by address, and every process loads a library at
 * another. So it is shown one invented address space, in which each object has a fixed window, and
 * each frame's address is moved into that window before the step. */
#include "tracer/stacks/unwind.h"

#include <inttypes.h>
#include <libunwind-ptrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Exported for remote unwinders, but declared in no installed header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                        void *);

/* libunwind's register numbers are DWARF's. */
#if defined(__x86_64__)
enum { REGISTER_FP = UNW_X86_64_RBP, REGISTER_SP = UNW_X86_64_RSP, REGISTER_IP = UNW_X86_64_RIP };
#define CODE_ADDRESS_MASK UINT64_MAX
#elif defined(__aarch64__)
enum { REGISTER_FP = UNW_AARCH64_X29, REGISTER_SP = UNW_AARCH64_SP, REGISTER_IP = UNW_AARCH64_PC };
/* The bits above may hold a return address's signature. */
#define CODE_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#endif

#define WINDOWS_START (UINT64_C(1) << 62)
#define WINDOW_BYTES (UINT64_C(1) << 40)
#define BUILT_TABLE_START (WINDOW_BYTES / 2)

enum {
    CACHED_RULES = 8192,
    MAX_READS = 1 << 21, /* for each stack, since damaged rules can loop */
};

struct unwinder {
    struct code *code;
    unw_addr_space_t address_space; /* made on first use */
};

struct walk {
    struct unwinder *unwinder;
    const struct subject *subject;
    struct sample start; /* the registers that the cursor starts from, and any copied stack */
    void *stopped_task;  /* libunwind-ptrace's, or NULL */
    struct call_stack *stack;
    unw_cursor_t cursor;
    struct object *object; /* the one being stepped out of */
    unsigned reads;
};

enum step { STEP_CALLER, STEP_INTERRUPTED, STEP_OUTERMOST, STEP_FAILED };

static uint64_t window_of(const struct object *object) {
    return WINDOWS_START + object->id * WINDOW_BYTES;
}

static bool read_copy(const void *copy, size_t size, uint64_t offset, unw_word_t *value) {
    if (size < sizeof *value || offset > size - sizeof *value) return false;
    memcpy(value, (const char *)copy + offset, sizeof *value);
    return true;
}

static bool read_stack(struct walk *walk, uint64_t address, unw_word_t *value) {
    if (walk->stopped_task)
        return _UPT_access_mem(walk->unwinder->address_space, address, value, 0,
                               walk->stopped_task) == 0;
    return read_copy(walk->start.stack, walk->start.stack_size, address - walk->start.stack_address,
                     value);
}

static bool read_object(struct object *object, uint64_t address, unw_word_t *value) {
    if (address < BUILT_TABLE_START)
        return object_file_read(object->binary, address, value, sizeof *value);
    const struct unwind_table *table = &object->table;
    return table->built && read_copy(table->built, table->count * sizeof *table->built,
                                     address - BUILT_TABLE_START, value);
}

/* Moving a frame's address makes libunwind write it back to where it came from: that is dropped. */
static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                      void *context) {
    (void)space;
    struct walk *walk = context;
    if (write) return 0;
    if (++walk->reads > MAX_READS) return -UNW_EINVAL;
    struct object *object = walk->object;
    bool inside = object && object->binary && address - window_of(object) < WINDOW_BYTES;
    bool read = inside ? read_object(object, address - window_of(object), value)
                       : read_stack(walk, address, value);
    return read ? 0 : -UNW_EINVAL;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                      void *context) {
    (void)space;
    const struct walk *walk = context;
    if (write) return 0;
    if (number < 0 || number > REGISTER_IP) return -UNW_EBADREG;
    *value = number == REGISTER_IP ? walk->start.ip : walk->start.registers[number];
    return 0;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_rules, void *context) {
    const struct object *object = ((struct walk *)context)->object;
    const struct unwind_table *table = &object->table;
    uint64_t window = window_of(object);
    if (ip - window >= WINDOW_BYTES) return -UNW_ESTOPUNWIND;
    unw_dyn_info_t index = {
        .start_ip = window,
        .end_ip = window + WINDOW_BYTES,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti.segbase = window + table->base,
        .u.rti.table_data = window + (table->built ? BUILT_TABLE_START : table->address),
        .u.rti.table_len = table->count * sizeof(struct unwind_entry) / sizeof(unw_word_t),
    };
    int result = search_unwind_table(space, ip, &index, info, need_rules, context);
#if defined(__x86_64__)
    /* Told that there are no rules, libunwind would guess. On arm64 it takes the link register,
     * which is right for the stubs that have none. */
    if (result == -UNW_ENOINFO) return -UNW_ESTOPUNWIND;
#endif
    return result;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *context) {
    (void)space, (void)info, (void)context;
}

static int no_dynamic_info(unw_addr_space_t space, unw_word_t *address, void *context) {
    (void)space, (void)address, (void)context;
    return -UNW_ENOINFO;
}

struct unwinder *unwinder_create(struct code *code) {
    struct unwinder *unwinder = xcalloc(1, sizeof *unwinder);
    unwinder->code = code;
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder) {
    if (unwinder->address_space) unw_destroy_addr_space(unwinder->address_space);
    free(unwinder);
}

static bool prepare(struct unwinder *unwinder) {
    static unw_accessors_t accessors = {
        .find_proc_info = find_proc_info,
        .put_unwind_info = put_unwind_info,
        .get_dyn_info_list_addr = no_dynamic_info,
        .access_mem = access_mem,
        .access_reg = access_reg,
    };
    if (unwinder->address_space) return true;
    unwinder->address_space = unw_create_addr_space(&accessors, 0);
    if (!unwinder->address_space) return false;
    unw_set_caching_policy(unwinder->address_space, UNW_CACHE_GLOBAL);
    unw_set_cache_size(unwinder->address_space, CACHED_RULES, 0);
    return true;
}

static void push_label(struct walk *walk, const char *text) {
    walk->stack->places[walk->stack->depth++] = code_label(walk->unwinder->code, text);
}

/* Records the frame, and makes its object the current one. */
static void push_code(struct walk *walk, struct region *region, uint64_t address) {
    struct code *code = walk->unwinder->code;
    const struct mapping *mapping = &region->mapping;
    walk->object = NULL;
    if (!mapping->path) {
        push_label(walk, "[generated code]");
        return;
    }
    if (!region->object || region->object->closed)
        region->object = code_object(code, walk->subject->tid, mapping);
    walk->object = region->object;
    walk->stack->places[walk->stack->depth++] =
        code_place(code, region->object, address - mapping->start + mapping->file_offset,
                   walk->subject->precision);
}

static enum step step_by_rules(struct walk *walk, uint64_t file_address, uint64_t *ip) {
    unw_cursor_t *cursor = &walk->cursor;
    unw_word_t moved = window_of(walk->object) + file_address, caller;
    unw_set_reg(cursor, UNW_REG_IP, moved);
#if defined(__x86_64__)
    int result = unw_step(cursor);
    bool signal_frame = unw_is_signal_frame(cursor) > 0; /* known only from the rules */
#else
    bool signal_frame = unw_is_signal_frame(cursor) > 0; /* known from the instructions */
    int result = unw_step(cursor);
#endif
    if (result == 0 && !signal_frame) return STEP_OUTERMOST;
    if (result < 0 || unw_get_reg(cursor, UNW_REG_IP, &caller) != 0) return STEP_FAILED;
    *ip = caller & CODE_ADDRESS_MASK;
    return signal_frame ? STEP_INTERRUPTED : STEP_CALLER;
}

/* Starts the cursor afresh from where it is, but for the address and the stack pointer. */
static bool restart(struct walk *walk, uint64_t ip, uint64_t sp) {
    struct sample start = walk->start;
    for (int i = 0; i < REGISTER_IP; i++) unw_get_reg(&walk->cursor, i, &start.registers[i]);
    start.ip = ip;
    start.registers[REGISTER_SP] = sp;
    walk->start = start;
    return unw_init_remote(&walk->cursor, walk->unwinder->address_space, walk) == 0;
}

/* After a call to where there is no code, the return address is still where the call put it. */
static enum step step_out_of_nowhere(struct walk *walk, uint64_t *ip) {
    unw_word_t sp, caller;
    if (unw_get_reg(&walk->cursor, UNW_REG_SP, &sp) != 0) return STEP_FAILED;
#if defined(__x86_64__)
    if (!read_stack(walk, sp, &caller)) return STEP_FAILED;
    sp += sizeof caller;
#else
    if (unw_get_reg(&walk->cursor, UNW_AARCH64_X30, &caller) != 0) return STEP_FAILED;
#endif
    *ip = caller & CODE_ADDRESS_MASK;
    return restart(walk, *ip, sp) ? STEP_CALLER : STEP_FAILED;
}

/* Go and most just-in-time compilers write no rules, but do keep frame pointers. These can't tell
 * where the stack pointer was, so the walk ends at the first caller that would need it. */
static void follow_frame_pointers(struct walk *walk) {
    unw_word_t fp, floor, caller;
    if (unw_get_reg(&walk->cursor, REGISTER_FP, &fp) != 0 ||
        unw_get_reg(&walk->cursor, UNW_REG_SP, &floor) != 0)
        return;
    while (walk->stack->depth < MAX_DEPTH - 1 && fp >= floor && fp % sizeof fp == 0 &&
           read_stack(walk, fp + sizeof fp, &caller)) {
        caller = (caller & CODE_ADDRESS_MASK) - 1;
        struct region *region = space_find(walk->subject->space, caller);
        if (!region) return;
        push_code(walk, region, caller);
        floor = fp + 2 * sizeof fp;
        if (walk->object && (walk->object->table.count || !walk->object->binary)) return;
        if (!read_stack(walk, fp, &fp)) return;
    }
}

static enum step leave_unknown_code(struct walk *walk, enum step arrival, uint64_t *ip) {
    walk->stack->met_unknown_code = true;
    if (arrival == STEP_CALLER) return STEP_FAILED;
    if (walk->subject->precision == PRECISION_FUNCTION) {
        push_label(walk, "[unknown]");
        return STEP_FAILED;
    }
    char text[32];
    snprintf(text, sizeof text, "0x%" PRIx64, *ip);
    push_label(walk, text);
    return step_out_of_nowhere(walk, ip);
}

/* Records the frame at `ip`, and moves on to the one outside it. */
static enum step take_step(struct walk *walk, enum step arrival, uint64_t *ip) {
    /* A return address may already belong to the next line, or the next function. */
    uint64_t back = arrival == STEP_CALLER, address;
    struct region *region = space_find(walk->subject->space, *ip - back);
    if (!region) return leave_unknown_code(walk, arrival, ip);
    push_code(walk, region, *ip - back);

    const struct object *object = walk->object;
    if (object && !object->binary) return STEP_FAILED;
    if (!object || !object->table.count) {
        follow_frame_pointers(walk);
        return STEP_FAILED;
    }
    uint64_t offset = *ip - back - region->mapping.start + region->mapping.file_offset;
    if (!object_file_address_of(object->binary, offset, &address)) return STEP_FAILED;
    if (unwind_table_is_entry(&object->table, object->binary, address)) return STEP_OUTERMOST;
    enum step step = step_by_rules(walk, address + back, ip);
    if (step == STEP_INTERRUPTED) {
        walk->stack->depth--;
        push_label(walk, "[signal]");
    }
    return step;
}

static void walk_stack(struct walk *walk) {
    uint64_t ip = walk->start.ip;
    if (unw_init_remote(&walk->cursor, walk->unwinder->address_space, walk) != 0) return;
    for (enum step step = STEP_INTERRUPTED; step != STEP_OUTERMOST;) {
        if (step == STEP_FAILED || walk->stack->depth == MAX_DEPTH - 1) {
            push_label(walk, "[truncated]");
            return;
        }
        step = take_step(walk, step, &ip);
    }
}

void unwind_sample(struct unwinder *unwinder, const struct subject *subject,
                   const struct sample *sample, struct call_stack *stack) {
    struct walk walk = {.unwinder = unwinder, .subject = subject, .start = *sample, .stack = stack};
    *stack = (struct call_stack){0};
    if (sample->in_kernel) push_label(&walk, "[kernel]");
    if (sample->in_kernel && !sample->ip) return;
    if (prepare(unwinder)) walk_stack(&walk);
}

static bool read_registers(struct walk *walk) {
    for (int i = 0; i <= REGISTER_IP; i++) {
        uint64_t *value = i == REGISTER_IP ? &walk->start.ip : &walk->start.registers[i];
        if (_UPT_access_reg(walk->unwinder->address_space, i, value, 0, walk->stopped_task) != 0)
            return false;
    }
    return true;
}

void unwind_stopped(struct unwinder *unwinder, const struct subject *subject,
                    struct call_stack *stack) {
    struct walk walk = {.unwinder = unwinder, .subject = subject, .stack = stack};
    *stack = (struct call_stack){0};
    if (!prepare(unwinder) || !(walk.stopped_task = _UPT_create(subject->tid))) return;
    if (read_registers(&walk)) walk_stack(&walk);
    _UPT_destroy(walk.stopped_task);
}
