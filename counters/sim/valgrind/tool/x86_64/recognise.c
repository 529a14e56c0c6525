#include "counters/sim/valgrind/tool/x86_64/recognise.h"

#include "counters/sim/valgrind/tool/x86_64/assembler.h"

enum { CALL_R11 = 0xd3, JUMP_R11 = 0xe3 };

static int32_t read32(const uint8_t *bytes) {
    int32_t number;
    __builtin_memcpy(&number, bytes, sizeof number);
    return number;
}

static uint64_t read64(const uint8_t *bytes) {
    return (uint32_t)read32(bytes) | (uint64_t)read32(bytes + 4) << 32;
}

/* The number in a mov $number, %r11 of either size, or 0. */
static uint64_t r11_number(const uint8_t *bytes, size_t size) {
    if (size >= 10 && bytes[0] == 0x49 && bytes[1] == 0xbb) return read64(bytes + 2);
    if (size >= 7 && bytes[0] == 0x49 && bytes[1] == 0xc7 && bytes[2] == 0xc3)
        return (uint64_t)(int64_t)read32(bytes + 3);
    return 0;
}

/* Whether a piece ends by calling `target`, or jumping there, through r11. */
static bool ends_at(const struct piece *piece, uint8_t way, const void *target) {
    const uint8_t *last = piece->bytes + piece->size - 3;
    return target && last[0] == 0x41 && last[1] == 0xff && last[2] == way &&
           (r11_number(last - 7, 7) == (uintptr_t)target ||
            r11_number(last - 10, 10) == (uintptr_t)target);
}

/* movq %source, offset(%rbp) or movq $number, offset(%rbp), with four bytes of offset. */
static bool read_put(struct piece *piece) {
    const uint8_t *bytes = piece->bytes;
    if (piece->size < 7 || (bytes[0] & ~4) != 0x48 || (bytes[2] & 0xc7) != 0x85) return false;
    piece->offset = read32(bytes + 3);
    if (bytes[1] == 0x89) piece->source = (bytes[0] & 4) << 1 | (bytes[2] >> 3 & 7);
    if (bytes[1] == 0xc7) piece->number = (uint64_t)(int64_t)read32(bytes + 7);
    return bytes[1] == 0x89 || bytes[1] == 0xc7;
}

static void read_condition(struct piece *piece) {
    if ((piece->bytes[0] & 0xf0) != 0x70) return;
    piece->condition = (piece->bytes[0] & 0xf) ^ 1;
    piece->bytes += 2;
    piece->size -= 2;
}

static bool has_call(const struct piece *piece) {
    for (const uint8_t *at = piece->bytes; at + 3 <= piece->bytes + piece->size; at++)
        if (at[0] == 0x41 && at[1] == 0xff && at[2] == CALL_R11) return true;
    return false;
}

struct piece recognise_piece(const VexTranslateArgs *request, const uint8_t *bytes, size_t size) {
    enum { SHORTEST_CALL = 10, SHORTEST_EXIT = 17 };
    struct piece piece = {
        .bytes = bytes, .size = size, .condition = CONDITION_ALWAYS, .source = PIECE_NO_REGISTER};
    if (size < SHORTEST_EXIT) {
        if (read_put(&piece)) piece.kind = PIECE_PUT;
    } else if (ends_at(&piece, CALL_R11, request->disp_cp_chain_me_to_slowEP) ||
               ends_at(&piece, CALL_R11, request->disp_cp_chain_me_to_fastEP)) {
        piece.kind = PIECE_EXIT;
        read_condition(&piece);
        piece.number = r11_number(piece.bytes, piece.size);
    } else if (ends_at(&piece, JUMP_R11, request->disp_cp_xindir) ||
               ends_at(&piece, JUMP_R11, request->disp_cp_xassisted)) {
        bool indirect = ends_at(&piece, JUMP_R11, request->disp_cp_xindir) && read_put(&piece);
        piece.kind = indirect ? PIECE_INDIRECT_EXIT : PIECE_SLOW_EXIT;
        read_condition(&piece);
    }
    if (piece.kind == PIECE_OTHER && size >= SHORTEST_CALL && has_call(&piece))
        piece.kind = PIECE_CALL;
    return piece;
}
