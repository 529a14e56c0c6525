/* From an address in a process to its file and place. Where the announced mappings don't tell,
 * /proc is asked: records can be lost, mremap is not announced, and a program may copy its own code
 * into anonymous huge pages. */
#pragma once

#include "tracer/stacks/unwind/code_map.h"

/* A process's code, as one of its tasks sees it. */
struct address_space {
    struct code *code;
    struct run *run;
    pid_t tid;
    const struct process_root *root;
    struct code_map *map;
    struct generated_code *generated;
    enum precision precision;
    bool may_ask_proc; /* not under Valgrind, whose own mappings are among the program's */
};

/* NULL if no code is there. Valid until the next call. */
struct code_range *address_space_find(const struct address_space *space, uint64_t address);

/* The same in a map of the files that are mapped as data. */
const struct code_range *address_space_find_file(const struct address_space *space,
                                                 struct code_map *files, uint64_t address);

/* The file of a range, opened if need be; NULL for generated code. */
struct object *address_space_object(const struct address_space *space, struct code_range *range);

uint32_t address_space_place(const struct address_space *space, struct code_range *range,
                             uint64_t address);

/* The address in the binary's own tables. False for generated code, and for an unreadable file. */
bool code_range_address(const struct code_range *range, uint64_t ip, uint64_t *address);

/* Where the function around an instruction starts in the process, or 0 if no table tells. A stub in
 * the PLT counts as no function, since it runs in the frame of the one that it jumps to. */
uint64_t address_space_function(const struct address_space *space, uint64_t ip);
