#include "tracer/stacks/names/code.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash_table.h"
#include "base/mapped_file.h"
#include "tracer/stacks/names/lines.h"

enum { MAX_OPEN_FILES = 64 };

/* Inflating and reading DWARF takes some 30 ns for each compressed byte: under 2% of this. */
enum { RUN_NS_PER_PACKAGED_BYTE = 2000 };

/* Both keys are hashed as bytes, so neither has padding. */
struct file_key {
    const char *path;
    uint64_t device, inode, size, modified_ns; /* all 0 for what is not on disk */
};

struct place_key {
    const void *owner; /* a file, the text of a label, or NULL for generated code */
    uint64_t offset;
    uint64_t variant; /* an enum precision, or the serial of the generated code */
};

struct place {
    struct place_key key;
    uint32_t number;
    struct location location;
    UT_hash_handle hh;
};

struct named_function {
    const char *key[2]; /* the function's name and its object's */
    uint32_t place;
    UT_hash_handle hh;
};

struct known_file {
    struct object object;
    struct file_key key;
    const struct process_root
        *root; /* while it is open, if it or its debug file may be only there */
    uint64_t last_use;
    struct place **unnamed;
    size_t unnamed_count;
    struct globals globals;
    bool globals_loaded;
    UT_hash_handle hh;
};

struct code {
    struct run *run;
    uint64_t started_ns, packaged_bytes_read;
    struct known_file *files;
    struct known_file *open[MAX_OPEN_FILES];
    struct place *place_table, **places;
    size_t place_count;
    struct named_function *functions;
    uint64_t uses, last_serial;
};

struct code *code_create(struct run *run) {
    struct code *code = xcalloc(1, sizeof *code);
    code->run = run;
    code->started_ns = clock_ns(CLOCK_MONOTONIC);
    return code;
}

static void close_file(struct known_file *file) {
    object_file_close(file->object.binary);
    free(file->object.table.entries);
    file->object.table = (struct eh_frame_index){0};
    file->object.binary = NULL;
    file->object.closed = true;
    file->root = NULL;
}

void code_destroy(struct code *code) {
    for (struct known_file *file = code->files; file; file = file->hh.next) {
        close_file(file);
        free(file->unnamed);
        globals_clear(&file->globals);
    }
    HASH_FREE_ALL(code->files);
    for (size_t i = 0; i < code->place_count; i++) free(code->places[i]->location.inlined);
    HASH_FREE_ALL(code->place_table);
    HASH_FREE_ALL(code->functions);
    free(code->places);
    free(code);
}

/* Returns false if the place is outside the binary's segments. */
static bool prepare_query(struct object *object, struct place *place, struct query *query) {
    query->location = &place->location;
    if (!object_file_address_of(object->binary, place->key.offset, &query->address)) return false;
    query->function_start = unwind_table_function(&object->table, object->binary, query->address);
    return true;
}

static bool has_unnamed_crash(const struct known_file *file) {
    for (size_t i = 0; i < file->unnamed_count; i++)
        if (file->unnamed[i]->key.variant == PRECISION_INSTRUCTION) return true;
    return false;
}

/* Inflating a distribution's DWARF can take longer than a short run, and the lines inside its
 * libraries are seldom what the user is after. It gives samples no inlined frames even after a long
 * run, so that short and long runs have the same functions and can be compared. */
static void find_lines(struct code *code, const struct known_file *file, struct debug_info *info,
                       const struct queries *queries) {
    uint64_t elapsed_ns = clock_ns(CLOCK_MONOTONIC) - code->started_ns;
    if (!info->packaged_bytes || has_unnamed_crash(file)) {
        lines_find(code->run, info, queries, INLINING_SHOWN);
    } else if (code->packaged_bytes_read + info->packaged_bytes <=
               elapsed_ns / RUN_NS_PER_PACKAGED_BYTE) {
        code->packaged_bytes_read += info->packaged_bytes;
        lines_find(code->run, info, queries, INLINING_HIDDEN);
    }
}

/* What the symbols and the DWARF of a stripped Go program would have said. */
static void name_from_go_table(struct code *code, const struct object *object,
                               const struct query *query) {
    struct frame *frame = &query->location->frame;
    struct go_source source;
    if (frame->file || !go_table_source(&object->go_table, object->binary, query->address, &source))
        return;
    if (!frame->function) frame->function = run_text(code->run, source.function);
    frame->file = source.line ? run_text(code->run, source.file) : NULL;
    frame->line = source.line;
}

