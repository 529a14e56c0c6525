/* Finds the translation of an address, asking papitree for whatever is missing. A result goes into
 * the thread's table under the lock, so that it can't outlive its mapping. */
#include <errno.h>

#include "counters/sim/translator/runtime/code/within.h"
#include "counters/sim/translator/runtime/slot/slot.h"

/* What has to be asked for before the address can be found. */
struct need {
    enum request_kind kind;
    uint32_t module, offset;
    uint64_t end; /* of the executable memory around the address */
    struct module_key key;
};

/* ---- With the lock ---- */

static bool is_in_use(const struct process *process, unsigned module) {
    for (uint32_t i = 0; i < process->code.executable_count; i++)
        if (process->code.executables[i].module == module) return true;
    return false;
}

/* Makes a file's code a module, or else changeable. False if papitree has to see `key` first. */
static bool find_module(struct thread *thread, struct executable *executable,
                        struct module_key *key) {
    struct process *process = thread->process;
    const struct code_region *code = &executable->code;
    *key = (struct module_key){
        .file = code->file,
        .file_offset = code->file_offset,
        .size = code->end - code->start,
        .fixed_address = code->end <= INT32_MAX ? (uint32_t)code->start : 0,
    };
    unsigned number;
    while ((number = cache_find_module(process->cache, key)) && is_in_use(process, number))
        key->instance++;
    if (!number) return false;
    uint32_t state = LOAD_ACQUIRE(cache_module(process->cache, number)->state);
    if (state == MODULE_UNCHECKED) return false;
    if (state == MODULE_SHARED) {
        process->module_bases[number] = code->start;
        executable->module = number;
    } else {
        executables_make_changeable(thread, executable);
    }
    return true;
}

/* A unit's comparisons see to its bytes, but not to their all being executable. */
static uint32_t find_changeable(struct thread *thread, const struct executable *executable,
                                uint64_t address) {
    struct process *process = thread->process;
    const struct unit *unit = tables_find_unit(process, address, thread->form);
    if (!unit) return 0;
    uint64_t last = address + unit->source_size - 1;
    if (last >= executable->code.end) {
        struct executable *next = executables_find(process, last);
        if (!next) return 0;
        next->executed = true;
    }
    /* With protection keys, PROT_EXEC alone forbids reading. A comparison's fault would be put
     * right, but the kernel resets the handler of a blocked SIGSEGV first. */
    if (process->code.has_execute_only && !is_readable(address, unit->source_size)) return 0;
    return unit->position;
}

/* The position of the translation; or 0, with what is needed. */
static uint32_t find(struct thread *thread, uint64_t address, struct need *need) {
    struct process *process = thread->process;
    struct executable *executable = executables_find(process, address);
    need->kind = REQUEST_MAPPING;
    if (!executable) return 0;
    need->kind = REQUEST_MODULE;
    if (executable->code.from_file && !executable->module &&
        !find_module(thread, executable, &need->key))
        return 0;

    executable->executed = true;
    need->kind = executable->module ? REQUEST_ENTRY : REQUEST_CHANGEABLE;
    need->module = executable->module;
    need->offset = (uint32_t)(address - executable->code.start);
    need->end = executable->code.end;
    if (!executable->module) return find_changeable(thread, executable, address);
    return cache_find_entry(process->cache, need->module, entry_key(need->offset, thread->form)) &
           ~ENTRY_CALLABLE;
}

/* ---- Requests. Each that returns false has found that fetching the instruction would fault. ----
 */

static bool ask_for_mapping(struct thread *thread, uint64_t address) {
    struct translation_request *request = request_of(thread);
    request->address = address;
    enum native_reason failure = request_send(thread, REQUEST_MAPPING);
    if (failure) go_native(thread, failure);
    struct code_region code = {.start = request->address, .end = request->end};
    if (address < code.start || address >= code.end) return false;
    if (executables_add(thread, &code, address)) send_mapping(thread, MESSAGE_CODE, &code, -1);
    return true;
}

