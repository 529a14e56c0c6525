/* From Zydis's description of an instruction to ours. */
#include <Zydis/Zydis.h>

#include "counters/sim/model/record.h"
#include "counters/sim/translator/codegen/instruction.h"
#include "counters/sim/translator/codegen/opcodes.h"
#include "counters/sim/translator/shared_cache.h"

static uint8_t gpr_of(ZydisRegister name) {
    if (name < ZYDIS_REGISTER_AL || name > ZYDIS_REGISTER_R15) return NO_GPR;
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return (uint8_t)(whole - ZYDIS_REGISTER_RAX);
}

static uint16_t bit_of(uint8_t gpr) {
    return gpr == NO_GPR ? 0 : (uint16_t)(1 << gpr);
}

static void set_native(struct instruction *instruction, enum native_reason reason) {
    instruction->kind = KIND_NATIVE;
    instruction->native_reason = reason;
}

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded) {
    bool direct = decoded->raw.imm[0].is_relative;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_JMP: return direct ? KIND_JUMP : KIND_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL: return direct ? KIND_CALL : KIND_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET: return KIND_RETURN;
    case ZYDIS_MNEMONIC_SYSCALL: return KIND_SYSCALL;
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_ENDBR64: return KIND_NOP;
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ: return KIND_POPF;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3: return KIND_TRAP;
    case ZYDIS_MNEMONIC_JRCXZ:
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE: return KIND_COUNT_BRANCH;
    case ZYDIS_MNEMONIC_TILELOADD:
    case ZYDIS_MNEMONIC_TILELOADDT1:
    case ZYDIS_MNEMONIC_TILESTORED: return KIND_TILE;
    case ZYDIS_MNEMONIC_XBEGIN: return KIND_NATIVE;
    default: break;
    }
    if (decoded->meta.category == ZYDIS_CATEGORY_COND_BR && direct) return KIND_BRANCH;
    bool repeats = decoded->attributes &
                   (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
    return decoded->meta.category == ZYDIS_CATEGORY_STRINGOP && repeats ? KIND_STRING : KIND_PLAIN;
}

/* Each of these writes all six arithmetic flags, whatever they were. */
static bool is_flag_setter(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_NEG: return true;
    default: return false;
    }
}

static void find_prefix(struct instruction *instruction, const ZydisDecodedInstruction *decoded) {
    instruction->prefix_at = decoded->raw.prefix_count;
    instruction->modrm_at = decoded->raw.modrm.offset;
    if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
        decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW) {
        bool two_bytes = instruction->bytes[instruction->prefix_at] == PREFIX_VEX2;
        instruction->encoding = two_bytes ? ENCODING_VEX2 : ENCODING_VEX3;
    } else if (instruction->prefix_at > 0 &&
               (instruction->bytes[instruction->prefix_at - 1] & 0xf0) == REX) {
        instruction->encoding = ENCODING_REX;
        instruction->prefix_at--;
    }
}

/* The bits to flip so that an instruction names r10 for r11: the lowest of each field that does. */
struct renaming {
    uint8_t count, at[3], mask[3];
    bool impossible;
};

static void add_renaming(struct renaming *renaming, uint8_t at, uint8_t mask) {
    if (renaming->count == sizeof renaming->at) {
        renaming->impossible = true;
        return;
    }
    renaming->at[renaming->count] = at;
    renaming->mask[renaming->count++] = mask;
}

static void add_register(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
                         const ZydisDecodedOperand *operand, struct renaming *renaming) {
    ZydisRegister name = operand->reg.value;
    bool written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    if (name == ZYDIS_REGISTER_GS && written) set_native(instruction, NATIVE_GS);
    if ((name == ZYDIS_REGISTER_RIP || name == ZYDIS_REGISTER_EIP || name == ZYDIS_REGISTER_IP) &&
        written && !ends_straight_run(instruction))
        set_native(instruction, NATIVE_SPECIAL_INSTRUCTION);

    uint8_t gpr = gpr_of(name);
    instruction->high_byte |= name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
    if (written) instruction->writes |= bit_of(gpr);
    if (operand->actions != ZYDIS_OPERAND_ACTION_WRITE) instruction->reads |= bit_of(gpr);
    if (name >= ZYDIS_REGISTER_XMM0 && name <= ZYDIS_REGISTER_ZMM31) {
        uint32_t bit = 1U << (name - ZYDIS_REGISTER_XMM0) % 32;
        if (written) instruction->vector_writes |= bit;
        if (operand->actions != ZYDIS_OPERAND_ACTION_WRITE) instruction->vector_reads |= bit;
    }
    if (gpr != R11) return;
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG)
        add_renaming(renaming, decoded->raw.modrm.offset, 1 << 3);
    else if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
        add_renaming(renaming, decoded->raw.modrm.offset, 1);
    else
        renaming->impossible = true;
}

