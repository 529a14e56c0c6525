/* The executable memory that the process is known to have. The list may lack any of it, because
 * lookup.c asks papitree about an address that it can't find. It never has too much: a region is
 * forgotten before the system call that may take it away. */
#include "counters/sim/translator/runtime/code/code.h"
#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/threads/lock.h"
#include "counters/sim/translator/runtime/threads/threads.h"

/* The first region that ends after the address. */
static struct region *first_after(struct process *process, uint64_t address) {
    uint32_t low = 0;
    for (uint32_t high = process->code.region_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (process->code.regions[middle].code.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return &process->code.regions[low];
}

static struct region *end_of(struct process *process) {
    return process->code.regions + process->code.region_count;
}

struct region *regions_find(struct process *process, uint64_t address) {
    struct region *region = first_after(process, address);
    return region < end_of(process) && region->code.start <= address ? region : NULL;
}

/* No thread can reach the code's translations once this returns, and any that is in them leaves at
 * its next check. */
static void invalidate(struct process *process, uint64_t start, uint64_t end) {
    struct thread *thread;
    for (uint32_t number = 0; (thread = threads_next(process, &number));) {
        lookup_forget_range(thread, start, end);
        if (!thread->code.stale_end || start < thread->code.stale_start)
            thread->code.stale_start = start;
        if (end > thread->code.stale_end) STORE_RELEASE(thread->code.stale_end, end);
        thread_alert(thread);
    }
}

/* The last holder may have stopped half-way through moving the list. */
void code_lock(struct thread *thread) {
    struct process *process = thread->process;
    if (!lock_take(&process->code.lock, thread)) return;
    invalidate(process, 1, UINT64_MAX - 1);
    process->code.region_count = 0;
}

void code_unlock(struct thread *thread) {
    lock_give(&thread->process->code.lock, thread);
}

/* A module's units jump straight to each other, so it can only be invalidated whole. */
void regions_make_changeable(struct process *process, struct region *region) {
    if (region->module) invalidate(process, region->code.start, region->code.end);
    region->code.from_file = false;
    region->module = MODULE_CHANGEABLE;
}

static void open_gap(struct process *process, struct region *at) {
    memmove(at + 1, at, (size_t)(end_of(process) - at) * sizeof *at);
    process->code.region_count++;
}

static void remove_region(struct process *process, struct region *at) {
    process->code.region_count--;
    memmove(at, at + 1, (size_t)(end_of(process) - at) * sizeof *at);
}

static void cut_start(struct code_region *code, uint64_t start) {
    code->file_offset += start - code->start;
    code->start = start;
}

/* Any region but a module can be found again. */
static void make_room(struct process *process) {
    if (process->code.region_count < MAX_REGIONS) return;
    struct region *victim = process->code.regions;
    while (victim < end_of(process) - 1 && victim->code.from_file) victim++;
    invalidate(process, victim->code.start, victim->code.end);
    remove_region(process, victim);
}

void regions_add(struct thread *thread, const struct code_region *code, uint64_t address) {
    struct process *process = thread->process;
    code_lock(thread);
    make_room(process);
    if (!regions_find(process, address)) {
        struct region added = {.code = *code}, *next = first_after(process, address);
        if (next > process->code.regions && next[-1].code.end > code->start)
            cut_start(&added.code, next[-1].code.end);
        if (next < end_of(process) && next->code.start < code->end)
            added.code.end = next->code.start;
        open_gap(process, next);
        *next = added;
    }
    code_unlock(thread);
}

void code_add_at_exec(struct thread *thread, const struct code_region *code) {
    uint32_t place = module_index_start(&code->file);
    bool used = cache_next_module(thread->process->cache, &code->file, &place);
    if (code->from_file)
        tell_model(thread, used ? MEMORY_MAPPED_USED_FILE : MEMORY_MAPPED_FILE, code->file_start,
                   code->file_end - code->file_start);
    regions_add(thread, code, code->start);
}

void code_release(struct process *process) {
    uint64_t start = round_up((uintptr_t)&process->code, PAGE_BYTES);
    KERNEL(SYS_munmap, start, (uintptr_t)process + IMAGE_RUNTIME - start);
}

void regions_forget(struct thread *thread, uint64_t start, uint64_t size) {
    struct process *process = thread->process;
    uint64_t end = round_up(start + size, PAGE_BYTES);
    if (start % PAGE_BYTES || end <= start) return; /* the kernel will refuse it */
    code_lock(thread);
    make_room(process);
    for (struct region *region = first_after(process, start);
         region < end_of(process) && region->code.start < end;) {
        struct code_region *code = &region->code;
        if (region->module)
            regions_make_changeable(process, region);
        else if (region->executed)
            invalidate(process, start > code->start ? start : code->start,
                       end < code->end ? end : code->end);

        if (code->start < start && code->end > end) open_gap(process, region);
        if (code->start < start) {
            code->end = start;
            region++;
        } else if (code->end > end) {
            cut_start(code, end);
        } else {
            remove_region(process, region);
        }
        if (region < end_of(process) && region->code.start < start) cut_start(&region->code, end);
    }
    code_unlock(thread);
}

/* The thread that invalidated the code has cleared our tables, but we may have run on in it since,
 * and added return addresses. */
void code_leave_stale(struct thread *thread) {
    if (!LOAD_ACQUIRE(thread->code.stale_end)) return;
    locate_program(thread);
    code_lock(thread);
    lookup_forget_range(thread, thread->code.stale_start, thread->code.stale_end);
    thread->code.stale_start = thread->code.stale_end = 0;
    code_unlock(thread);
}

void code_apply_retirements(struct thread *thread) {
    struct process *process = thread->process;
    if (LOAD_ACQUIRE(process->cache->retirements) == process->code.retirements) return;
    code_lock(thread);
    process->code.retirements = LOAD_ACQUIRE(process->cache->retirements);
    for (struct region *region = process->code.regions; region < end_of(process); region++)
        if (region->module && LOAD_ACQUIRE(cache_module(process->cache, region->module)->retired))
            regions_make_changeable(process, region);
    code_unlock(thread);
}
