#include "counters/sim/valgrind/tool/x86_64/block.h"

#include "counters/sim/valgrind/tool/x86_64/assembler.h"
#include "counters/sim/valgrind/tool/x86_64/recognise.h"

enum { MAX_CODE = 60000, MAX_PIECES = MAX_CODE / 2, MAX_STUBS = 1024, MAX_PLACES = 1024 };

/* The core's cache of recent targets: sets of 64 bytes, each starting with a guest and a host
 * address. Were its hash to change, lookups would miss and still be right. */
extern char VG_(tt_fast)[];
enum { FAST_SET_BITS = 13, FAST_SET_SIZE_BITS = 6 };

static struct {
    uint8_t sizes[MAX_PIECES];
    size_t count;
} emitted;

static struct {
    struct assembler code;
    Addr address;
    int32_t ip;        /* less `address` */
    int record_offset; /* of the next record from r11 */
    uint32_t time_jump, room_jump, work_jump, body;
    size_t stub_count, place_count;
    struct stub {
        struct piece piece;
        uint32_t jump_end;
    } stubs[MAX_STUBS];
    struct block_place places[MAX_PLACES];
} block;

static struct assembler *const code = &block.code;

/* The arguments are only passed on, and each is a word. */
WRAP(Int, emit_AMD64Instr,
     (void *a, void *b, long c, void *d, long e, void *f, void *g, void *h, void *i, void *j)) {
    Int size = REAL(emit_AMD64Instr)(a, b, c, d, e, f, g, h, i, j);
    tl_assert(emitted.count < MAX_PIECES);
    emitted.sizes[emitted.count++] = size;
    return size;
}

static void load_cursor(void) {
    ASSEMBLE(code, 0x4c, 0x8b, 0x9d, LE32(BLOCK_CURSOR_AT));
}

static void save_cursor(void) {
    ASSEMBLE(code, 0x4c, 0x89, 0x9d, LE32(BLOCK_CURSOR_AT));
}

/* Every loop either fills the journal or passes a check of its instructions against this. */
static const uint64_t most_work = 1ULL << (JOURNAL_CURSOR_BITS + 16);

/* Linked blocks don't count down the time slice, so this does. False once that is over. */
static bool end_batch(VexGuestArchState *guest) {
    enum { INSTRUCTIONS_PER_TICK = 8 };
    uint64_t cursor = *(uint64_t *)((char *)guest + BLOCK_CURSOR_AT);
    int left =
        (int)(guest->host_EvC_COUNTER - (cursor >> JOURNAL_CURSOR_BITS) / INSTRUCTIONS_PER_TICK);
    guest->host_EvC_COUNTER = VG_MAX(left, -1);
    journal_make_room();
    return left >= 0;
}

static void write_entries(const struct block_facts *facts) {
    load_cursor();
    ASSEMBLE(code, 0xff, 0x4d, offsetof(VexGuestArchState, host_EvC_COUNTER)); /* decl */
    block.time_jump = assembler_jump(code, CONDITION_SIGN);
    block.room_jump = block.work_jump = 0;
    if (facts->records) {
        uintptr_t last_start = (uintptr_t)journal_limit - facts->records * sizeof(uint64_t);
        ASSEMBLE(code, 0x41, 0x81, 0xfb, LE32(last_start)); /* cmp $last_start, %r11d */
        block.room_jump = assembler_jump(code, CONDITION_ABOVE);
    }
    if (!facts->always_records) {
        ASSEMBLE(code, 0x4c, 0x3b, 0x1c, 0x25, LE32((uintptr_t)&most_work)); /* cmp, with %r11 */
        block.work_jump = assembler_jump(code, CONDITION_ABOVE);
    }
    block.body = assembler_offset(code);
}

/* All the checks come here, and only that of the time slice with the sign flag set. */
static void write_entry_stub(void) {
    assembler_land(code, block.time_jump);
    if (block.room_jump) assembler_land(code, block.room_jump);
    if (block.work_jump) assembler_land(code, block.work_jump);
    save_cursor();
    assembler_store_number(code, BLOCK_IP_AT, block.address);
    uint32_t out_of_time = assembler_jump(code, CONDITION_SIGN);
    ASSEMBLE(code, 0x48, 0x89, 0xef);                             /* mov %rbp, %rdi */
    ASSEMBLE(code, 0xb8, LE32((uintptr_t)end_batch), 0xff, 0xd0); /* call, by rax */
    load_cursor();
    ASSEMBLE(code, 0x84, 0xc0); /* test %al, %al */
    assembler_aim(code->start + assembler_jump(code, CONDITION_NOT_EQUAL),
                  code->start + block.body);
    assembler_land(code, out_of_time);
    ASSEMBLE(code, 0xff, 0x65, offsetof(VexGuestArchState, host_EvC_FAILADDR)); /* jmp */
}

