/* Writes a planned unit into the code cache: its entries, checks and branches. */
#pragma once

#include "counters/sim/translator/codegen/emitter.h"

/* With --data: how the function that a unit starts takes the size of a new block. */
struct allocator {
    uint8_t log_kind;            /* LOG_ALLOCATE or its like; 0 for any other function */
    uint8_t value, second_value; /* which of its arguments those are, from 0 */
};

/* A branch to another place in the module that has no entry yet. It goes through the runtime until
 * its field is pointed at one. */
struct open_link {
    uint32_t field; /* the position of its displacement */
    uint32_t target;
    bool call;
};

struct unit_output {
    size_t entry_count, link_count;
    struct {
        uint32_t offset, entry;
    } entries[MAX_UNIT_INSTRUCTIONS];
    struct open_link links[MAX_UNIT_INSTRUCTIONS + 1];
};

/* The most room that emit_unit can take. */
size_t unit_most_bytes(const struct plan *plan);
size_t unit_most_points(const struct plan *plan);
enum { THUNK_MOST_BYTES = 160, THUNK_MOST_POINTS = 3 };

struct unit_writer;

struct unit_writer *unit_writer_create(void);
void unit_writer_destroy(struct unit_writer *writer);

/* The output is valid until the next call. Its first entry is the unit's start. NULL if the
 * work was dropped (is_interrupted), and then the room can be used again. */
const struct unit_output *emit_unit(struct unit_writer *writer, struct emitter *emitter,
                                    const struct plan *plan, struct allocator allocator);

/* Makes an entry for an instruction in the middle of an earlier unit, and returns it. The thunk is
 * a unit of its own, which starts at that instruction. */
uint32_t emit_thunk(struct emitter *emitter, const struct unit *unit, const struct point *point);

/* Points an open link at a position, with one store: a CPU runs the old branch or the new. */
void link_branch(uint8_t *cache, uint32_t field, uint32_t position);

/* Where a call goes, for a word of an entry table that has ENTRY_CALLABLE. */
static inline uint32_t entry_call_position(const struct branch_routines *routines, uint32_t entry) {
    return (entry & ~ENTRY_CALLABLE) - (routines->prefix_end - routines->prefix);
}
