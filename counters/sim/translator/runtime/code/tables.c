/* The tables that lead from the program's addresses to their translations without a request. Each
 * thread has those that dispatch.S searches, and the process has one for changeable code. */
#include "counters/sim/translator/runtime/code/within.h"
#include "counters/sim/translator/runtime/threads/threads.h"

/* ---- A thread's jumps and returns ---- */

/* The key of an address that no program can have. */
#define NON_CANONICAL 0x5a5a5a5a5a5a5a5aULL

struct jump_entry {
    uint64_t key, translation;
};

static enum form last_form(const struct thread *thread) {
    return thread->process->settings.has_light_form ? FORM_LIGHT : FORM_FULL;
}

static uintptr_t arrays_of(const struct thread *thread, enum form form) {
    return (uintptr_t)thread + form * TO_LIGHT_ARRAYS;
}

/* As find_and_jump in dispatch.S computes it. */
static struct jump_entry *jump_entry_of(uintptr_t arrays, uint64_t address) {
    struct jump_entry *table = (struct jump_entry *)(arrays + THREAD_JUMPS);
    return &table[(address + (address >> 8 & 0xff)) % JUMP_ENTRIES];
}

/* A key is the complement of its address, so a zeroed entry would match a jump to -1. The entry
 * that such a jump looks at is emptied with the key of -2 instead, which belongs to another entry.
 * Only keys are cleared, since the thread may be between its comparison and its jump. */
static void clear_jump(uintptr_t arrays, struct jump_entry *entry) {
    STORE_RELEASE(entry->key, entry == jump_entry_of(arrays, UINT64_MAX));
}

void tables_add_jump(struct thread *thread, uint64_t address, uint64_t translation) {
    *jump_entry_of(arrays_of(thread, thread->form), address) =
        (struct jump_entry){~address, translation};
}

static void clear_range_in(uintptr_t arrays, struct address_range range) {
    uint64_t size = range.end - range.start;
    struct jump_entry *jumps = jump_entry_of(arrays, 0);
    for (unsigned i = 0; i < JUMP_ENTRIES; i++)
        if (~jumps[i].key - range.start < size) clear_jump(arrays, &jumps[i]);
    uint64_t *keys = (uint64_t *)(arrays + THREAD_RETURN_KEYS);
    for (unsigned i = 0; i < RETURN_ARRAY_SIZE / sizeof *keys; i++)
        if (~keys[i] - range.start <= size) STORE_RELEASE(keys[i], NON_CANONICAL);
}

/* `last` is passed in, since another thread's memory turns to zeroes if that exits. */
static void clear_range(const struct thread *thread, enum form last, struct address_range range) {
    for (enum form form = FORM_FULL; form <= last; form++)
        clear_range_in(arrays_of(thread, form), range);
}

/* ---- Invalidation ---- */

static uint64_t *word_of_user(struct process *process, uint32_t number) {
    return &process->code.users[number / 64];
}

static void add_user(struct process *process, uint32_t number) {
    __atomic_fetch_or(word_of_user(process, number), 1ULL << number % 64, __ATOMIC_SEQ_CST);
}

/* Without the lock, since the thread may not run yet. */
void lookup_start(struct thread *thread) {
    uint32_t *words = &thread->process->code.user_words, needed = thread->life.number / 64 + 1;
    for (enum form form = FORM_FULL; form <= last_form(thread); form++)
        clear_jump(arrays_of(thread, form), jump_entry_of(arrays_of(thread, form), UINT64_MAX));
    for (uint32_t seen = LOAD_ACQUIRE(*words); seen < needed;)
        __atomic_compare_exchange_n(words, &seen, needed, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST);
    add_user(thread->process, thread->life.number);
}

static void widen(struct address_range *range, struct address_range added) {
    if (!range->end || added.start < range->start) range->start = added.start;
    if (added.end > range->end) STORE_RELEASE(range->end, added.end);
}

static void alert(struct thread *user, struct address_range range) {
    widen(&user->code.stale, range);
    thread_alert(user);
}

/* A thread that is not running will see the alert before it next uses its tables. It is told only
 * once, so that idle threads cost a JIT compiler nothing. */
