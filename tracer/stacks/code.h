/* All the code that a run's stacks have touched: the files, and the places in them. Processes share
 * it, so a compiler that runs a thousand times is opened and named once. */
#pragma once

#include <sys/types.h>

#include "counters/sample.h"
#include "report/runs/run.h"
#include "tracer/stacks/unwind_table.h"

struct code;

/* One version of one mapped file. */
struct object {
    const char *path;
    struct object_file *binary; /* NULL if it can't be read */
    struct unwind_table table;
    bool closed; /* to save descriptors; code_object gives it back open */
};

/* Where a stripped binary has no name for a place, it is known by an offset. */
enum precision {
    PRECISION_FUNCTION,    /* that of its function, so that samples add up */
    PRECISION_INSTRUCTION, /* its own */
};

struct code *code_create(struct run *run);
void code_destroy(struct code *code);

/* The file that task `tid` has mapped. May close other objects. */
struct object *code_object(struct code *code, pid_t tid, const struct mapping *mapping);

/* Each gives the number of a place. Naming it is left for later, since that is slow. */
uint32_t code_place(struct code *code, struct object *object, uint64_t file_offset,
                    enum precision precision);
uint32_t code_label(struct code *code, const char *text);

void code_name_places(struct code *code);
/* After code_name_places. Equal texts in frames are equal pointers. */
const struct frame *code_frame(const struct code *code, uint32_t place);
