/* The shape of a block of host code, which differs from VEX's own in three ways.
 *
 * The journal's cursor, and with it the count of instructions, lives in r11, which VEX uses only
 * within its calls and exits.
 * Blocks jump straight to each other, and all that is rare lies after the last jump.
 * The guest's instruction pointer is not kept up to date: a table at the end says what it was,
 * should an instruction fault.
 *
 *     load r11                      the dispatcher enters here,
 *     count down the time slice
 *     check whether to end a batch  and other blocks here
 *     body
 *     stubs
 *     table
 */
#pragma once

#include "counters/sim/valgrind/tool/recorder.h"

enum { BLOCK_LINKED_ENTRY = 16 };

enum {
    BLOCK_CURSOR_AT = RECORDER_STATE_AT(cursor),
    BLOCK_TALLY_AT = RECORDER_STATE_AT(tally),
    BLOCK_IP_AT = offsetof(VexGuestArchState, guest_RIP),
};

/* A mark is a write to a guest register that does not exist, which VEX compiles to one move. Its
 * offset holds its kind, and for a record the size class and a displacement. */
enum mark {
    MARK_RECORD,    /* of an address */
    MARK_TAKE_BACK, /* of so many bytes of records */
    MARK_COMMIT,    /* of the tally */
    MARK_PLACE,     /* of the guest's instruction pointer, less the block's address */
};

enum {
    MARK_BIT = 1 << 30,
    MARK_KIND_SHIFT = 28,
    MARK_BIAS = 1 << 26, /* added to what a record adds to its shifted address */
};

/* An exit's stub ends with VEX's request for a link, and then this. */
enum { BLOCK_LINK_REQUEST_SIZE = 13 };
struct block_link {
    uint16_t jump_end, stub_start; /* distances back from the request */
} __attribute__((packed));

/* A table is aligned, and the first word after a block's start to have this value starts it. */
#define BLOCK_TABLE_MAGIC 0x9f4ce1d377a20b5fULL

struct block_table {
    uint64_t magic, address;
    uint32_t offset, count; /* the offset is from the block's start */
    struct block_place {
        uint32_t offset; /* from here on, */
        int32_t ip;      /* this is the instruction pointer, less the block's address */
    } places[];
};

struct block_facts {
    Addr address;
    size_t records;
    bool always_records; /* whichever way it is left */
};

/* Turns VEX's code for a block into this shape. */
void block_rewrite(VexTranslateArgs *request, const struct block_facts *facts);