static void add_gather(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
                       const ZydisDecodedOperand *operands, const ZydisDecodedOperand *memory) {
    bool evex = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    uint8_t index_size = decoded->opcode & 1 ? 8 : 4;
    uint8_t element_size = (evex ? decoded->raw.evex.W : decoded->raw.vex.W) ? 8 : 4;
    uint8_t vector_bytes = (uint8_t)(decoded->avx.vector_length / 8);
    instruction->kind = KIND_GATHER;
    instruction->element_size = element_size;
    instruction->gather = (struct gather){
        .index_register = (uint8_t)ZydisRegisterGetId(memory->mem.index),
        .mask_register =
            (uint8_t)ZydisRegisterGetId(evex ? decoded->avx.mask.reg : operands[2].reg.value),
        .lanes = vector_bytes / (index_size > element_size ? index_size : element_size),
        .index_size = index_size,
        .bit_mask = evex,
    };
}

/* The other exception classes read the whole operand, whatever the mask. */
static bool suppresses_faults(ZydisExceptionClass class) {
    return class == ZYDIS_EXCEPTION_CLASS_E1 || class == ZYDIS_EXCEPTION_CLASS_E2 ||
           class == ZYDIS_EXCEPTION_CLASS_E3 || class == ZYDIS_EXCEPTION_CLASS_E4 ||
           class == ZYDIS_EXCEPTION_CLASS_E5 || class == ZYDIS_EXCEPTION_CLASS_E10 ||
           class == ZYDIS_EXCEPTION_CLASS_E11;
}

/* A bit of the mask stands for an element of the result, which may take several of memory's. */
static void add_mask(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
                     const ZydisDecodedOperand *result, const ZydisDecodedOperand *memory) {
    ZydisRegister mask = decoded->avx.mask.reg;
    if (mask <= ZYDIS_REGISTER_K0 || mask > ZYDIS_REGISTER_K7 ||
        !suppresses_faults(decoded->meta.exception_class) || decoded->avx.broadcast.mode)
        return;
    unsigned lanes = memory->element_count;
    bool is_vector = result->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                     ZydisRegisterGetClass(result->reg.value) != ZYDIS_REGCLASS_MASK;
    if (is_vector && result->element_count < lanes) lanes = result->element_count;
    if (lanes == 0) return;
    instruction->element_size = (uint8_t)(memory->size / 8 / lanes);
    instruction->mask =
        (struct access_mask){.mask_register = (uint8_t)ZydisRegisterGetId(mask),
                             .lanes = (uint8_t)lanes,
                             .packs = decoded->meta.category == ZYDIS_CATEGORY_COMPRESS ||
                                      decoded->meta.category == ZYDIS_CATEGORY_EXPAND};
}

/* These name a line, but neither access it nor take it out of the caches. */
static bool only_writes_back(ZydisMnemonic mnemonic) {
    return mnemonic == ZYDIS_MNEMONIC_CLWB || mnemonic == ZYDIS_MNEMONIC_CLDEMOTE;
}

static enum record_hint hint_of(const ZydisDecodedInstruction *decoded) {
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT: return HINT_FLUSH;
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVNTQ:
    case ZYDIS_MNEMONIC_MOVNTDQ:
    case ZYDIS_MNEMONIC_MOVNTPS:
    case ZYDIS_MNEMONIC_MOVNTPD:
    case ZYDIS_MNEMONIC_MOVNTSS:
    case ZYDIS_MNEMONIC_MOVNTSD:
    case ZYDIS_MNEMONIC_VMOVNTDQ:
    case ZYDIS_MNEMONIC_VMOVNTPS:
    case ZYDIS_MNEMONIC_VMOVNTPD:
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU: return HINT_STREAMED;
    default: break;
    }
    bool prefetches = decoded->meta.category == ZYDIS_CATEGORY_PREFETCH ||
                      decoded->meta.category == ZYDIS_CATEGORY_PREFETCHWT1;
    return prefetches ? HINT_PREFETCH : HINT_NONE;
}

static enum record_kind record_kind_of(const ZydisDecodedOperand *operand) {
    if (operand->mem.base == ZYDIS_REGISTER_RSP && operand->mem.index == ZYDIS_REGISTER_NONE &&
        operand->size == 64)
        return RECORD_STACK;
    return operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? RECORD_STORE : RECORD_LOAD;
}

