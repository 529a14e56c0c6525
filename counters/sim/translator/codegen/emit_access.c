#include "counters/sim/translator/codegen/emit_access.h"

#include "counters/sim/model/record.h"

/* Where struct thread keeps the program's value of a register. */
static struct address home_of(enum gpr gpr) {
    return in_thread(THREAD_REGISTER((int32_t)gpr));
}

static struct address next_record(const struct emitter *emitter, int32_t byte) {
    return in_journal(emitter->lag.records * RECORD_SIZE + byte);
}

static bool is_reserved(uint8_t gpr) {
    return gpr == R10 || gpr == R11;
}

/* ---- Addresses ---- */

/* Leaves out any FS base. */
static void emit_offset_in_r10(struct emitter *emitter, const struct instruction *instruction,
                               const struct memory_operand *memory) {
    uint8_t **at = &emitter->at;
    if (memory->relative) {
        emit_program_address(emitter, R10, instruction->target);
        return;
    }
    if (memory->base == NO_GPR && memory->index == NO_GPR) {
        uint64_t address = (uint64_t)memory->displacement;
        put_constant(at, R10, memory->address32 ? (uint32_t)address : address);
        return;
    }
    struct address address = {
        memory->base,     memory->index, memory->scale, 0, (int32_t)memory->displacement,
        memory->address32};
    if (is_reserved(address.base) && is_reserved(address.index) && address.base != address.index) {
        put_store(at, in_thread(THREAD_CURSOR), R11);
        put_load(at, R10, home_of(R10));
        put_load(at, R11, home_of(R11));
        put_lea(at, R10, address);
        put_load(at, R11, in_thread(THREAD_CURSOR));
        return;
    }
    if (is_reserved(address.base) || is_reserved(address.index))
        put_load(at, R10, home_of(is_reserved(address.base) ? address.base : address.index));
    if (is_reserved(address.base)) address.base = R10;
    if (is_reserved(address.index)) address.index = R10;
    put_lea(at, R10, address);
}

/* Returns the register that holds it: r10, or one of the program's. */
static enum gpr emit_linear_address(struct emitter *emitter, const struct instruction *instruction,
                                    const struct memory_operand *memory) {
    uint8_t **at = &emitter->at;
    bool simple = memory->index == NO_GPR && !memory->address32 && !memory->relative;
    if (simple && !memory->fs && memory->base != NO_GPR && !is_reserved(memory->base) &&
        memory->displacement == 0)
        return memory->base;
    if (simple && memory->fs && !is_reserved(memory->base) && fits_32(memory->displacement)) {
        put_load(at, R10, in_thread(THREAD_FS_BASE));
        put_lea(at, R10,
                memory->base == NO_GPR || memory->base == RSP
                    ? at_register(R10, (int32_t)memory->displacement)
                    : at_sum(R10, memory->base, (int32_t)memory->displacement));
        return R10;
    }
    emit_offset_in_r10(emitter, instruction, memory);
    if (memory->fs) {
        put_store(at, in_thread(THREAD_CURSOR), R11);
        put_load(at, R11, in_thread(THREAD_FS_BASE));
        put_lea(at, R10, at_sum(R10, R11, 0));
        put_load(at, R11, in_thread(THREAD_CURSOR));
    }
    return R10;
}

/* ---- Records ---- */

/* The site in a record's tag tells an instruction from its neighbours. To be the same in every run,
 * it comes from the offset in the module or, for changeable code, in the page. */
static unsigned site_of(const struct emitter *emitter, uint32_t offset) {
    if (emitter->module == MODULE_CHANGEABLE) offset = (offset + emitter->fixed_base) % 4096;
    return (offset ^ offset / TAG_SITES) % TAG_SITES;
}

void emit_mark(struct emitter *emitter) {
    if (emitter->marks)
        put_store_32(&emitter->at, next_record(emitter, JOURNAL_TO_MARKS),
                     emitter_position(emitter));
}

void emit_stack_record(struct emitter *emitter) {
    if (emitter->form == FORM_FULL) put_store(&emitter->at, next_record(emitter, 0), RSP);
    emit_mark(emitter);
    emitter->lag.records++;
}

