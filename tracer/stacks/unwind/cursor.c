#include "tracer/stacks/unwind/cursor.h"

#include <libunwind-ptrace.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "base/memory.h"
#include "base/task_memory.h"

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

/* Decoded CFI points into .eh_frame. To be shared between processes, it is decoded as if
 * every object were loaded here, where no stack can be. */
#define WINDOW_START (UINT64_C(1) << 62)
#define WINDOW_BYTES (UINT64_C(1) << 40)
#define TABLE_START (WINDOW_BYTES / 2)

enum { MAX_READS = 1 << 21 }; /* for each stack, since damaged CFI can loop */

struct rules {
    bool decoded, signal_frame;
    void *state; /* libunwind's; NULL if there are none */
};

struct cfi_cache {
    unw_addr_space_t address_space; /* made on first use */
    struct rules *by_place;
    size_t count;
};

struct cfi_cache *cfi_cache_create(void) {
    return xcalloc(1, sizeof(struct cfi_cache));
}

void cfi_cache_destroy(struct cfi_cache *cache) {
    if (cache->address_space) unw_destroy_addr_space(cache->address_space);
    for (size_t i = 0; i < cache->count; i++) free(cache->by_place[i].state);
    free(cache->by_place);
    free(cache);
}

static bool read_copy(const void *copy, size_t size, uint64_t offset, unw_word_t *value) {
    if (size < sizeof *value || offset > size - sizeof *value) return false;
    memcpy(value, (const char *)copy + offset, sizeof *value);
    return true;
}

static bool read_stack(const struct cursor *cursor, uint64_t address, unw_word_t *value) {
    const struct sample *start = &cursor->start;
    if (!cursor->tid)
        return read_copy(start->stack, start->stack_size, address - start->stack_address, value);
    return task_memory_read(cursor->tid, address, value, sizeof *value) == sizeof *value;
}

static bool read_object(struct object *object, uint64_t address, unw_word_t *value) {
    if (address < TABLE_START)
        return object_file_read(object->binary, address, value, sizeof *value);
    const struct eh_frame_index *table = &object->table;
    return read_copy(table->entries, table->count * sizeof *table->entries, address - TABLE_START,
                     value);
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                      void *context) {
    (void)space;
    struct cursor *cursor = context;
    if (write || ++cursor->reads > MAX_READS) return -UNW_EINVAL;
    bool read = cursor->object && address - WINDOW_START < WINDOW_BYTES
                    ? read_object(cursor->object, address - WINDOW_START, value)
                    : read_stack(cursor, address, value);
    return read ? 0 : -UNW_EINVAL;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                      void *context) {
    (void)space;
    const struct cursor *cursor = context;
    if (write || number < 0 || number > REGISTER_IP) return -UNW_EBADREG;
    *value = number == REGISTER_IP ? cursor->start.ip : cursor->start.registers[number];
    return 0;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_rules, void *context) {
    const struct eh_frame_index *table = &((struct cursor *)context)->object->table;
    if (ip - WINDOW_START >= WINDOW_BYTES) return -UNW_ENOINFO;
    unw_dyn_info_t index = {
        .start_ip = WINDOW_START,
        .end_ip = WINDOW_START + WINDOW_BYTES,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti.segbase = WINDOW_START + table->base,
        .u.rti.table_data = WINDOW_START + TABLE_START,
        .u.rti.table_len = table->count * sizeof(struct eh_frame_entry) / sizeof(unw_word_t),
    };
    return search_unwind_table(space, ip, &index, info, need_rules, context);
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *context) {
    (void)space, (void)info, (void)context;
}

static int no_dynamic_info(unw_addr_space_t space, unw_word_t *address, void *context) {
    (void)space, (void)address, (void)context;
    return -UNW_ENOINFO;
}

static bool prepare(struct cfi_cache *cache) {
    static unw_accessors_t accessors = {
        .find_proc_info = find_proc_info,
        .put_unwind_info = put_unwind_info,
        .get_dyn_info_list_addr = no_dynamic_info,
        .access_mem = access_mem,
        .access_reg = access_reg,
    };
    if (!cache->address_space) cache->address_space = unw_create_addr_space(&accessors, 0);
    return cache->address_space != NULL;
}

static bool begin(struct cursor *cursor) {
    cursor->ip = cursor->start.ip;
    return unw_init_remote(&cursor->frame, cursor->cache->address_space, cursor) == 0;
}

bool cursor_open_sample(struct cursor *cursor, struct cfi_cache *cache,
                        const struct sample *sample) {
    *cursor = (struct cursor){.cache = cache, .start = *sample};
    return prepare(cache) && begin(cursor);
}

/* libunwind-ptrace would take a 32-bit task's registers for ours. */
static bool has_native_registers(pid_t tid) {
    struct user_regs_struct registers;
    struct iovec place = {&registers, sizeof registers};
    return ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &place) == 0 &&
           place.iov_len == sizeof registers;
}

bool cursor_open_stopped(struct cursor *cursor, struct cfi_cache *cache, pid_t tid) {
    *cursor = (struct cursor){.cache = cache, .tid = tid};
    void *task = has_native_registers(tid) && prepare(cache) ? _UPT_create(tid) : NULL;
    if (!task) return false;
    bool read = true;
    for (int i = 0; read && i <= REGISTER_IP; i++) {
        uint64_t *value = i == REGISTER_IP ? &cursor->start.ip : &cursor->start.registers[i];
        read = _UPT_access_reg(cache->address_space, i, value, 0, task) == 0;
    }
    _UPT_destroy(task);
    return read && begin(cursor);
}

struct wanted_state {
    uint64_t ip;
    void *state;
};

