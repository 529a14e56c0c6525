#include "tracer/stacks/data/data_target.h"

#include <string.h>

_Static_assert(ALLOCATION_FRAMES % 2 == 0, "struct data_target would have padding");

/* Code is looked for this many mappings away, since a linker may split it. */
enum { NEARBY_RANGES = 2 };

struct data_target data_target_of_site(struct code *code, const struct unwind_target *process,
                                       const struct allocation_site *site) {
    struct data_target target = {.kind = DATA_HEAP};
    /* A return address may already belong to the line after the call. */
    while (target.depth < ALLOCATION_FRAMES && site->return_addresses[target.depth] &&
           unwind_place_at(code, process, site->return_addresses[target.depth] - 1,
                           &target.places[target.depth]))
        target.depth++;
    return target;
}

/* A binary's segments all move by the same amount, so its code's mapping tells where its data is,
 * even the .bss, which is anonymous memory. */
static bool find_global_beside(struct code *code, const struct unwind_target *process,
                               struct code_range *range, uint64_t address,
                               struct data_target *target) {
    struct object *object = range->mapping.path ? unwind_object_of(code, process, range) : NULL;
    uint64_t bias;
    if (!object || !object->binary ||
        !object_file_bias(object->binary, range->mapping.start, range->mapping.file_offset,
                          &bias) ||
        !object_file_loads(object->binary, address - bias))
        return false;
    const struct global *global = code_global(code, object, address - bias);
    if (!global) return false;
    *target = (struct data_target){.kind = DATA_GLOBAL,
                                   .name = global->name,
                                   .start = global->start + bias,
                                   .bytes = global->size};
    return true;
}

/* Nothing tells of munmap, so a library may be gone. `file` is what was last mapped there. */
static bool find_global(struct code *code, const struct unwind_target *process,
                        const struct code_range *file, uint64_t address,
                        struct data_target *target) {
    const struct code_map *map = process->map;
    size_t next = code_map_index_from(map, address);
    for (size_t i = next < NEARBY_RANGES ? 0 : next - NEARBY_RANGES; i <= next && i < map->count;
         i++)
        if ((!file || file->mapping.path == map->ranges[i].mapping.path) &&
            find_global_beside(code, process, &map->ranges[i], address, target))
            return true;
    return false;
}

/* The dynamic loader gets a library's .bss from mmap, like any heap block. */
static bool is_loaders(const struct unwind_target *process, const struct allocation_site *site) {
    const struct code_range *range =
        site ? code_map_find(process->map, site->return_addresses[0]) : NULL;
    return range && range->mapping.path &&
           strncmp(basename(range->mapping.path), "ld-", strlen("ld-")) == 0;
}

struct data_target data_target_of_sample(struct code *code, const struct unwind_target *process,
                                         const struct code_map *files,
                                         const struct sample *sample) {
    if (sample->place == PLACE_STACK)
        return (struct data_target){.kind = DATA_STACK, .start = process->tid};

    uint64_t address = sample->access->address;
    const struct code_range *file = code_map_find(files, address);
    struct data_target target = {.kind = DATA_OTHER};
    bool on_heap = sample->place == PLACE_HEAP;
    if ((!on_heap || is_loaders(process, sample->site)) &&
        find_global(code, process, file, address, &target))
        return target;
    if (on_heap)
        return sample->site ? data_target_of_site(code, process, sample->site)
                            : (struct data_target){.kind = DATA_HEAP};
    if (!file) file = code_map_find(process->map, address);
    if (!file || !file->mapping.path) return target;
    return (struct data_target){.kind = DATA_FILE,
                                .name = file->mapping.path,
                                .start = file->mapping.start,
                                .bytes = file->mapping.end - file->mapping.start};
}