/* Returns the register that still holds the address. */
static enum gpr emit_record(struct emitter *emitter, const struct step *step, unsigned number) {
    const struct memory_operand *memory = &step->instruction.accesses[number];
    enum gpr address = emit_linear_address(emitter, &step->instruction, memory);
    if (emitter->form == FORM_LIGHT) {
        emitter->lag.records++;
        return address;
    }
    put_store(&emitter->at, next_record(emitter, 0), address);
    if (memory->kind != RECORD_STACK) {
        unsigned tag = memory->size_class << TAG_SIZE_SHIFT | memory->kind << TAG_KIND_SHIFT |
                       (step->chained && memory->kind != RECORD_HINT ? TAG_CHAINED : 0) |
                       site_of(emitter, step->instruction.offset + number) << TAG_SITE_SHIFT;
        put_store_16(&emitter->at, next_record(emitter, RECORD_TAG_SHIFT / 8), (uint16_t)tag);
    }
    emit_mark(emitter);
    emitter->lag.records++;
    return address;
}

void emit_load_of_target(struct emitter *emitter, const struct step *step) {
    const struct memory_operand *memory = &step->instruction.accesses[0];
    struct address target = at_register(emit_record(emitter, step, 0), 0);
    if (memory->fs) {
        emit_offset_in_r10(emitter, &step->instruction, memory);
        target.segment = PREFIX_FS;
    }
    put_load(&emitter->at, R10, target);
}

/* ---- The instruction itself ---- */

/* Turns its rip-relative operand into [base]. The base is r10, or needs no REX bit. */
static void put_with_base(uint8_t **at, const struct instruction *instruction, const uint8_t *bytes,
                          enum gpr base) {
    unsigned extended = base >= R8, next = instruction->prefix_at;
    put_bytes(at, bytes, next);
    switch (instruction->encoding) {
    case ENCODING_LEGACY:
        if (extended) put_byte(at, REX | REX_B);
        break;
    case ENCODING_REX: put_byte(at, (bytes[next++] & ~REX_B) | extended); break;
    case ENCODING_VEX2: /* has no B bit, so it becomes the three-byte form for map 0F */
        PUT(at, PREFIX_VEX3,
            (bytes[next + 1] & VEX_NOT_R) | VEX_NOT_X | (extended ? 0 : VEX_NOT_B) | VEX_MAP_0F,
            bytes[next + 1] & ~VEX_W);
        next += 2;
        break;
    default:
        PUT(at, bytes[next], (bytes[next + 1] & ~VEX_NOT_B) | (extended ? 0 : VEX_NOT_B));
        next += 2;
    }
    unsigned modrm = instruction->modrm_at, rest = modrm + 1 + sizeof(int32_t);
    put_bytes(at, bytes + next, modrm - next);
    put_byte(at, MODRM(MOD_NO_DISPLACEMENT, bytes[modrm] >> 3, base));
    put_bytes(at, bytes + rest, instruction->length - rest);
}

/* Turns its rip-relative operand into an absolute one, which needs a SIB byte without an index. */
static void put_with_address(uint8_t **at, const struct instruction *instruction,
                             uint32_t address) {
    const uint8_t *bytes = instruction->bytes;
    uint8_t *prefix = *at + instruction->prefix_at;
    unsigned modrm = instruction->modrm_at, rest = modrm + 1 + sizeof(int32_t);
    put_bytes(at, bytes, modrm);
    if (instruction->encoding == ENCODING_REX) prefix[0] &= ~REX_X;
    if (instruction->encoding == ENCODING_VEX3) prefix[1] |= VEX_NOT_X;
    put_address(at, bytes[modrm] >> 3 & 7,
                (struct address){NO_GPR, NO_GPR, 0, 0, (int32_t)address, false});
    put_bytes(at, bytes + rest, instruction->length - rest);
}

/* A register to borrow. No instruction names rsi, rdi and rbx at once. */
static enum gpr unnamed_register(unsigned named) {
    return !(named & 1 << RSI) ? RSI : !(named & 1 << RDI) ? RDI : RBX;
}