static void write_record(const struct piece *piece) {
    int addend = piece->offset % (2 * MARK_BIAS) - MARK_BIAS, source = piece->source;
    uint64_t record = (piece->number << MODEL_CLASS_BITS) + addend;
    if (source == PIECE_NO_REGISTER)
        ASSEMBLE(code, 0x48, 0xb8, LE64(record)); /* mov $record, %rax */
    else                                          /* lea addend(,%source,8), %rax */
        ASSEMBLE(code, 0x48 | source >> 3 << 1, 0x8d, 0x04, 0xc5 | (source & 7) << 3, LE32(addend));
    if (block.record_offset <= INT8_MAX)
        ASSEMBLE(code, 0x67, 0x49, 0x89, 0x43, block.record_offset); /* mov %rax, offset(%r11d) */
    else
        ASSEMBLE(code, 0x67, 0x49, 0x89, 0x83, LE32(block.record_offset));
    block.record_offset += sizeof record;
}

static void write_take_back(const struct piece *piece) {
    if (piece->source == PIECE_NO_REGISTER)
        block.record_offset -= (int)piece->number;
    else /* sub %source, %r11 */
        ASSEMBLE(code, 0x49 | piece->source >> 3 << 2, 0x29, 0xc3 | (piece->source & 7) << 3);
}

/* Adding to memory in every block would chain them all to one store. */
static void write_commit(uint64_t tally) {
    uint64_t step =
        (tally >> JOURNAL_INSTRUCTION_SHIFT << JOURNAL_CURSOR_BITS) + block.record_offset;
    uint32_t unrecorded = tally % (1 << JOURNAL_INSTRUCTION_SHIFT);
    if (step) ASSEMBLE(code, 0x48, 0xb8, LE64(step), 0x49, 0x01, 0xc3); /* add to %r11, by rax */
    if (unrecorded) ASSEMBLE(code, 0x48, 0x81, 0x85, LE32(BLOCK_TALLY_AT), LE32(unrecorded));
    block.record_offset = 0;
}

static void note_place(int32_t ip) {
    tl_assert(block.place_count < MAX_PLACES);
    block.ip = ip;
    block.places[block.place_count++] = (struct block_place){assembler_offset(code), ip};
}

static void write_put(const struct piece *piece) {
    if (piece->offset == BLOCK_IP_AT && piece->source == PIECE_NO_REGISTER && !piece->number)
        return;
    if (piece->offset < MARK_BIT) {
        assembler_bytes(code, piece->bytes, piece->size);
        return;
    }
    switch ((enum mark)((piece->offset - MARK_BIT) >> MARK_KIND_SHIFT)) {
    case MARK_RECORD: write_record(piece); break;
    case MARK_TAKE_BACK: write_take_back(piece); break;
    case MARK_COMMIT: write_commit(piece->number); break;
    case MARK_PLACE: note_place((int32_t)piece->number); break;
    }
}

/* A helper may fault too, and has no table. */
static void write_call(const struct piece *piece) {
    save_cursor();
    assembler_store_number(code, BLOCK_IP_AT, block.address + block.ip);
    assembler_bytes(code, piece->bytes, piece->size);
    load_cursor();
}

static void jump_to_stub(const struct piece *piece) {
    tl_assert(block.stub_count < MAX_STUBS);
    block.stubs[block.stub_count++] = (struct stub){*piece, assembler_jump(code, piece->condition)};
}

/* With a jump of its own, each site gets a prediction of its own. */
static void write_indirect_exit(const struct piece *piece) {
    enum { MASK = ((1 << FAST_SET_BITS) - 1) << FAST_SET_SIZE_BITS };
    uint8_t high = piece->source >> 3 << 2, field = (piece->source & 7) << 3;
    uintptr_t sets = (uintptr_t)VG_(tt_fast);
    ASSEMBLE(code, 0x40 | high, 0x89, 0xc0 | field);             /* mov %source, %eax */
    ASSEMBLE(code, 0xc1, 0xe8, FAST_SET_BITS);                   /* shr */
    ASSEMBLE(code, 0x40 | high, 0x31, 0xc0 | field);             /* xor %source, %eax */
    ASSEMBLE(code, 0xc1, 0xe0, FAST_SET_SIZE_BITS);              /* shl */
    ASSEMBLE(code, 0x25, LE32(MASK));                            /* and */
    ASSEMBLE(code, 0x48 | high, 0x39, 0x80 | field, LE32(sets)); /* cmp %source, sets(%rax) */
    uint32_t missed = assembler_jump(code, CONDITION_NOT_EQUAL);
    ASSEMBLE(code, 0x48, 0x8b, 0x80, LE32(sets + 8));                 /* mov sets+8(%rax), %rax */
    ASSEMBLE(code, 0x48, 0x83, 0xc0, BLOCK_LINKED_ENTRY, 0xff, 0xe0); /* add, and jmp */
    assembler_land(code, missed);
    save_cursor();
    assembler_bytes(code, piece->bytes, piece->size);
}