static void name_from_debug_info(struct code *code, struct known_file *file) {
    struct object *object = &file->object;
    struct queries queries = {0};
    struct query query;
    for (size_t i = 0; i < file->unnamed_count; i++)
        if (prepare_query(object, file->unnamed[i], &query))
            *APPEND(queries.items, queries.count) = query;
    queries_sort(&queries);
    struct debug_info info;
    if (debug_info_open(&info, object->binary, file->root, object->path)) {
        symbols_find_functions(code->run, &info, object->binary, &queries);
        find_lines(code, file, &info, &queries);
    }
    debug_info_close(&info);
    for (size_t i = 0; i < queries.count; i++) name_from_go_table(code, object, &queries.items[i]);
    free(queries.items);
}

static void name_file(struct code *code, struct known_file *file) {
    if (!file->unnamed_count) return;
    struct object *object = &file->object;
    bool readable = object->binary && object_file_intact(object->binary);
    if (readable)
        name_from_debug_info(code, file);
    else if (object->path[0] == '/')
        run_notice(code->run, "%s gives its functions no names: %s", object->path,
                   object->binary    ? "it was overwritten during the run"
                   : file->key.inode ? "it cannot be read as an ELF file"
                                     : "papitree cannot reach the file that was mapped, which may "
                                       "have been deleted or replaced");
    for (size_t i = 0; i < file->unnamed_count; i++) {
        struct place *place = file->unnamed[i];
        if (place->location.frame.function) continue;
        uint64_t offset = place->key.offset;
        struct query query;
        if (readable && place->key.variant == PRECISION_FUNCTION &&
            prepare_query(object, place, &query))
            offset -= query.address - query.function_start;
        char *name = xasprintf("%s+0x%" PRIx64, basename(object->path), offset);
        place->location.frame.function = run_text(code->run, name);
        free(name);
    }
    free(file->unnamed);
    file->unnamed = NULL;
    file->unnamed_count = 0;
}

void code_name_places(struct code *code) {
    for (struct known_file *file = code->files; file; file = file->hh.next) name_file(code, file);
}

void code_leave_root(struct code *code, const struct process_root *root) {
    for (struct known_file **slot = code->open; slot < code->open + MAX_OPEN_FILES; slot++) {
        if (!*slot || (*slot)->root != root) continue;
        name_file(code, *slot);
        close_file(*slot);
        *slot = NULL;
    }
}

/* A file may be gone by the end of the run, so its places are named before it is closed. */
static struct known_file **vacate_slot(struct code *code) {
    struct known_file **oldest = code->open;
    for (struct known_file **slot = code->open; slot < code->open + MAX_OPEN_FILES; slot++) {
        if (!*slot) return slot;
        if ((*slot)->last_use < (*oldest)->last_use) oldest = slot;
    }
    name_file(code, *oldest);
    close_file(*oldest);
    return oldest;
}

static void keep_open(struct code *code, struct known_file *file, struct object_file *binary) {
    file->object.closed = false;
    if (!binary) return;
    *vacate_slot(code) = file;
    file->last_use = ++code->uses;
    file->object.binary = binary;
    unwind_table_load(&file->object.table, binary);
    go_table_load(&file->object.go_table, binary);
}

static struct known_file *find_file(struct code *code, const struct file_key *key) {
    struct known_file *file;
    HASH_FIND(hh, code->files, key, sizeof *key, file);
    if (file) return file;
    file = xcalloc(1, sizeof *file);
    file->key = *key;
    file->object = (struct object){.path = key->path, .closed = true};
    HASH_ADD(hh, code->files, key, sizeof *key, file);
    return file;
}