static void add_access(struct instruction *instruction, struct memory_operand memory) {
    if (instruction->access_count < MAX_ACCESSES)
        instruction->accesses[instruction->access_count++] = memory;
}

/* A hint takes the place of the access, or follows that of a non-temporal store. */
static void add_records(struct instruction *instruction, struct memory_operand memory,
                        enum record_hint hint) {
    if (hint == HINT_NONE || hint == HINT_STREAMED) add_access(instruction, memory);
    if (hint == HINT_NONE) return;
    memory.kind = RECORD_HINT;
    memory.size_class = hint;
    memory.loads = false;
    add_access(instruction, memory);
}

static void add_memory(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
                       const ZydisDecodedOperand *operand, struct renaming *renaming) {
    bool hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    bool stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    struct memory_operand memory = {
        .displacement = operand->mem.disp.value,
        .base = gpr_of(operand->mem.base),
        .index = gpr_of(operand->mem.index),
        .scale = operand->mem.scale,
        .size_class = (uint8_t)record_size_class(operand->size / 8),
        .kind = record_kind_of(operand),
        .relative = operand->mem.base == ZYDIS_REGISTER_RIP,
        .fs = operand->mem.segment == ZYDIS_REGISTER_FS,
        .address32 = decoded->address_width == 32 && operand->mem.base != ZYDIS_REGISTER_RSP,
        .loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
    };
    instruction->addresses |= bit_of(memory.base) | bit_of(memory.index);
    bool has_sib = decoded->attributes & ZYDIS_ATTRIB_HAS_SIB;
    if (memory.base == R11)
        add_renaming(renaming, has_sib ? decoded->raw.sib.offset : decoded->raw.modrm.offset, 1);
    if (memory.index == R11) add_renaming(renaming, decoded->raw.sib.offset, 1 << 3);
    if (memory.relative) {
        instruction->relative = true;
        instruction->target = (int64_t)instruction->offset + decoded->length + memory.displacement;
    }
    if (operand->mem.base == ZYDIS_REGISTER_EIP)
        set_native(instruction, NATIVE_UNKNOWN_INSTRUCTION);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || only_writes_back(decoded->mnemonic)) return;

    instruction->stores |= stores;
    if (hidden && stores && memory.base == RSP)
        instruction->pushes = true;
    else
        add_records(instruction, memory, hint_of(decoded));
    if (instruction->kind == KIND_STRING) instruction->element_size = (uint8_t)(operand->size / 8);
}

static void add_operands(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
                         const ZydisDecodedOperand *operands) {
    struct renaming renaming = {0};
    bool has_memory = false;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(instruction, decoded, operand, &renaming);
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
        has_memory = true;
        if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
            add_gather(instruction, decoded, operands, operand);
        else
            add_mask(instruction, decoded, operands, operand);
        add_memory(instruction, decoded, operand, &renaming);
    }
    bool names_register = decoded->operand_count && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
    instruction->target_register = names_register ? gpr_of(operands[0].reg.value) : NO_GPR;
    instruction->sets_all_flags = !has_memory && is_flag_setter(decoded->mnemonic);
    instruction->zeroes =
        (decoded->mnemonic == ZYDIS_MNEMONIC_XOR || decoded->mnemonic == ZYDIS_MNEMONIC_SUB) &&
        names_register && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
        operands[0].reg.value == operands[1].reg.value;
    if (renaming.impossible) return;
    instruction->rename_count = renaming.count;
    for (unsigned i = 0; i < renaming.count; i++) {
        instruction->rename_at[i] = renaming.at[i];
        instruction->rename_mask[i] = renaming.mask[i];
    }
}

