/* The executable memory that the process is known to have. The list may lack any of it, because
 * lookup.c asks papitree about an address that it can't find. It never has too much: memory is
 * forgotten before the system call that may take it away. */
#include "counters/sim/translator/runtime/code/within.h"
#include "counters/sim/translator/runtime/slot/slot.h"
#include "counters/sim/translator/runtime/threads/lock.h"

/* The last holder may have stopped half-way through moving the list. */
void code_lock(struct thread *thread) {
    struct process_code *code = &thread->process->code;
    if (!lock_take(&code->lock, thread)) return;
    tables_invalidate(thread, 0, USER_ADDRESS_END);
    code->executable_count = 0;
}

void code_unlock(struct thread *thread) {
    lock_give(&thread->process->code.lock, thread);
}

/* ---- The list ---- */

static struct executable *end_of(struct process *process) {
    return process->code.executables + process->code.executable_count;
}

/* The first that ends after the address. */
static struct executable *first_after(struct process *process, uint64_t address) {
    uint32_t low = 0;
    for (uint32_t high = process->code.executable_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (process->code.executables[middle].code.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return &process->code.executables[low];
}

struct executable *executables_find(struct process *process, uint64_t address) {
    struct executable *found = first_after(process, address);
    return found < end_of(process) && found->code.start <= address ? found : NULL;
}

/* Leaves two copies of `at`. */
static void open_gap(struct process *process, struct executable *at) {
    for (struct executable *to = end_of(process); to > at; to--) *to = to[-1];
    process->code.executable_count++;
}

static void close_gap(struct process *process, struct executable *at) {
    process->code.executable_count--;
    for (; at < end_of(process); at++) *at = at[1];
}

static void cut_start(struct code_region *code, uint64_t start) {
    code->file_offset += start - code->start;
    code->start = start;
}

/* A module's units jump straight to each other, so it can only be invalidated whole. */
void executables_make_changeable(struct thread *thread, struct executable *executable) {
    if (executable->module) tables_invalidate(thread, executable->code.start, executable->code.end);
    executable->code.from_file = false;
    executable->module = MODULE_CHANGEABLE;
}

/* Changeable code goes first, since a module that is found again has become changeable. */
static void make_room(struct thread *thread) {
    struct process *process = thread->process;
    if (process->code.executable_count < MAX_EXECUTABLES) return;
    struct executable *victim = process->code.executables;
    while (victim < end_of(process) - 1 && victim->code.from_file) victim++;
    tables_invalidate(thread, victim->code.start, victim->code.end);
    close_gap(process, victim);
}

/* A JIT compiler makes its pages executable one by one, which would fill the list. */
static void merge_with_next(struct process *process, struct executable *first) {
    const struct executable *next = first + 1;
    if (next == end_of(process) || first->code.end != next->code.start || first->code.from_file ||
        next->code.from_file)
        return;
    first->code.end = next->code.end;
    first->executed |= next->executed;
    close_gap(process, first + 1);
}

static void insert(struct process *process, struct code_region code, struct executable *at) {
    bool has_previous = at > process->code.executables;
    if (has_previous && at[-1].code.end > code.start) cut_start(&code, at[-1].code.end);
    if (at < end_of(process) && at->code.start < code.end) code.end = at->code.start;
    open_gap(process, at);
    *at = (struct executable){.code = code};
    merge_with_next(process, at);
    if (has_previous) merge_with_next(process, at - 1);
}

bool executables_add(struct thread *thread, const struct code_region *code, uint64_t address) {
    struct process *process = thread->process;
    code_lock(thread);
    make_room(thread);
    bool is_new = !executables_find(process, address);
    if (is_new) insert(process, *code, first_after(process, address));
    code_unlock(thread);
    return is_new;
}

/* Takes the range out of one that overlaps it, and returns the module that this was, if any. */
static unsigned remove_from(struct thread *thread, struct executable *at, uint64_t start,
                            uint64_t end) {
    struct code_region *code = &at->code;
    unsigned module = at->module;
    if (!module && at->executed)
        tables_invalidate(thread, start > code->start ? start : code->start,
                          end < code->end ? end : code->end);
    if (module) executables_make_changeable(thread, at);

    if (code->start < start && code->end > end) {
        open_gap(thread->process, at);
        cut_start(&at[1].code, end);
    }
    if (code->start < start)
        code->end = start;
    else if (code->end > end)
        cut_start(code, end);
    else
        close_gap(thread->process, at);
    return module;
}

void executables_forget(struct thread *thread, uint64_t start, uint64_t size) {
    struct process *process = thread->process;
    uint64_t end = round_up(start + size, PAGE_BYTES);
    if (start % PAGE_BYTES || end <= start) return; /* the kernel will refuse it */
    for (bool overlaps = true; overlaps;) {
        code_lock(thread);
        make_room(thread);
        struct executable *first = first_after(process, start);
        overlaps = first < end_of(process) && first->code.start < end;
        unsigned module = overlaps ? remove_from(thread, first, start, end) : 0;
        code_unlock(thread);
        if (!module || !is_followed(thread)) continue;
        request_of(thread)->module = module;
        request_send(thread, REQUEST_RELEASE);
    }
}

/* ---- Before a thread resumes ---- */

void code_apply_retirements(struct thread *thread) {
    struct process *process = thread->process;
    if (LOAD_ACQUIRE(process->cache->retirements) == LOAD_ACQUIRE(process->code.retirements))
        return;
    code_lock(thread);
    uint32_t retirements = LOAD_ACQUIRE(process->cache->retirements);
    for (struct executable *at = process->code.executables; at < end_of(process); at++)
        if (at->module && module_is_retired(cache_module(process->cache, at->module)))
            executables_make_changeable(thread, at);
    /* Only now, or another thread could resume before it has been alerted. */
    STORE_RELEASE(process->code.retirements, retirements);
    code_unlock(thread);
}

void code_leave_stale(struct thread *thread) {
    if (!LOAD_ACQUIRE(thread->code.stale.end)) return;
    locate_program(thread);
    code_lock(thread);
    tables_drop_stale(thread);
    code_unlock(thread);
}
