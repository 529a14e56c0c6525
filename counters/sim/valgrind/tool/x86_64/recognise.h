/* Tells what one of VEX's host instructions is, by its bytes. Each may be several of the CPU's, but
 * none jumps into another. */
#pragma once

#include "counters/sim/valgrind/tool/core.h"

struct piece {
    enum {
        PIECE_OTHER,
        PIECE_CALL,          /* overwrites r11 */
        PIECE_PUT,           /* of `source` or `number` to the guest's register at `offset` */
        PIECE_EXIT,          /* to the guest's address `number`; ends with a request for a link */
        PIECE_INDIRECT_EXIT, /* to the guest's address in `source` */
        PIECE_SLOW_EXIT,     /* through the scheduler */
    } kind;
    const uint8_t *bytes; /* for an exit, without the jump that makes it conditional */
    size_t size;
    int condition; /* on which an exit is taken */
    int source;    /* a register's number, or PIECE_NO_REGISTER */
    int offset;
    uint64_t number;
};

enum { PIECE_NO_REGISTER = -1 };

struct piece recognise_piece(const VexTranslateArgs *request, const uint8_t *bytes, size_t size);