static void emit_copy(struct emitter *emitter, const struct instruction *instruction,
                      bool target_in_r10) {
    uint8_t **at = &emitter->at;
    unsigned named = instruction->reads | instruction->writes | instruction->addresses;
    if (!(named & (1 << R10 | 1 << R11)) && !instruction->relative) {
        put_bytes(at, instruction->bytes, instruction->length);
        return;
    }
    uint64_t target = emitter->fixed_base + (uint64_t)instruction->target;
    if (!(named & (1 << R10 | 1 << R11)) && !target_in_r10 && emitter->fixed_base &&
        target <= INT32_MAX && instruction->length < MAX_INSTRUCTION_LENGTH) {
        put_with_address(at, instruction, (uint32_t)target);
        return;
    }
    uint8_t bytes[MAX_INSTRUCTION_LENGTH];
    memcpy(bytes, instruction->bytes, instruction->length);
    enum gpr in_r10 = named & 1 << R10 ? R10 : NO_GPR;
    bool needs_r11 = named & 1 << R11;
    if (needs_r11 && in_r10 == NO_GPR && instruction->rename_count) {
        for (unsigned i = 0; i < instruction->rename_count; i++)
            bytes[instruction->rename_at[i]] ^= instruction->rename_mask[i];
        in_r10 = R11;
        needs_r11 = false;
    }

    enum gpr base = in_r10 == NO_GPR && !instruction->high_byte ? R10 : unnamed_register(named);
    bool borrows = instruction->relative && base != R10;
    if (borrows) put_store(at, home_of(base), base);
    if (instruction->relative && (borrows || !target_in_r10))
        emit_program_address(emitter, base, instruction->target);
    if (in_r10 != NO_GPR) put_load(at, R10, home_of(in_r10));
    if (needs_r11) {
        put_store(at, in_thread(THREAD_CURSOR), R11);
        put_load(at, R11, home_of(R11));
    }
    if (borrows || needs_r11)
        emit_point(emitter, instruction->offset,
                   (borrows ? base + 1 : 0) | (needs_r11 ? POINT_CURSOR_SAVED : 0));

    if (instruction->relative)
        put_with_base(at, instruction, bytes, base);
    else
        put_bytes(at, bytes, instruction->length);

    if (needs_r11 && instruction->writes & 1 << R11) put_store(at, home_of(R11), R11);
    if (needs_r11) put_load(at, R11, in_thread(THREAD_CURSOR));
    if (in_r10 != NO_GPR && instruction->writes & 1 << in_r10) put_store(at, home_of(in_r10), R10);
    if (borrows) put_load(at, base, home_of(base));
}

/* Appends a struct mask_entry for the next record, by which the runtime will narrow that. */
static void emit_mask_entry(struct emitter *emitter, const struct instruction *instruction) {
    uint8_t **at = &emitter->at;
    struct access_mask mask = instruction->mask;
    struct mask_entry entry = {.records_ahead = emitter->lag.records,
                               .element_size = instruction->element_size,
                               .lanes = mask.lanes,
                               .packs = mask.packs};
    uint32_t constants;
    memcpy(&constants, &entry.records_ahead, sizeof constants);
    put_load(at, R10, in_thread(THREAD_MASKS));
    /* kmovq needs AVX512BW, as does any instruction with more lanes than kmovw stores. */
    PUT(at, PREFIX_VEX3, VEX_NOT_R | VEX_NOT_X | VEX_MAP_0F,
        (mask.lanes > 16 ? VEX_W : 0) | VEX_NO_VVVV, OP_KMOV_RM_REG);
    put_address(at, mask.mask_register, at_register(R10, offsetof(struct mask_entry, mask)));
    put_operation(at, WIDTH_32, OP_MOV_RM_REG, R11,
                  at_register(R10, offsetof(struct mask_entry, cursor)));
    put_store_32(at, at_register(R10, offsetof(struct mask_entry, records_ahead)), constants);
    put_lea(at, R10, at_register(R10, sizeof entry));
    put_store(at, in_thread(THREAD_MASKS), R10);
}

static void emit_counted(struct emitter *emitter, const struct instruction *instruction) {
    int accesses = instruction->pushes;
    for (unsigned i = 0; i < instruction->access_count; i++)
        accesses += instruction->accesses[i].kind != RECORD_HINT;
    emit_copy(emitter, instruction, false);
    emitter->lag.records = (int8_t)(emitter->lag.records + accesses);
    emitter->lag.instructions++;
}

void emit_plain(struct emitter *emitter, const struct step *step) {
    const struct instruction *instruction = &step->instruction;
    if (step->sure_hit) {
        emit_copy(emitter, instruction, false);
        emitter->lag.hits++;
        emitter->lag.instructions++;
        return;
    }
    if (instruction->mask.mask_register) emit_mask_entry(emitter, instruction);
    if (emitter->form == FORM_LIGHT) {
        emit_counted(emitter, instruction);
        return;
    }
    struct lag before = emitter->lag;
    for (unsigned i = 0; i < instruction->access_count; i++) emit_record(emitter, step, i);
    emitter->lag = before; /* if it faults, its accesses did not happen */
    const struct memory_operand *only = &instruction->accesses[0];
    emit_copy(emitter, instruction, instruction->access_count == 1 && only->relative && !only->fs);
    emitter->lag.records = (int8_t)(before.records + instruction->access_count);
    if (instruction->pushes) emit_stack_record(emitter);
    emitter->lag.instructions++;
}

/* ---- Instructions with many accesses, which the runtime records ---- */

static uint32_t exit_word(const struct emitter *emitter, const struct instruction *instruction,
                          struct bulk_access access) {
    access.site = site_of(emitter, instruction->offset);
    access.size_bits = access.tile ? 0 : (unsigned)__builtin_ctz(instruction->element_size);
    access.stores = instruction->stores;
    uint32_t word;
    memcpy(&word, &access, sizeof word);
    return word;
}

