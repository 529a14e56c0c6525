/* --data: which call stack allocated each byte. The program's blocks stay where its allocator puts
 * them, and a map on the side holds a site's number for each page, or else for each 16 bytes of it.
 * A freed block keeps its site until the memory is handed out again, so free needs no hook. */
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/slot/slot.h"
#include "counters/sim/translator/runtime/threads/lock.h"
#include "counters/sim/translator/runtime/threads/threads.h"

enum {
    GRANULE_BITS = 4, /* malloc's alignment */
    PAGE_BITS = 12,
    ZONE_BITS = 30,
    ADDRESS_BITS = 47,
    GRANULES_PER_PAGE = 1 << (PAGE_BITS - GRANULE_BITS),
    MAX_SITES = 1 << 15,
    SITE_INDEX_BITS = 16,
    /* The kernel keeps other mappings at least this far below the main stack. */
    MAIN_STACK_ROOM = 128 << 20,
};

enum { OWNER_NONE = 0, OWNER_STACK = 0xfffe, OWNER_BY_GRANULE = 0xffff };

struct zone {
    uint16_t pages[1 << (ZONE_BITS - PAGE_BITS)];
    uint16_t granules[1 << (ZONE_BITS - GRANULE_BITS)];
};

struct heap {
    uint32_t site_count;
    uint16_t site_index[1 << SITE_INDEX_BITS];
    bool sampled[MAX_SITES];
    struct allocation_site sites[MAX_SITES]; /* from 1 on */
    struct zone *zones[1 << (ADDRESS_BITS - ZONE_BITS)];
};

void heap_create(struct process *process) {
    if (process->settings.data) process->profile.heap = map_memory(process, sizeof(struct heap));
}

void heap_destroy(struct process *process) {
    struct heap *heap = process->profile.heap;
    if (!heap) return;
    for (size_t i = 0; i < sizeof heap->zones / sizeof *heap->zones; i++)
        if (heap->zones[i]) KERNEL(SYS_munmap, heap->zones[i], sizeof(struct zone));
    KERNEL(SYS_munmap, heap, sizeof *heap);
    process->profile.heap = NULL;
}

static uint32_t in_zone(uint64_t address, unsigned bits) {
    return (uint32_t)(address % (1 << ZONE_BITS) >> bits);
}

static void fill(uint16_t *owners, uint64_t count, uint16_t owner) {
    for (uint64_t i = 0; i < count; i++) owners[i] = owner;
}

/* The addresses lie in one page. */
static void set_in_page(struct zone *zone, uint64_t start, uint64_t end, uint16_t owner) {
    uint16_t *page = &zone->pages[in_zone(start, PAGE_BITS)];
    if (*page == owner) return;
    if (end - start == PAGE_BYTES) {
        *page = owner;
        return;
    }
    if (*page != OWNER_BY_GRANULE) {
        fill(&zone->granules[in_zone(start & -PAGE_BYTES, GRANULE_BITS)], GRANULES_PER_PAGE, *page);
        *page = OWNER_BY_GRANULE;
    }
    fill(&zone->granules[in_zone(start, GRANULE_BITS)],
         ((end - 1) >> GRANULE_BITS) - (start >> GRANULE_BITS) + 1, owner);
}

/* A reservation of terabytes is no block that anyone reads through. */
static void set_owner(struct process *process, uint64_t start, uint64_t size, uint16_t owner) {
    uint64_t end = start + size;
    if (end >> ADDRESS_BITS || end < start || size > 64ULL << 30) return;
    for (uint64_t next; start < end; start = next) {
        struct zone **zone = &process->profile.heap->zones[start >> ZONE_BITS];
        if (!*zone && owner != OWNER_NONE) *zone = map_memory(process, sizeof **zone);
        next = round_up(start + 1, *zone ? PAGE_BYTES : 1 << ZONE_BITS);
        if (*zone) set_in_page(*zone, start, next < end ? next : end, owner);
    }
}

static bool is_same_stack(const uint64_t *one, const uint64_t *other) {
    uint64_t difference = 0;
    for (int i = 0; i < ALLOCATION_FRAMES; i++) difference |= one[i] ^ other[i];
    return !difference;
}

/* OWNER_NONE if there are too many. */
static uint16_t find_site(struct heap *heap, const uint64_t *callers) {
    uint64_t hash = 0;
    for (int i = 0; i < ALLOCATION_FRAMES; i++) hash = hash * 31 + callers[i];
    uint16_t place = (uint16_t)hash_bits(hash, SITE_INDEX_BITS);
    for (; heap->site_index[place]; place++)
        if (is_same_stack(heap->sites[heap->site_index[place]].return_addresses, callers))
            return heap->site_index[place];
    if (heap->site_count + 1 == MAX_SITES) return OWNER_NONE;
    uint16_t site = (uint16_t)++heap->site_count;
    memcpy(heap->sites[site].return_addresses, callers, ALLOCATION_FRAMES * sizeof *callers);
    return heap->site_index[place] = site;
}

void heap_add_block(struct thread *thread, uint64_t address, uint64_t size) {
    struct process *process = thread->process;
    if (!process->profile.heap) return;
    uint64_t callers[ALLOCATION_FRAMES] = {0};
    profile_callers(thread, callers, ALLOCATION_FRAMES);
    lock_take(&process->profile.heap_lock, thread);
    uint16_t site = find_site(process->profile.heap, callers);
    process->profile.heap->sites[site].bytes += size;
    process->profile.heap->sites[site].blocks++;
    set_owner(process, address, size, site);
    lock_give(&process->profile.heap_lock, thread);
}

void heap_set_place(struct thread *thread, uint64_t address, uint64_t size, enum data_place place) {
    struct process *process = thread->process;
    if (!process->profile.heap) return;
    lock_take(&process->profile.heap_lock, thread);
    set_owner(process, address, size, place == PLACE_STACK ? OWNER_STACK : OWNER_NONE);
    lock_give(&process->profile.heap_lock, thread);
}

static uint16_t owner_of(const struct heap *heap, uint64_t address) {
    const struct zone *zone = address >> ADDRESS_BITS ? NULL : heap->zones[address >> ZONE_BITS];
    if (!zone) return OWNER_NONE;
    uint16_t owner = zone->pages[in_zone(address, PAGE_BITS)];
    return owner == OWNER_BY_GRANULE ? zone->granules[in_zone(address, GRANULE_BITS)] : owner;
}

enum data_place heap_find(struct thread *thread, uint64_t address, struct allocation_site *site) {
    struct process *process = thread->process;
    lock_take(&process->profile.heap_lock, thread);
    uint16_t owner = owner_of(process->profile.heap, address);
    bool allocated = owner != OWNER_NONE && owner != OWNER_STACK;
    if (allocated) {
        *site = process->profile.heap->sites[owner];
        process->profile.heap->sampled[owner] = true;
    }
    lock_give(&process->profile.heap_lock, thread);
    if (allocated) return PLACE_HEAP;
    bool on_main_stack = address >= process->first_sp - MAIN_STACK_ROOM;
    return owner == OWNER_STACK || on_main_stack ? PLACE_STACK : PLACE_UNKNOWN;
}

void heap_send_totals(struct thread *thread) {
    const struct heap *heap = thread->process->profile.heap;
    for (uint32_t site = 1; heap && site <= heap->site_count; site++)
        if (heap->sampled[site])
            send_message(thread, &(struct message){.kind = MESSAGE_SITE, .site = heap->sites[site]},
                         NULL);
}
