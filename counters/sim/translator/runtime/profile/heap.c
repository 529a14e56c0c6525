/* --data: which call stack allocated each byte. The program's blocks stay where its allocator puts
 * them, and a map on the side holds the number of each one's site. A freed block keeps its site
 * until the memory is handed out again, so free needs no hook. */
#include "counters/sim/translator/runtime/profile/owner_map.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/profile/shadow_stack.h"
#include "counters/sim/translator/runtime/slot/slot.h"
#include "counters/sim/translator/runtime/threads/lock.h"
#include "counters/sim/translator/runtime/threads/threads.h"

enum { MAX_SITES = 1 << 16, SITE_INDEX_BITS = 17, FAMILY_BITS = 16 };

/* A stack has a site too, whose two "return addresses" are this and its own address. */
enum { STACK_SITE = 1 };

/* A reservation of terabytes is no block that anyone reads through. */
#define LARGEST_BLOCK (64ULL << 30)

/* A family is the sites whose first LEAST_ALLOCATION_FRAMES are equal. papitree may merge those, so
 * it needs the totals of all if one had a sample. */
struct heap {
    struct owner_map owners;
    uint32_t site_count;
    uint16_t site_index[1 << SITE_INDEX_BITS];
    bool sampled_families[1 << FAMILY_BITS];
    struct allocation_site sites[MAX_SITES]; /* from 1 on */
};

void heap_create(struct process *process) {
    if (process->settings.data) process->profile.heap = map_memory(process, sizeof(struct heap));
}

void heap_destroy(struct process *process) {
    struct heap *heap = process->profile.heap;
    if (!heap) return;
    process->profile.heap = NULL;
    owner_map_unmap(&heap->owners);
    KERNEL(SYS_munmap, heap, sizeof *heap);
}

bool heap_overlaps(const struct process *process, uint64_t start, uint64_t size) {
    const struct heap *heap = process->profile.heap;
    return heap && (ranges_overlap(start, size, (uintptr_t)heap, sizeof *heap) ||
                    owner_map_overlaps(&heap->owners, start, size));
}

static uint32_t hash_callers(const uint64_t *callers, int count, unsigned bits) {
    uint64_t hash = 0;
    for (int i = 0; i < count && callers[i]; i++) hash = hash * 31 + callers[i];
    return (uint32_t)hash_bits(hash, bits);
}

static bool *family_of(struct heap *heap, const struct allocation_site *site) {
    return &heap->sampled_families[hash_callers(site->return_addresses, LEAST_ALLOCATION_FRAMES,
                                                FAMILY_BITS)];
}

static bool is_same_stack(const uint64_t *one, const uint64_t *other) {
    for (int i = 0; i < ALLOCATION_FRAMES && (one[i] || other[i]); i++)
        if (one[i] != other[i]) return false;
    return true;
}

/* The element of the index that has the site, or else the empty one that would. */
static uint16_t *find_in_index(struct heap *heap, const uint64_t *callers) {
    for (uint32_t at = hash_callers(callers, ALLOCATION_FRAMES, SITE_INDEX_BITS);; at++) {
        uint16_t *element = &heap->site_index[at % (1 << SITE_INDEX_BITS)];
        if (!*element || is_same_stack(heap->sites[*element].return_addresses, callers))
            return element;
    }
}

/* Once half of the numbers are taken, a new site stands for its whole family. OWNER_NONE if all
 * are. */
static uint16_t find_site(struct heap *heap, uint64_t *callers) {
    uint16_t *element = find_in_index(heap, callers);
    if (!*element && heap->site_count >= MAX_SITES / 2) {
        for (int i = LEAST_ALLOCATION_FRAMES; i < ALLOCATION_FRAMES; i++) callers[i] = 0;
        element = find_in_index(heap, callers);
    }
    if (*element || heap->site_count + 1 == MAX_SITES) return *element;
    uint16_t site = (uint16_t)++heap->site_count;
    memcpy(heap->sites[site].return_addresses, callers, ALLOCATION_FRAMES * sizeof *callers);
    STORE_RELEASE(*element, site);
    return site;
}

/* NULL callers give the memory no owner. */
static void set_site(struct thread *thread, uint64_t address, uint64_t size, uint64_t *callers) {
    struct process *process = thread->process;
    struct heap *heap = process->profile.heap;
    lock_take(&process->profile.heap_lock, thread);
    uint16_t site = callers && size <= LARGEST_BLOCK ? find_site(heap, callers) : OWNER_NONE;
    heap->sites[site].bytes += size;
    heap->sites[site].blocks++;
    owner_map_set(&heap->owners, process, address, size, site);
    lock_give(&process->profile.heap_lock, thread);
}

void heap_add_block(struct thread *thread, uint64_t address, uint64_t size) {
    if (!thread->process->profile.heap) return;
    uint64_t callers[ALLOCATION_FRAMES];
    size_t count = shadow_stack_callers(&thread->profile.stack, callers, ALLOCATION_FRAMES);
    while (count < ALLOCATION_FRAMES) callers[count++] = 0;
    set_site(thread, address, size, callers);
}

void heap_set_place(struct thread *thread, uint64_t address, uint64_t size, enum data_place place) {
    if (!thread->process->profile.heap) return;
    uint64_t stack[ALLOCATION_FRAMES] = {STACK_SITE, address};
    set_site(thread, address, size, place == PLACE_STACK ? stack : NULL);
}

static bool is_block(const struct heap *heap, uint16_t owner) {
    return owner != OWNER_NONE && heap->sites[owner].return_addresses[0] != STACK_SITE;
}

/* A mapping that grows counts as a new block. Inside realloc, its return records the block. */
void heap_move_block(struct thread *thread, uint64_t old_address, uint64_t old_size,
                     uint64_t address, uint64_t size) {
    struct process *process = thread->process;
    struct heap *heap = process->profile.heap;
    if (!heap || thread->profile.allocation.kind) return;
    lock_take(&process->profile.heap_lock, thread);
    uint16_t owner = owner_map_get(&heap->owners, old_address);
    owner_map_set(&heap->owners, process, address, size, owner);
    lock_give(&process->profile.heap_lock, thread);
    if (size > old_size && is_block(heap, owner)) heap_add_block(thread, address, size);
}

void heap_describe(struct thread *thread, struct message *sample) {
    struct process *process = thread->process;
    struct heap *heap = process->profile.heap;
    if (!heap) return;
    uint64_t address = sample->sample.access.address;
    lock_take(&process->profile.heap_lock, thread);
    uint16_t owner = owner_map_get(&heap->owners, address);
    if (is_block(heap, owner)) {
        sample->sample.place = PLACE_HEAP;
        sample->sample.site = heap->sites[owner];
        *family_of(heap, &heap->sites[owner]) = true;
    } else if (owner != OWNER_NONE || is_on_main_stack(process, address)) {
        sample->sample.place = PLACE_STACK;
        sample->sample.stack_id = owner;
    }
    lock_give(&process->profile.heap_lock, thread);
}

void heap_send_totals(struct thread *thread) {
    struct heap *heap = thread->process->profile.heap;
    for (uint32_t site = 1; heap && site <= heap->site_count; site++)
        if (is_block(heap, (uint16_t)site) && *family_of(heap, &heap->sites[site]))
            send_message(thread, &(struct message){.kind = MESSAGE_SITE, .site = heap->sites[site]},
                         NULL);
}