/* The exit word is stored first, so that a fault half-way finds it. */
void emit_string(struct emitter *emitter, const struct step *step) {
    const struct instruction *instruction = &step->instruction;
    uint32_t word = exit_word(emitter, instruction,
                              (struct bulk_access){.exit = EXIT_STRING,
                                                   .uses_rsi = instruction->addresses >> RSI & 1,
                                                   .uses_rdi = instruction->addresses >> RDI & 1});
    put_store(&emitter->at, in_thread(THREAD_STRING), RCX);
    put_store(&emitter->at, in_thread(THREAD_STRING + 8), RSI);
    put_store(&emitter->at, in_thread(THREAD_STRING + 16), RDI);
    put_store_32(&emitter->at, in_thread(THREAD_EXIT), word);
    emit_point(emitter, instruction->offset, POINT_STRING);
    put_bytes(&emitter->at, instruction->bytes, instruction->length);
    emitter->lag.instructions++;
    emit_exit(emitter, word, instruction->offset + instruction->length);
}

/* vmovdqu or vmovdqu32 to a field of struct thread. */
static void put_vector_store(uint8_t **at, int32_t field, unsigned vector, bool evex) {
    unsigned not_r = vector & 8 ? 0 : VEX_NOT_R;
    if (evex)
        PUT(at, PREFIX_GS, PREFIX_EVEX,
            not_r | VEX_NOT_X | VEX_NOT_B | (vector & 16 ? 0 : EVEX_NOT_R4) | VEX_MAP_0F,
            VEX_NO_VVVV | EVEX_NOT_X4 | VEX_F3, EVEX_512_BITS | EVEX_NOT_V4, OP_MOVDQU_RM_REG);
    else
        PUT(at, PREFIX_GS, PREFIX_VEX2, not_r | VEX_NO_VVVV | VEX_256_BITS | VEX_F3,
            OP_MOVDQU_RM_REG);
    put_address(at, vector, in_thread(field));
}

void emit_gather(struct emitter *emitter, const struct step *step) {
    const struct instruction *instruction = &step->instruction;
    const struct gather *gather = &instruction->gather;
    const struct memory_operand *memory = &instruction->accesses[0];
    uint8_t **at = &emitter->at;
    put_store(at, in_thread(THREAD_TARGET), emit_linear_address(emitter, instruction, memory));
    put_vector_store(at, THREAD_INDEXES, gather->index_register, gather->bit_mask);
    if (gather->bit_mask) {
        PUT(at, PREFIX_GS, PREFIX_VEX2, VEX_NOT_R | VEX_NO_VVVV, OP_KMOV_RM_REG); /* kmovw */
        put_address(at, gather->mask_register, in_thread(THREAD_LANES));
    } else {
        put_vector_store(at, THREAD_LANES, gather->mask_register, false);
    }
    struct bulk_access access = {.exit = EXIT_GATHER,
                                 .lane_bits = (unsigned)__builtin_ctz(gather->lanes),
                                 .scale_bits = (unsigned)__builtin_ctz(memory->scale),
                                 .wide_indexes = gather->index_size == 8,
                                 .bit_mask = gather->bit_mask};
    emit_exit(emitter, exit_word(emitter, instruction, access), instruction->offset);
    emit_copy(emitter, instruction, false);
    emitter->lag.instructions++;
}

/* The scaled index is no part of the address, but the distance between the tile's rows. */
void emit_tile(struct emitter *emitter, const struct step *step) {
    const struct instruction *instruction = &step->instruction;
    struct memory_operand first_row = instruction->accesses[0];
    uint8_t **at = &emitter->at;
    enum gpr index = first_row.index;
    if (index == NO_GPR) put_constant(at, R10, 0);
    if (is_reserved(index)) put_load(at, R10, home_of(index));
    put_store(at, in_thread(THREAD_INDEXES), index == NO_GPR || is_reserved(index) ? R10 : index);
    first_row.index = NO_GPR;
    put_store(at, in_thread(THREAD_TARGET), emit_linear_address(emitter, instruction, &first_row));
    struct bulk_access access = {
        .exit = EXIT_GATHER,
        .tile = 1,
        .lane_bits = instruction->tile_register,
        .scale_bits = first_row.scale ? (unsigned)__builtin_ctz(first_row.scale) : 0};
    emit_exit(emitter, exit_word(emitter, instruction, access), instruction->offset);
    emit_copy(emitter, instruction, false);
    emitter->lag.instructions++;
}