static void write_stub(const struct stub *stub) {
    const struct piece *piece = &stub->piece;
    uint32_t start = assembler_offset(code);
    assembler_land(code, stub->jump_end);
    save_cursor();
    if (piece->kind == PIECE_SLOW_EXIT) {
        assembler_bytes(code, piece->bytes, piece->size);
        return;
    }
    assembler_store_number(code, BLOCK_IP_AT, piece->number);
    uint32_t request = assembler_offset(code);
    struct block_link link = {request - stub->jump_end, request - start};
    assembler_bytes(code, piece->bytes + piece->size - BLOCK_LINK_REQUEST_SIZE,
                    BLOCK_LINK_REQUEST_SIZE);
    assembler_bytes(code, &link, sizeof link);
}

static void write_table(void) {
    while (assembler_offset(code) % sizeof(uint64_t)) ASSEMBLE(code, 0xcc);
    struct block_table table = {BLOCK_TABLE_MAGIC, block.address, assembler_offset(code),
                                block.place_count};
    assembler_bytes(code, &table, sizeof table);
    assembler_bytes(code, block.places, block.place_count * sizeof *block.places);
}

/* VEX extends a sign by shifting left and then right. Nothing reads the flags that this sets. */
static bool write_sign_extension(const uint8_t *bytes) {
    uint8_t high = bytes[0] & 1, low = bytes[2] & 7, bits = bytes[3];
    if ((bytes[0] & ~1) != 0x48 || bytes[1] != 0xc1 || bytes[2] != (0xe0 | low) ||
        bytes[4] != bytes[0] || bytes[5] != 0xc1 || bytes[6] != (0xf8 | low) || bytes[7] != bits ||
        (bits != 56 && bits != 48))
        return false;
    ASSEMBLE(code, 0x48 | high * 5, 0x0f, bits == 56 ? 0xbe : 0xbf, 0xc0 | low * 9); /* movs */
    return true;
}

static void write_body(const VexTranslateArgs *request) {
    const uint8_t *bytes = request->host_bytes + emitted.sizes[0]; /* after the time check */
    for (size_t i = 1; i < emitted.count; bytes += emitted.sizes[i++]) {
        tl_assert(assembler_offset(code) < MAX_CODE);
        if (emitted.sizes[i] == 4 && i + 1 < emitted.count && write_sign_extension(bytes)) {
            bytes += emitted.sizes[i++];
            continue;
        }
        struct piece piece = recognise_piece(request, bytes, emitted.sizes[i]);
        switch (piece.kind) {
        case PIECE_OTHER: assembler_bytes(code, piece.bytes, piece.size); break;
        case PIECE_CALL: write_call(&piece); break;
        case PIECE_PUT: write_put(&piece); break;
        case PIECE_INDIRECT_EXIT: write_indirect_exit(&piece); break;
        case PIECE_EXIT:
        case PIECE_SLOW_EXIT: jump_to_stub(&piece); break;
        }
    }
}

void block_rewrite(VexTranslateArgs *request, const struct block_facts *facts) {
    static uint8_t buffer[3 * MAX_CODE]; /* with room for every stub and place */
    block.code = (struct assembler){buffer, buffer};
    block.address = facts->address;
    block.ip = block.record_offset = 0;
    block.stub_count = block.place_count = 0;

    write_entries(facts);
    write_body(request);
    write_entry_stub();
    for (size_t i = 0; i < block.stub_count; i++) write_stub(&block.stubs[i]);
    write_table();
    emitted.count = 0;

    tl_assert((Int)assembler_offset(code) < request->host_bytes_size);
    *request->host_bytes_used = (Int)assembler_offset(code);
    VG_(memcpy)(request->host_bytes, buffer, assembler_offset(code));
}