static void tell_user(struct thread *teller, uint32_t number, struct address_range range) {
    struct process *process = teller->process;
    struct thread *user = thread_by_number(process, number);
    alert(user, range);
    if (__atomic_load_n(&user->life.phase, __ATOMIC_SEQ_CST) == PHASE_RUNNING) {
        if (user != teller) clear_range(user, last_form(teller), range);
        return;
    }
    __atomic_fetch_and(word_of_user(process, number), ~(1ULL << number % 64), __ATOMIC_SEQ_CST);
    alert(user, range); /* it may have exited since, and a new thread have taken its number */
}

void tables_invalidate(struct thread *thread, uint64_t start, uint64_t end) {
    struct process_code *code = &thread->process->code;
    /* A unit of changeable code may reach into the range from before it. */
    struct address_range range = {start > MAX_CHANGEABLE_BYTES ? start - MAX_CHANGEABLE_BYTES : 0,
                                  end};
    widen(&code->invalidated, range);
    for (uint32_t word = 0; word < LOAD_ACQUIRE(code->user_words); word++)
        for (uint64_t bits = LOAD_ACQUIRE(code->users[word]); bits; bits &= bits - 1)
            tell_user(thread, word * 64 + (unsigned)__builtin_ctzll(bits), range);
}

/* Even if another thread has cleared our tables, we may have run on in stale code since, and added
 * return addresses. */
void tables_drop_stale(struct thread *thread) {
    struct process *process = thread->process;
    uint32_t number = thread->life.number;
    bool told_of_all = LOAD_ACQUIRE(*word_of_user(process, number)) >> number % 64 & 1;
    clear_range(thread, last_form(thread),
                told_of_all ? thread->code.stale : process->code.invalidated);
    thread->code.stale = (struct address_range){0};
    add_user(process, number);
}

/* ---- The process's changeable code ---- */

/* The table is set-associative. A way holds 1 + a unit's number, below more bits of the hash. */
enum { TAG_BITS = 32 - UNIT_NUMBER_BITS, NUMBER_MASK = (1 << UNIT_NUMBER_BITS) - 1 };

/* Each `key` is a changeable_key. */
static uint32_t *set_of(struct process *process, uint64_t key) {
    return process->code.changeable_units[hash_bits(key, UNIT_SET_BITS)];
}

static uint32_t tag_of(uint64_t key) {
    return hash_bits(key, UNIT_SET_BITS + TAG_BITS) << UNIT_NUMBER_BITS;
}

static uint64_t key_of(const struct unit *unit) {
    return changeable_key(unit->start, unit->form);
}

static const struct unit *unit_in(const struct process *process, uint32_t way) {
    return &cache_units(process->cache)[(way & NUMBER_MASK) - 1];
}

static uint32_t *find_way(struct process *process, uint64_t key) {
    uint32_t *set = set_of(process, key), tag = tag_of(key);
    for (uint32_t *way = set; way < set + UNIT_WAYS; way++)
        if ((*way & ~NUMBER_MASK) == tag && *way && key_of(unit_in(process, *way)) == key)
            return way;
    return NULL;
}

const struct unit *tables_find_unit(struct process *process, uint64_t address, enum form form) {
    const uint32_t *way = find_way(process, changeable_key(address, form));
    return way ? unit_in(process, *way) : NULL;
}

/* A full set gives up its oldest unit. */
void tables_add_unit(struct process *process, const struct unit *unit) {
    uint32_t *set = set_of(process, key_of(unit)), *chosen = find_way(process, key_of(unit));
    if (!chosen) {
        chosen = set;
        for (uint32_t *way = set; way < set + UNIT_WAYS; way++)
            if ((*way & NUMBER_MASK) < (*chosen & NUMBER_MASK)) chosen = way;
    }
    *chosen = tag_of(key_of(unit)) | (uint32_t)(unit - cache_units(process->cache) + 1);
}

void tables_drop_unit(struct thread *thread, const struct unit *unit) {
    struct process *process = thread->process;
    uint32_t *way = find_way(process, key_of(unit));
    if (way && unit_in(process, *way) == unit) *way = 0;
    uintptr_t arrays = arrays_of(thread, unit->form);
    struct jump_entry *jump = jump_entry_of(arrays, unit->start);
    if (jump->translation == (uintptr_t)process->cache + unit->position) clear_jump(arrays, jump);
}
