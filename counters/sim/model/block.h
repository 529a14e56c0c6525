/* How an engine tells the model which code ran: a description of each block, made once, and the
 * path, which has a word for each block that the thread runs. */
#pragma once

#include <stdint.h>

/* A core issues this many simple instructions in a cycle. Each takes a slot. */
enum { ISSUE_WIDTH = 4 };

/* How a block ends. */
enum block_kind {
    BLOCK_FALLS_THROUGH, /* into a block that a jump also leads to */
    BLOCK_CONDITIONAL,
    /* All from here on end a stretch: the next block in memory is not just run on into. */
    BLOCK_STOPS, /* a system call or a rep instruction */
    BLOCK_JUMP,
    BLOCK_CALL,
    /* And the target of all from here on has to be predicted. */
    BLOCK_RETURN,
    BLOCK_INDIRECT_JUMP,
    BLOCK_INDIRECT_CALL,
};

/* Sums over blocks, two to a word. They may wrap around, since only their differences are used. */
struct block_sums {
    uint32_t slots_and_pauses;
    /* The second is the cycles along the chain of dependent instructions that sets the pace. */
    uint32_t branches_and_chain;
};

enum { SUM_OF_PAUSES = 1 << 24, SUM_OF_CHAIN = 1 << 14 }; /* the unit of each upper field */

/* Instructions that are entered at the first and left after the last. Blocks that follow each other
 * in the program do so in an array, which has one more at its end. */
struct block {
    struct block_sums before; /* over the earlier blocks of the array */
    uint32_t address;         /* the same in every run, with the true offset in its page */
    uint16_t size;
    uint16_t kind; /* enum block_kind */
};

/* The lower half of a word of the path is the block's distance in bytes from model_input's
 * `blocks`, with these flags. */
enum {
    PATH_ENDS_STRETCH = 1 << 0, /* its kind is BLOCK_STOPS or later */
    /* It is no block, but the cycles that a rep instruction took, from PATH_CYCLES_SHIFT on. */
    PATH_CYCLES = 1 << 1,
    PATH_CYCLES_SHIFT = 2,
    /* If the input has cuts, the word's top bits count its instructions up to some place in the
     * block's stretch, before the last. They are signed, since that may be before the input. */
    PATH_TIME_SHIFT = 46,
};
