#include "tracer/stacks/code.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "base/memory.h"
#include "tracer/stacks/symbols.h"

enum { MAX_OPEN_FILES = 64 };

/* Both keys are hashed as bytes, so neither has padding. */
struct file_key {
    const char *path;
    uint64_t device, inode, size, modified_ns; /* all 0 for what is not on disk */
};

struct place_key {
    const void *owner; /* a file, or the text of a label */
    uint64_t offset, precision;
};

struct place {
    struct place_key key;
    uint32_t number;
    struct frame frame;
    UT_hash_handle hh;
};

struct file {
    struct object object;
    struct file_key key;
    uint64_t last_use;
    struct place **unnamed;
    size_t unnamed_count;
    UT_hash_handle hh;
};

struct code {
    struct run *run;
    struct file *files;
    struct file *open[MAX_OPEN_FILES];
    struct place *place_table, **places;
    size_t place_count;
    uint64_t uses;
};

struct code *code_create(struct run *run) {
    struct code *code = xcalloc(1, sizeof *code);
    code->run = run;
    return code;
}

static void close_file(struct file *file) {
    object_file_close(file->object.binary);
    unwind_table_clear(&file->object.table);
    file->object.binary = NULL;
    file->object.closed = true;
}

void code_destroy(struct code *code) {
    struct file *file = code->files;
    HASH_CLEAR(hh, code->files);
    for (struct file *next; file; file = next) {
        next = file->hh.next;
        close_file(file);
        free(file->unnamed);
        free(file);
    }
    HASH_CLEAR(hh, code->place_table);
    for (size_t i = 0; i < code->place_count; i++) free(code->places[i]);
    free(code->places);
    free(code);
}

static void name_by_offset(struct run *run, struct place *place, uint64_t offset) {
    char *name = xasprintf("%s+0x%" PRIx64, basename(place->frame.object), offset);
    place->frame.function = run_text(run, name);
    free(name);
}

/* Returns false if the place is outside the binary's segments. */
static bool prepare_query(struct object *object, struct place *place, struct symbol_query *query) {
    query->frame = &place->frame;
    query->in_crash = place->key.precision == PRECISION_INSTRUCTION;
    if (!object_file_address_of(object->binary, place->key.offset, &query->address)) return false;
    query->function_start = unwind_table_function(&object->table, object->binary, query->address);
    return true;
}

static void name_from_symbols(struct run *run, struct file *file) {
    struct symbol_query *queries = xcalloc(file->unnamed_count, sizeof *queries);
    size_t count = 0;
    for (size_t i = 0; i < file->unnamed_count; i++)
        count += prepare_query(&file->object, file->unnamed[i], &queries[count]);
    symbols_resolve(run, file->object.binary, file->object.path, queries, count);
    free(queries);
}

static void name_file(struct run *run, struct file *file) {
    if (!file->unnamed_count) return;
    struct object *object = &file->object;
    bool readable = object->binary && object_file_intact(object->binary);
    if (readable) name_from_symbols(run, file);
    for (size_t i = 0; i < file->unnamed_count; i++) {
        struct place *place = file->unnamed[i];
        if (place->frame.function) continue;
        uint64_t offset = place->key.offset;
        struct symbol_query query;
        if (readable && place->key.precision == PRECISION_FUNCTION &&
            prepare_query(object, place, &query))
            offset -= query.address - query.function_start;
        name_by_offset(run, place, offset);
    }
    free(file->unnamed);
    file->unnamed = NULL;
    file->unnamed_count = 0;
}

void code_name_places(struct code *code) {
    for (struct file *file = code->files; file; file = file->hh.next) name_file(code->run, file);
}

/* A file may be gone by the end of the run, so its places are named before it is closed. */
static struct file **vacate_slot(struct code *code) {
    struct file **oldest = code->open;
    for (struct file **slot = code->open; slot < code->open + MAX_OPEN_FILES; slot++) {
        if (!*slot) return slot;
        if ((*slot)->last_use < (*oldest)->last_use) oldest = slot;
    }
    name_file(code->run, *oldest);
    close_file(*oldest);
    return oldest;
}

static void give_binary(struct code *code, struct file *file, struct object_file *binary) {
    file->object.closed = false;
    if (!binary) return;
    *vacate_slot(code) = file;
    file->last_use = ++code->uses;
    file->object.binary = binary;
    unwind_table_load(&file->object.table, binary);
}

/* An overlay file system may put a layer's number in the upper half of an inode's. */
static bool is_mapped_file(const char *path, const struct mapping *mapping, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode) &&
           (!mapping->inode || (uint32_t)status->st_ino == (uint32_t)mapping->inode);
}

/* The file may be under another root, or deleted, or have made way for a newer one. */
static bool locate(pid_t tid, const struct mapping *mapping, char *path, struct stat *status) {
    snprintf(path, PATH_MAX, "/proc/%d/root%s", tid, mapping->path);
    if (is_mapped_file(path, mapping, status)) return true;
    snprintf(path, PATH_MAX, "%s", mapping->path);
    if (is_mapped_file(path, mapping, status)) return true;
    if (!mapping->inode) return false;
    snprintf(path, PATH_MAX, "/proc/%d/exe", tid);
    if (is_mapped_file(path, mapping, status)) return true;
    snprintf(path, PATH_MAX, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start,
             mapping->end);
    return is_mapped_file(path, mapping, status);
}

static struct file *find_file(struct code *code, const struct file_key *key) {
    struct file *file;
    HASH_FIND(hh, code->files, key, sizeof *key, file);
    if (file) return file;
    file = xcalloc(1, sizeof *file);
    file->key = *key;
    file->object = (struct object){.path = key->path, .closed = true};
    HASH_ADD(hh, code->files, key, sizeof *key, file);
    return file;
}

struct object *code_object(struct code *code, pid_t tid, const struct mapping *mapping) {
    struct file_key key = {.path = run_text(code->run, mapping->path)};
    char path[PATH_MAX];
    struct stat status;
    bool on_disk = mapping->path[0] == '/' && locate(tid, mapping, path, &status);
    bool vdso = strcmp(mapping->path, "[vdso]") == 0 && mapping->start > UINT32_MAX;
    if (on_disk)
        key = (struct file_key){key.path, status.st_dev, status.st_ino, status.st_size,
                                status.st_mtim.tv_sec * 1000000000ULL + status.st_mtim.tv_nsec};
    else if (vdso)
        key.size = mapping->end - mapping->start;

    struct file *file = find_file(code, &key);
    if (file->object.closed)
        give_binary(code, file,
                    on_disk ? object_file_open(path)
                    : vdso  ? object_file_open_vdso()
                            : NULL);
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
    struct file *file = (struct file *)object;
    file->last_use = ++code->uses;
    struct place *place = find_place(code, &(struct place_key){file, file_offset, precision});
    if (!place->frame.object) {
        place->frame.object = object->path;
        *APPEND(file->unnamed, file->unnamed_count) = place;
    }
    return place->number;
}

uint32_t code_label(struct code *code, const char *text) {
    text = run_text(code->run, text);
    struct place *place = find_place(code, &(struct place_key){.owner = text});
    place->frame.function = text;
    return place->number;
}

const struct frame *code_frame(const struct code *code, uint32_t place) {
    return &code->places[place]->frame;
}
