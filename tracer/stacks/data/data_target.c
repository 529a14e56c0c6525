#include "tracer/stacks/data/data_target.h"

#include <string.h>

_Static_assert(ALLOCATION_FRAMES % 2 == 0, "struct data_target would have padding");

/* Code is looked for this many mappings away, since a linker may split it. */
enum { NEARBY_RANGES = 2 };

struct data_target data_target_of_site(const struct address_space *space,
                                       const struct allocation_site *site) {
    struct data_target target = {.kind = DATA_HEAP};
    while (target.depth < ALLOCATION_FRAMES && site->return_addresses[target.depth]) {
        /* A return address may already belong to the line after the call. */
        uint64_t call = site->return_addresses[target.depth] - 1;
        struct code_range *range = address_space_find(space, call);
        if (!range) break;
        target.places[target.depth++] = address_space_place(space, range, call);
    }
    return target;
}

/* What is known of a sampled address. Nothing tells of munmap, so a library that was there may be
 * gone. */
struct whereabouts {
    uint64_t address;
    const char *file; /* the last that was mapped there, or NULL */
    bool allocated;   /* by the program, so that no library is there now */
};

/* A binary's segments all move by the same amount, so its code's mapping tells where its data is,
 * even the .bss, which is anonymous memory. A program may map huge pages over its own data. */
static bool find_global_beside(const struct address_space *space, struct code_range *range,
                               const struct whereabouts *data, struct data_target *target) {
    if (data->file && data->file != range->mapping.path) return false;
    struct object *object = address_space_object(space, range);
    uint64_t bias;
    if (!object || !object->binary || (data->allocated && !object->binary->is_program) ||
        !object_file_bias(object->binary, range->mapping.start, range->mapping.file_offset,
                          &bias) ||
        !object_file_segment(object->binary, data->address - bias))
        return false;
    const struct global *global = code_global(space->code, object, data->address - bias);
    if (!global) return false;
    *target = (struct data_target){.kind = DATA_GLOBAL,
                                   .name = global->name,
                                   .start = global->start + bias,
                                   .bytes = global->size};
    return true;
}

static bool find_global(const struct address_space *space, const struct whereabouts *data,
                        struct data_target *target) {
    const struct code_map *map = space->map;
    size_t next = code_map_index_from(map, data->address);
    for (size_t i = next < NEARBY_RANGES ? 0 : next - NEARBY_RANGES; i <= next && i < map->count;
         i++)
        if (find_global_beside(space, &map->ranges[i], data, target)) return true;
    return false;
}

/* The dynamic loader gets a library's .bss from mmap, like any heap block. */
static bool is_loaders(const struct address_space *space, const struct allocation_site *site) {
    const struct code_range *range =
        site ? code_map_find(space->map, site->return_addresses[0]) : NULL;
    return range && range->mapping.path &&
           strncmp(basename(range->mapping.path), "ld-", strlen("ld-")) == 0;
}

struct data_target data_target_of_sample(const struct address_space *space, struct code_map *files,
                                         const struct sample *sample) {
    if (sample->place == PLACE_STACK)
        return (struct data_target){.kind = DATA_STACK, .start = sample->stack_id};

    uint64_t address = sample->access->address;
    const struct code_range *file = code_map_find(files, address);
    bool on_heap = sample->place == PLACE_HEAP;
    struct whereabouts data = {address, file ? file->mapping.path : NULL,
                               on_heap && !is_loaders(space, sample->site)};
    struct data_target target = {.kind = on_heap ? DATA_HEAP : DATA_OTHER};
    if (find_global(space, &data, &target)) return target;
    if (on_heap) return sample->site ? data_target_of_site(space, sample->site) : target;
    if (!file) file = code_map_find(space->map, address);
    if (!file) file = address_space_find_file(space, files, address);
    if (!file || !file->mapping.path) return target;
    return (struct data_target){.kind = DATA_FILE,
                                .name = file->mapping.path,
                                .start = file->mapping.start,
                                .bytes = file->mapping.end - file->mapping.start};
}