/* Code that papitree can't read from its file is taken from the process's memory instead. */
static void ask_about_module(struct thread *thread, uint64_t address, const struct need *need) {
    struct translation_request *request = request_of(thread);
    request->address = address;
    if (need->kind == REQUEST_MODULE) {
        request->key = need->key;
    } else {
        request->module = need->module;
        request->offset = need->offset;
    }
    enum native_reason failure = request_send(thread, need->kind);
    if (!failure) return;
    if (failure != NATIVE_UNREADABLE_CODE) go_native(thread, failure);
    code_lock(thread);
    struct executable *executable = executables_find(thread->process, address);
    if (executable) executables_make_changeable(thread, executable);
    code_unlock(thread);
}

/* For a page that can't be read: whether it lies beyond its file's end, in a guard region or the
 * like, and so can't be run either. For a mere lack of read permission, and before Linux 5.14,
 * MADV_POPULATE_READ gives EINVAL. */
static bool has_no_contents(uint64_t address) {
    enum { ADVICE_POPULATE_READ = 22 };
    long result = KERNEL(SYS_madvise, address & -PAGE_BYTES, PAGE_BYTES, ADVICE_POPULATE_READ);
    return result == -EFAULT || result == -EHWPOISON || result == -ENOMEM;
}

/* How many of the bytes at an address can be read, of those that one unit could take. */
static uint64_t readable_size(uint64_t address, uint64_t end) {
    uint64_t size = end - address < MAX_CHANGEABLE_BYTES ? end - address : MAX_CHANGEABLE_BYTES;
    if (is_readable(address, size)) return size;
    return is_readable(address, 1) ? PAGE_BYTES - address % PAGE_BYTES : 0;
}

/* The answer could be anyone's doing, so it is trusted only as far as the sealed cache bears it
 * out. The unit itself compares the bytes. */
static void take_unit(struct thread *thread, uint64_t address, uint64_t number) {
    struct process *process = thread->process;
    if (number >= LOAD_ACQUIRE(process->cache->unit_count)) return;
    const struct unit *unit = &cache_units(process->cache)[number];
    if (unit->module != MODULE_CHANGEABLE || unit->start != address) return;
    code_lock(thread);
    tables_add_unit(process, unit);
    code_unlock(thread);
}

static bool ask_for_changeable(struct thread *thread, uint64_t address, uint64_t end) {
    if (end - address < MAX_INSTRUCTION_LENGTH && ask_for_mapping(thread, end))
        end = address + MAX_INSTRUCTION_LENGTH;
    struct translation_request *request = request_of(thread);
    uint64_t size = readable_size(address, end);
    request->address = address;
    request->size = (uint32_t)size;
    memcpy(request->bytes, (const void *)address, size);
    enum native_reason failure = request_send(thread, REQUEST_CHANGEABLE);
    /* The instruction does not end within those bytes. */
    if (failure == NATIVE_UNREADABLE_CODE &&
        (address + size == end || has_no_contents(address + size)))
        return false;
    if (failure) go_native(thread, failure);
    take_unit(thread, address, LOAD_ACQUIRE(request->address));
    return true;
}

uint64_t lookup(struct thread *thread, uint64_t address) {
    for (;;) {
        struct need need;
        need.module = need.offset = need.end = 0;
        code_lock(thread);
        uint32_t position = find(thread, address, &need);
        uint64_t translation = (uintptr_t)thread->process->cache + position;
        if (position) tables_add_jump(thread, address, translation);
        code_unlock(thread);
        if (position) return translation;

        if (!is_followed(thread)) go_native(thread, NATIVE_LET_GO);
        switch (need.kind) {
        case REQUEST_MAPPING:
            if (!ask_for_mapping(thread, address)) return 0;
            break;
        case REQUEST_CHANGEABLE:
            if (!ask_for_changeable(thread, address, need.end)) return 0;
            break;
        default: ask_about_module(thread, address, &need);
        }
    }
}

void lookup_forget_unit(struct thread *thread, uint32_t position) {
    const struct unit *unit;
    cache_locate(thread->process->cache, position, &unit);
    if (unit->module != MODULE_CHANGEABLE) return;
    code_lock(thread);
    tables_drop_unit(thread, unit);
    code_unlock(thread);
}
