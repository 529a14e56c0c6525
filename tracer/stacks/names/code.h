/* All the code that a run's stacks have touched: the mapped files, and the *places* in them. A
 * place is a file and an offset, so it has the same number in every process wherever the file is
 * mapped, and a compiler that runs a thousand times is opened and named once. */
#pragma once

#include <sys/types.h>

#include "counters/sample.h"
#include "report/runs/run.h"
#include "tracer/stacks/files/go_table.h"
#include "tracer/stacks/files/unwind_table.h"
#include "tracer/stacks/names/symbols.h"

struct code;

/* One version of one mapped file. */
struct object {
    const char *path;
    struct object_file *binary; /* NULL if it can't be read */
    struct eh_frame_index table;
    struct go_table go_table;
    bool closed; /* to save descriptors; code_object opens it again */
};

/* The places in the code that one process has made at run time. Zeroed, it is empty. */
struct generated_code {
    uint64_t serial;
    struct queries places; /* each is "[generated code]" until a perf map names it */
    unsigned
        other_returns; /* return addresses that were read, and were not in a Python trampoline */
};

/* Where a stripped binary has no name for a place, it is known by an offset. */
enum precision {
    PRECISION_FUNCTION,    /* that of its function, so that samples add up */
    PRECISION_INSTRUCTION, /* its own, for a crash */
};

struct code *code_create(struct run *run);
void code_destroy(struct code *code);

/* The file that task `tid`, whose root is given, has mapped. May close other objects. */
struct object *code_object(struct code *code, pid_t tid, const struct process_root *root,
                           const struct mapping *mapping);

/* Each gives the number of a place. Naming it is left for later, since that is slow. */
uint32_t code_place(struct code *code, struct object *object, uint64_t file_offset,
                    enum precision precision);
uint32_t code_generated_place(struct code *code, struct generated_code *generated,
                              uint64_t address);
uint32_t code_label(struct code *code, const char *text);

void code_name_places(struct code *code);
/* Names and closes the files that can be reached only through a root that is about to go. */
void code_leave_root(struct code *code, const struct process_root *root);

/* The frames of named places, innermost first, for the caller to free. Each inlined function adds
 * one. Equal texts in frames are equal pointers. */
struct frame *code_frames(const struct code *code, const uint32_t *places, size_t place_count,
                          size_t *frame_count);

/* The first place to be asked about of those that have this one's function and object; or the place
 * itself, while it has no name. */
uint32_t code_function_of(struct code *code, uint32_t place);

/* The variable or section at an address of an open object's own tables, or NULL. */
const struct global *code_global(struct code *code, struct object *object, uint64_t address);

/* The mtime of a frame's object (of its oldest version), or INT64_MAX if that is unknown. */
int64_t code_written_unix_ns(const struct code *code, const char *object_path);