/* Intel ignores an operand-size prefix on a branch, and AMD cuts rip to 16 bits. */
static bool is_odd_branch(const struct instruction *instruction,
                          const ZydisDecodedInstruction *decoded) {
    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return true;
    if (!ends_straight_run(instruction) || instruction->kind == KIND_TRAP) return false;
    return (decoded->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !decoded->raw.rex.W;
}

static bool uses_gs(const ZydisDecodedInstruction *decoded) {
    for (unsigned i = 0; i < decoded->raw.prefix_count; i++)
        if (decoded->raw.prefixes[i].value == PREFIX_GS) return true;
    return decoded->mnemonic == ZYDIS_MNEMONIC_RDGSBASE ||
           decoded->mnemonic == ZYDIS_MNEMONIC_WRGSBASE;
}

static void describe(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
                     const ZydisDecodedOperand *operands) {
    instruction->length = decoded->length;
    instruction->kind = kind_of(decoded);
    instruction->mnemonic = (uint16_t)decoded->mnemonic;
    instruction->locked = decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK;
    if (instruction->kind == KIND_NOP) return;
    if (instruction->kind == KIND_NATIVE || is_odd_branch(instruction, decoded)) {
        set_native(instruction, NATIVE_SPECIAL_INSTRUCTION);
        return;
    }
    if (instruction->kind == KIND_TRAP) return; /* it never gets as far as its operands */

    find_prefix(instruction, decoded);
    add_operands(instruction, decoded, operands);
    const ZydisAccessedFlags *flags = decoded->cpu_flags;
    instruction->reads_flags = flags && (flags->tested & ARITHMETIC_FLAGS);
    instruction->writes_flags = flags && (flags->modified & ARITHMETIC_FLAGS);
    instruction->condition = decoded->opcode & 0xf;
    if (decoded->raw.imm[0].is_relative)
        instruction->target =
            (int64_t)instruction->offset + decoded->length + decoded->raw.imm[0].value.s;
    if (instruction->kind == KIND_RETURN)
        instruction->target = (uint16_t)decoded->raw.imm[0].value.u;
    if (instruction->kind == KIND_STRING && decoded->address_width != 64)
        set_native(instruction, NATIVE_UNKNOWN_INSTRUCTION);
    if (instruction->kind == KIND_TILE) instruction->tile_register = decoded->raw.modrm.reg;
    if (uses_gs(decoded)) set_native(instruction, NATIVE_GS);
}

/* Zydis 5 decodes APX, for whose 32 registers and new prefixes the translator has no room. An EVEX
 * instruction is APX's if it lies in map 4 or 7, or names one of r16 to r31. */
static bool is_apx(const uint8_t *bytes, const ZydisDecodedInstruction *decoded,
                   const ZydisDecodedOperand *operands) {
    switch (decoded->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_LEGACY:
    case ZYDIS_INSTRUCTION_ENCODING_3DNOW:
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
    case ZYDIS_INSTRUCTION_ENCODING_VEX: return false;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX: break;
    default: return true; /* REX2 */
    }
    const uint8_t *payload = bytes + decoded->raw.evex.offset + 1;
    unsigned map = payload[0] & EVEX_MAP_MASK;
    bool apx = map == 4 || map == 7 || (payload[0] & EVEX_B4) || !(payload[1] & EVEX_NOT_X4);
    for (unsigned i = 0; i < decoded->operand_count; i++) {
        if (operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
        ZydisRegisterClass class = ZydisRegisterGetClass(operands[i].reg.value);
        apx |= (class == ZYDIS_REGCLASS_GPR32 || class == ZYDIS_REGCLASS_GPR64) &&
               ZydisRegisterGetId(operands[i].reg.value) >= GPR_COUNT;
    }
    return apx;
}

static struct fields fields_of(const struct instruction *instruction,
                               const ZydisDecodedInstruction *decoded) {
    struct fields fields = {.displacement_size = decoded->raw.disp.size / 8,
                            .immediate_size = decoded->raw.imm[0].size / 8,
                            .branches = decoded->raw.imm[0].is_relative};
    /* EVEX scales its displacement, and 3DNow! has its opcode last. */
    bool regular = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
                   decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
    bool one_operand =
        (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) && instruction->access_count <= 1;
    fields.only_these = regular && !decoded->raw.imm[1].size &&
                        (!fields.displacement_size || one_operand) &&
                        instruction->kind != KIND_NATIVE &&
                        !(instruction->kind == KIND_RETURN && fields.immediate_size);
    return fields;
}

bool classify(const uint8_t *bytes, size_t size, uint32_t offset, struct instruction *instruction,
              struct fields *fields) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    /* Linux has dropped MPX, so its instructions are the NOPs that they were before. */
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZyanStatus status = ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, &decoded);
    if (ZYAN_SUCCESS(status))
        status = ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands,
                                            decoded.operand_count);

    *instruction = (struct instruction){.bytes = bytes, .offset = offset, .length = 1};
    *fields = (struct fields){0};
    if (!ZYAN_SUCCESS(status) || is_apx(bytes, &decoded, operands)) {
        set_native(instruction, NATIVE_UNKNOWN_INSTRUCTION);
        return status != ZYDIS_STATUS_NO_MORE_DATA;
    }
    describe(instruction, &decoded, operands);
    *fields = fields_of(instruction, &decoded);
    return true;
}
