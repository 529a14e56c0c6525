/* Finds the translation of an address, asking papitree for whatever is missing. A result goes into
 * the thread's table under the process's lock, so that it can't outlive its region. */
#include "counters/sim/translator/runtime/code/code.h"
#include "counters/sim/translator/runtime/go_native.h"
#include "counters/sim/translator/runtime/kernel/kernel.h"
#include "counters/sim/translator/runtime/slot/slot.h"

#define NON_CANONICAL 0x5a5a5a5a5a5a5a5aULL

static struct jump_entry *jump_table(const struct thread *thread) {
    return (struct jump_entry *)((uintptr_t)thread + THREAD_JUMPS);
}

/* As find_and_jump in dispatch.S computes it. */
static unsigned jump_index(uint64_t address) {
    return (address + (address >> 8 & 0xff)) % JUMP_ENTRIES;
}

static struct jump_entry *changeable_entry(struct process *process, uint64_t address) {
    return &process->code.changeable[hash_bits(address, CHANGEABLE_BITS)];
}

static uint64_t in_cache(const struct process *process, uint32_t host) {
    return (uintptr_t)process->cache + host;
}

/* A key of 0 stands for the address -1, so that one's place is marked with a key from elsewhere. */
static void clear_jump(struct thread *thread, unsigned index) {
    STORE_RELEASE(jump_table(thread)[index].key, index == jump_index(UINT64_MAX));
}

void lookup_start(struct thread *thread) {
    clear_jump(thread, jump_index(UINT64_MAX));
}

/* Only keys are cleared: the thread may be between its comparison and its jump. */
void lookup_forget_range(struct thread *thread, uint64_t start, uint64_t end) {
    struct jump_entry *jumps = jump_table(thread);
    for (unsigned i = 0; i < JUMP_ENTRIES; i++)
        if (~jumps[i].key - start < end - start) clear_jump(thread, i);
    uint64_t *keys = (uint64_t *)((uintptr_t)thread + THREAD_RETURN_KEYS);
    for (unsigned i = 0; i < RETURN_ARRAY_SIZE / sizeof *keys; i++)
        if (~keys[i] - start <= end - start) STORE_RELEASE(keys[i], NON_CANONICAL);
}

void lookup_forget_unit(struct thread *thread, uint32_t host) {
    struct process *process = thread->process;
    const struct unit *unit;
    cache_locate(process->cache, host, &unit);
    if (unit->module != MODULE_CHANGEABLE) return;
    code_lock(thread);
    uint64_t stale = in_cache(process, unit->position);
    struct jump_entry *latest = changeable_entry(process, unit->start);
    if (latest->host == stale) *latest = (struct jump_entry){0};
    if (jump_table(thread)[jump_index(unit->start)].host == stale)
        clear_jump(thread, jump_index(unit->start));
    code_unlock(thread);
}

static bool is_in_use(const struct process *process, unsigned module) {
    for (uint32_t i = 0; i < process->code.region_count; i++)
        if (process->code.regions[i].module == module) return true;
    return false;
}

/* Makes a file's region a module, or else changeable. False if papitree has to add `key` first. */
static bool find_module(struct process *process, struct region *region, struct module_key *key) {
    const struct code_region *code = &region->code;
    *key = (struct module_key){
        .file = code->file,
        .file_offset = code->file_offset,
        .size = code->end - code->start,
        .fixed_address = code->end <= INT32_MAX ? (uint32_t)code->start : 0,
    };
    unsigned module;
    while ((module = cache_find_module(process->cache, key)) && is_in_use(process, module))
        key->instance++;
    if (!module) return false;
    if (LOAD_ACQUIRE(cache_module(process->cache, module)->retired)) {
        regions_make_changeable(process, region);
        return true;
    }
    process->module_bases[module] = code->start;
    region->module = module;
    return true;
}

/* What has to be asked for before the address can be found. */
struct need {
    enum request_kind kind;
    unsigned module;
    uint64_t address, end;
    struct module_key key;
};

