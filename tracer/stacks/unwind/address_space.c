#include "tracer/stacks/unwind/address_space.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/task_memory.h"

/* A corrupt stack leads to unknown code in every sample, and a JIT compiler keeps making more. */
enum { FREE_READS = 16, READ_INTERVAL_NS = 20 * 1000 * 1000 };

enum { COMPARED_BYTES = 128 };

static bool may_read_maps(const struct address_space *space, struct code_map *map) {
    if (!space->may_ask_proc) return false;
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (map->proc_reads >= FREE_READS && now_ns < map->next_proc_read_ns) return false;
    map->proc_reads++;
    map->next_proc_read_ns = now_ns + READ_INTERVAL_NS;
    return true;
}

struct object *address_space_object(const struct address_space *space, struct code_range *range) {
    if (range->mapping.path && (!range->object || range->object->closed))
        range->object = code_object(space->code, space->tid, space->root, &range->mapping);
    return range->object;
}

uint32_t address_space_place(const struct address_space *space, struct code_range *range,
                             uint64_t address) {
    struct object *object = address_space_object(space, range);
    if (!object) return code_generated_place(space->code, space->generated, address);
    return code_place(space->code, object, code_range_offset(range, address), space->precision);
}

/* The mapping at an address, and the nearest mappings of files on either side of it. */
struct surroundings {
    struct mapping holder, files[2];
};

static bool read_surroundings(const struct address_space *space, uint64_t address,
                              struct surroundings *found) {
    struct task_maps_reader reader;
    if (!task_maps_begin(&reader, space->tid)) return false;
    *found = (struct surroundings){0};
    for (struct mapping mapping; !found->files[1].inode && task_maps_read(&reader, &mapping);) {
        bool holds = mapping.start <= address && address < mapping.end;
        if (!holds && !mapping.inode) continue;
        mapping.path = code_map_path(space->run, mapping.path);
        *(holds ? &found->holder : &found->files[mapping.start > address]) = mapping;
    }
    task_maps_end(&reader);
    return found->holder.executable;
}

/* Breakpoints, probes and relocations may have changed a few of the bytes. */
static bool has_bytes_of(const struct address_space *space, struct object_file *binary,
                         uint64_t address, uint64_t bias) {
    uint8_t in_task[COMPARED_BYTES], in_file[COMPARED_BYTES];
    address -= address % COMPARED_BYTES;
    if (task_memory_read(space->tid, address, in_task, sizeof in_task) != sizeof in_task ||
        !object_file_read(binary, address - bias, in_file, sizeof in_file))
        return false;
    size_t equal = 0;
    for (size_t i = 0; i < COMPARED_BYTES; i++) equal += in_task[i] == in_file[i];
    return equal >= COMPARED_BYTES * 3 / 4;
}

/* Puts a binary's code back in the map, if `copy` lies where that belongs and has its bytes.
 * Another of the binary's mappings, `beside`, tells where that is. */
static bool restore_code(const struct address_space *space, const struct mapping *copy,
                         const struct mapping *beside, uint64_t address) {
    const struct object *object =
        beside->path ? code_object(space->code, space->tid, space->root, beside) : NULL;
    struct object_file *binary = object ? object->binary : NULL;
    for (size_t i = 0; binary && i < binary->segment_count; i++) {
        const GElf_Phdr *mapped = &binary->segments[i];
        uint64_t bias = beside->start - beside->file_offset + mapped->p_offset - mapped->p_vaddr;
        const GElf_Phdr *text = object_file_segment(binary, address - bias);
        if (mapped->p_type != PT_LOAD || !text || !(text->p_flags & PF_X) ||
            !has_bytes_of(space, binary, address, bias))
            continue;
        struct mapping code = *beside;
        code.start = MAX(copy->start, bias + text->p_vaddr);
        code.end = MIN(copy->end, bias + text->p_vaddr + text->p_filesz);
        code.file_offset = code.start - bias - text->p_vaddr + text->p_offset;
        code_map_add(space->map, space->run, &code);
        return true;
    }
    return false;
}

static bool is_binary(const struct address_space *space, struct code_range *range) {
    const struct object *object = range ? address_space_object(space, range) : NULL;
    return object && object->binary;
}

static void ask_proc(const struct address_space *space, uint64_t address) {
    if (!code_map_find(space->map, address)) code_map_read_proc(space->map, space->run, space->tid);
    struct surroundings found;
    if (is_binary(space, code_map_find(space->map, address)) ||
        !read_surroundings(space, address, &found))
        return;
    for (size_t i = 0; i < LENGTH(found.files); i++)
        if (restore_code(space, &found.holder, &found.files[i], address)) return;
    code_map_add(space->map, space->run, &found.holder);
}

struct code_range *address_space_find(const struct address_space *space, uint64_t address) {
    struct code_range *range = code_map_find(space->map, address);
    if (range && (range->checked || is_binary(space, range))) return range;
    if (may_read_maps(space, space->map)) {
        ask_proc(space, address);
        range = code_map_find(space->map, address);
        if (range) range->checked = true;
    }
    /* Some JIT compilers map a memfd twice, to write through one mapping and run the other. */
    if (range && range->mapping.path && !is_binary(space, range) &&
        strncmp(range->mapping.path, "/memfd:", strlen("/memfd:")) == 0) {
        range->mapping.path = NULL;
        range->object = NULL;
    }
    return range;
}

bool code_range_address(const struct code_range *range, uint64_t ip, uint64_t *address) {
    return range && range->object && range->object->binary &&
           object_file_address_of(range->object->binary, code_range_offset(range, ip), address);
}

uint64_t address_space_function(const struct address_space *space, uint64_t ip) {
    const struct code_range *range = address_space_find(space, ip);
    uint64_t address, start;
    if (!code_range_address(range, ip, &address)) return 0;
    const struct object *object = range->object;
    struct go_frame frame;
    if (go_table_frame(&object->go_table, object->binary, address, &frame))
        return ip - (address - frame.function);
    bool found = unwind_table_find(&object->table, object->binary, address, &start);
    return found && !object_file_is_plt(object->binary, address) ? ip - (address - start) : 0;
}

const struct code_range *address_space_find_file(const struct address_space *space,
                                                 struct code_map *files, uint64_t address) {
    struct task_maps_reader reader;
    struct mapping mapping;
    if (!code_map_find(files, address) && may_read_maps(space, files) &&
        task_maps_find(&reader, space->tid, address, &mapping) && mapping.start <= address)
        code_map_add(files, space->run, &mapping);
    const struct code_range *range = code_map_find(files, address);
    return range && range->mapping.path ? range : NULL;
}