static int keep_state(void *context, void *state, size_t size, unw_word_t start, unw_word_t end) {
    struct wanted_state *wanted = context;
    if (wanted->ip < start || wanted->ip >= end) return 0;
    wanted->state = memcpy(xcalloc(1, size), state, size);
    return -UNW_ESTOPUNWIND;
}

static struct rules decode(const struct cursor *cursor, uint64_t address) {
    struct wanted_state wanted = {.ip = WINDOW_START + address};
    struct cursor probe = {.cache = cursor->cache, .object = cursor->object, .start.ip = wanted.ip};
    if (begin(&probe)) unw_reg_states_iterate(&probe.frame, keep_state, &wanted);
#if defined(__aarch64__)
    /* libunwind knows the sigreturn trampoline by its instructions, so it needs the return address
     * itself, and a place is that address less 1. */
    probe.start.ip += probe.start.ip % 2;
    begin(&probe);
#endif
    return (struct rules){true, unw_is_signal_frame(&probe.frame) > 0, wanted.state};
}

static int apply(struct cursor *cursor, const struct rules *rules, uint64_t address) {
#if defined(__aarch64__)
    if (rules->signal_frame) {
        /* This sets the cursor's IP, though access_mem refuses the write to the stack. */
        unw_set_reg(&cursor->frame, UNW_REG_IP, WINDOW_START + address + address % 2);
        return unw_step(&cursor->frame);
    }
#endif
    (void)address;
    return rules->state ? unw_apply_reg_state(&cursor->frame, rules->state) : -UNW_ENOINFO;
}

enum step cursor_step(struct cursor *cursor, struct object *object, uint32_t place,
                      uint64_t address) {
    struct cfi_cache *cache = cursor->cache;
    while (cache->count <= place) (void)APPEND(cache->by_place, cache->count);
    struct rules *rules = &cache->by_place[place];
    cursor->object = object;
    if (!rules->decoded) *rules = decode(cursor, address);
    int result = apply(cursor, rules, address);
    cursor->object = NULL;

    if (result == -UNW_ENOINFO) return STEP_NO_CFI;
    if (result < 0 || unw_get_reg(&cursor->frame, UNW_REG_IP, &cursor->ip) != 0) return STEP_FAILED;
    cursor->ip &= CODE_ADDRESS_MASK;
    return rules->signal_frame ? STEP_INTERRUPTED : result == 0 ? STEP_OUTERMOST : STEP_CALLER;
}

#if defined(__aarch64__)
/* unw_get_reg takes this register's number to mean the frame's own address. 0 if unknown. */
static uint64_t link_register(struct cursor *cursor) {
    unw_save_loc_t where;
    unw_word_t link = 0;
    if (unw_get_save_loc(&cursor->frame, UNW_AARCH64_X30, &where) != 0) return 0;
    if (where.type == UNW_SLT_MEMORY) read_stack(cursor, where.u.addr, &link);
    if (where.type == UNW_SLT_REG) access_reg(NULL, where.u.regnum, &link, 0, cursor);
    return link & CODE_ADDRESS_MASK;
}
#endif

/* libunwind can't be told of a step, so it begins anew with the caller's registers. */
static struct sample present_registers(struct cursor *cursor) {
    struct sample present = cursor->start;
    for (int i = 0; i < REGISTER_IP; i++) unw_get_reg(&cursor->frame, i, &present.registers[i]);
    return present;
}

static enum step begin_at(struct cursor *cursor, const struct sample *caller) {
    cursor->start = *caller;
    return begin(cursor) ? STEP_CALLER : STEP_FAILED;
}

enum step cursor_step_over(struct cursor *cursor, uint64_t frame_bytes) {
    struct sample caller = present_registers(cursor);
    caller.registers[REGISTER_SP] += frame_bytes;
#if defined(__x86_64__)
    if (!read_stack(cursor, caller.registers[REGISTER_SP], &caller.ip)) return STEP_FAILED;
    caller.registers[REGISTER_SP] += sizeof caller.ip;
#else
    caller.ip = caller.registers[UNW_AARCH64_X30] = link_register(cursor);
#endif
    return begin_at(cursor, &caller);
}

enum step cursor_step_by_frame_pointer(struct cursor *cursor) {
    struct sample caller = present_registers(cursor);
    struct frame_chain chain = cursor_chain(cursor);
    if (!cursor_chain_next(cursor, &chain, &caller.ip)) return STEP_FAILED;
    caller.registers[REGISTER_FP] = chain.fp;
    caller.registers[REGISTER_SP] = chain.floor;
    return begin_at(cursor, &caller);
}

uint64_t cursor_unsaved_return(struct cursor *cursor) {
#if defined(__aarch64__)
    struct frame_chain chain = cursor_chain(cursor);
    uint64_t link = link_register(cursor), saved = 0;
    cursor_chain_next(cursor, &chain, &saved);
    return link == saved ? 0 : link;
#else
    (void)cursor;
    return 0;
#endif
}

struct frame_chain cursor_chain(struct cursor *cursor) {
    struct frame_chain chain = {0, UINT64_MAX};
    unw_get_reg(&cursor->frame, REGISTER_FP, &chain.fp);
    unw_get_reg(&cursor->frame, REGISTER_SP, &chain.floor);
    return chain;
}

bool cursor_chain_next(struct cursor *cursor, struct frame_chain *chain, uint64_t *return_address) {
    uint64_t fp = chain->fp;
    if (fp < chain->floor || fp % sizeof fp || !read_stack(cursor, fp, &chain->fp) ||
        !read_stack(cursor, fp + sizeof fp, return_address))
        return false;
    chain->floor = fp + 2 * sizeof fp;
    *return_address &= CODE_ADDRESS_MASK;
    return true;
}