static uint64_t find(struct process *process, uint64_t address, struct need *need) {
    struct region *region = regions_find(process, address);
    need->kind = REQUEST_MAPPING;
    need->address = address;
    if (!region) return 0;

    if (region->code.from_file && !region->module && !find_module(process, region, &need->key)) {
        need->kind = REQUEST_MODULE;
        return 0;
    }
    region->executed = true;
    if (region->module) {
        need->kind = REQUEST_ENTRY;
        need->module = region->module;
        need->address = address - region->code.start;
        uint32_t entry = cache_find_entry(process->cache, region->module, (uint32_t)need->address);
        return entry ? in_cache(process, entry & ~ENTRY_CALLABLE) : 0;
    }
    need->kind = REQUEST_CHANGEABLE;
    need->end = region->code.end;
    const struct jump_entry *entry = changeable_entry(process, address);
    return entry->key == ~address ? entry->host : 0;
}

/* False if the address is not executable. */
static bool ask_for_mapping(struct thread *thread, uint64_t address) {
    struct translation_request *request = &thread->slot.shared->request;
    request->address = address;
    enum native_reason failure = request_send(thread, REQUEST_MAPPING);
    if (failure) go_native(thread, failure);
    struct code_region code = {.start = request->address, .end = request->end};
    if (address < code.start || address >= code.end) return false;
    regions_add(thread, &code, address);
    send_mapping(thread, MESSAGE_CODE, &code, -1);
    return true;
}

static void ask_for_module(struct thread *thread, const struct need *need) {
    thread->slot.shared->request.address = need->address;
    thread->slot.shared->request.key = need->key;
    if (!request_send(thread, REQUEST_MODULE)) return;
    code_lock(thread);
    struct region *region = regions_find(thread->process, need->address);
    if (region) regions_make_changeable(thread->process, region);
    code_unlock(thread);
}

static void ask_for_entry(struct thread *thread, const struct need *need) {
    thread->slot.shared->request.module = need->module;
    thread->slot.shared->request.address = need->address;
    enum native_reason failure = request_send(thread, REQUEST_ENTRY);
    if (failure) go_native(thread, failure);
}

static uint64_t changeable_size(struct thread *thread, const struct need *need) {
    uint64_t size = need->end - need->address;
    if (size < MAX_INSTRUCTION_LENGTH && ask_for_mapping(thread, need->end))
        size = MAX_INSTRUCTION_LENGTH;
    if (size > MAX_CHANGEABLE_BYTES) size = MAX_CHANGEABLE_BYTES;
    if (is_readable(need->address, size)) return size;
    if (!is_readable(need->address, 1)) go_native(thread, NATIVE_UNREADABLE_CODE);
    return PAGE_BYTES - need->address % PAGE_BYTES;
}

/* The answer could be anyone's doing, so it is trusted only as far as the sealed cache bears it
 * out. The unit itself compares the bytes. */
static void ask_for_changeable(struct thread *thread, const struct need *need) {
    struct process *process = thread->process;
    struct translation_request *request = &thread->slot.shared->request;
    uint64_t size = changeable_size(thread, need);
    request->address = need->address;
    request->size = (uint32_t)size;
    memcpy(request->bytes, (const void *)need->address, size);
    enum native_reason failure = request_send(thread, REQUEST_CHANGEABLE);
    if (failure) go_native(thread, failure);

    uint64_t number = LOAD_ACQUIRE(request->address);
    if (number >= LOAD_ACQUIRE(process->cache->unit_count)) return;
    const struct unit *unit = &cache_units(process->cache)[number];
    if (unit->module != MODULE_CHANGEABLE || unit->start != need->address) return;
    code_lock(thread);
    *changeable_entry(process, unit->start) =
        (struct jump_entry){~unit->start, in_cache(process, unit->position)};
    code_unlock(thread);
}

uint64_t lookup(struct thread *thread, uint64_t address) {
    struct process *process = thread->process;
    for (;;) {
        struct need need;
        need.module = need.end = 0;
        code_lock(thread);
        uint64_t host = find(process, address, &need);
        if (host) jump_table(thread)[jump_index(address)] = (struct jump_entry){~address, host};
        code_unlock(thread);
        if (host) return host;

        if (!is_followed(thread)) go_native(thread, NATIVE_LET_GO);
        if (need.kind == REQUEST_MAPPING && !ask_for_mapping(thread, address)) return 0;
        if (need.kind == REQUEST_MODULE) ask_for_module(thread, &need);
        if (need.kind == REQUEST_ENTRY) ask_for_entry(thread, &need);
        if (need.kind == REQUEST_CHANGEABLE) ask_for_changeable(thread, &need);
    }
}