struct object *code_object(struct code *code, pid_t tid, const struct process_root *root,
                           const struct mapping *mapping) {
    struct file_key key = {.path = run_text(code->run, mapping->path)};
    struct mapped_file found;
    const struct stat *status = &found.status;
    bool on_disk = mapped_file_find(&found, tid, root ? process_root_prefix(root) : NULL, mapping);
    bool vdso = strcmp(mapping->path, "[vdso]") == 0 && mapping->start > UINT32_MAX;
    if (on_disk)
        key = (struct file_key){key.path, status->st_dev, status->st_ino, status->st_size,
                                status->st_mtim.tv_sec * 1000000000ULL + status->st_mtim.tv_nsec};
    else if (vdso)
        key.size = mapping->end - mapping->start;

    struct known_file *file = find_file(code, &key);
    if (!file->object.closed) return &file->object;
    keep_open(code, file,
              on_disk ? object_file_adopt(mapped_file_open(&found))
              : vdso  ? object_file_open_vdso()
                      : NULL);
    if (root && on_disk && file->object.binary &&
        (!file_is_same(found.path, mapping->path) || debug_info_root_has_files(root)))
        file->root = root;
    return &file->object;
}

static struct place *find_place(struct code *code, const struct place_key *key) {
    struct place *place;
    HASH_FIND(hh, code->place_table, key, sizeof *key, place);
    if (place) return place;
    place = xcalloc(1, sizeof *place);
    place->key = *key;
    place->number = (uint32_t)code->place_count;
    HASH_ADD(hh, code->place_table, key, sizeof *key, place);
    return *APPEND(code->places, code->place_count) = place;
}

uint32_t code_place(struct code *code, struct object *object, uint64_t file_offset,
                    enum precision precision) {
    struct known_file *file = (struct known_file *)object;
    file->last_use = ++code->uses;
    struct place *place = find_place(code, &(struct place_key){file, file_offset, precision});
    if (!place->location.frame.object) {
        place->location.frame.object = object->path;
        *APPEND(file->unnamed, file->unnamed_count) = place;
    }
    return place->number;
}

uint32_t code_generated_place(struct code *code, struct generated_code *generated,
                              uint64_t address) {
    if (!generated->serial) generated->serial = ++code->last_serial;
    struct place *place = find_place(code, &(struct place_key){NULL, address, generated->serial});
    if (!place->location.frame.function) {
        place->location.frame.function = run_text(code->run, "[generated code]");
        *APPEND(generated->places.items, generated->places.count) =
            (struct query){.address = address, .location = &place->location};
    }
    return place->number;
}

uint32_t code_label(struct code *code, const char *text) {
    text = run_text(code->run, text);
    struct place *place = find_place(code, &(struct place_key){.owner = text});
    place->location.frame.function = text;
    return place->number;
}

struct frame *code_frames(const struct code *code, const uint32_t *places, size_t place_count,
                          size_t *frame_count) {
    *frame_count = place_count;
    for (size_t i = 0; i < place_count; i++)
        *frame_count += code->places[places[i]]->location.inlined_count;
    struct frame *frames = xcalloc(*frame_count, sizeof *frames), *next = frames;
    for (size_t i = 0; i < place_count; i++) {
        const struct location *location = &code->places[places[i]]->location;
        assert(location->frame.function);
        for (size_t left = location->inlined_count; left--;) *next++ = location->inlined[left];
        *next++ = location->frame;
    }
    return frames;
}

uint32_t code_function_of(struct code *code, uint32_t place) {
    const struct frame *frame = &code->places[place]->location.frame;
    if (!frame->function) return place;
    struct named_function *found;
    const char *key[] = {frame->function, frame->object};
    // NOLINTNEXTLINE(clang-analyzer-core.Undefined*): it can't read a pointer's bytes
    HASH_FIND(hh, code->functions, key, sizeof key, found);
    if (found) return found->place;
    found = xcalloc(1, sizeof *found);
    memcpy(found->key, key, sizeof key);
    found->place = place;
    HASH_ADD(hh, code->functions, key, sizeof key, found);
    return place;
}

const struct global *code_global(struct code *code, struct object *object, uint64_t address) {
    struct known_file *file = (struct known_file *)object;
    if (!file->globals_loaded && object_file_intact(object->binary)) {
        struct debug_info info;
        if (debug_info_open(&info, object->binary, file->root, object->path))
            globals_load(&file->globals, &info, object->binary, basename(object->path));
        debug_info_close(&info);
    }
    file->globals_loaded = true;
    return globals_find(&file->globals, code->run, address);
}

int64_t code_written_unix_ns(const struct code *code, const char *object_path) {
    int64_t oldest = INT64_MAX;
    for (const struct known_file *file = code->files; file; file = file->hh.next)
        if (file->key.path == object_path && file->key.inode)
            oldest = MIN(oldest, (int64_t)file->key.modified_ns);
    return oldest;
}
