/* Zydis takes most of a translation's time, and compilers use few shapes of instruction. So each
 * result is kept under the bytes that come before the displacement and the immediate. Those bytes
 * decide everything else, and no shape is the start of another. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "counters/sim/translator/codegen/classify.h"
#include "counters/sim/translator/shared_cache.h"

enum { MAX_SHAPE_LENGTH = 7, SHAPE_BITS = 14, MAX_SHAPES = 1 << (SHAPE_BITS - 1) };

struct shape {
    uint8_t displacement_size, branch_size;
    struct instruction instruction;
};

struct decoder {
    ZydisDecoder zydis;
    /* Bit N: some shape of length N starts with these two bytes. */
    uint8_t lengths[1 << 16];
    uint64_t keys[1 << SHAPE_BITS];
    uint16_t numbers[1 << SHAPE_BITS];
    size_t shape_count;
    struct shape shapes[MAX_SHAPES];
};

struct decoder *decoder_create(void) {
    struct decoder *decoder = xcalloc(1, sizeof *decoder);
    ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    /* Linux has dropped MPX, so its instructions are the NOPs that they were before. */
    ZydisDecoderEnableMode(&decoder->zydis, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
    return decoder;
}

void decoder_destroy(struct decoder *decoder) {
    free(decoder);
}

static uint64_t key_of(uint64_t first_bytes, unsigned length) {
    return first_bytes << (64 - 8 * length) | length;
}

/* Where the key is, or the empty place where it would go. */
static uint32_t place_of(const struct decoder *decoder, uint64_t key) {
    uint32_t place = hash_bits(key ^ key >> 29, SHAPE_BITS);
    while (decoder->keys[place] && decoder->keys[place] != key)
        place = (place + 1) % LENGTH(decoder->keys);
    return place;
}

static int32_t signed_field(const uint8_t *bytes, unsigned size) {
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return size == 1 ? (int8_t)value : value;
}

static void remember(struct decoder *decoder, uint64_t first_bytes,
                     const struct instruction *instruction,
                     const ZydisDecodedInstruction *decoded) {
    unsigned displacement = decoded->raw.disp.size / 8, immediate = decoded->raw.imm[0].size / 8;
    unsigned length = decoded->length - displacement - immediate;
    /* EVEX scales its displacement, and 3DNow! has its opcode last. */
    bool regular = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
                   decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
    if (!regular || length > MAX_SHAPE_LENGTH || decoded->raw.imm[1].size ||
        (displacement && !(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM)) ||
        (displacement && instruction->access_count > 1) || instruction->kind == KIND_NATIVE ||
        (instruction->kind == KIND_RETURN && immediate) || decoder->shape_count == MAX_SHAPES)
        return;

    uint64_t key = key_of(first_bytes, length);
    uint32_t place = place_of(decoder, key);
    decoder->keys[place] = key;
    decoder->numbers[place] = (uint16_t)decoder->shape_count;
    decoder->shapes[decoder->shape_count++] =
        (struct shape){(uint8_t)displacement,
                       decoded->raw.imm[0].is_relative ? (uint8_t)immediate : 0, *instruction};
    if (length > 1)
        decoder->lengths[(uint16_t)first_bytes] |= 1 << length;
    else
        for (unsigned second = 0; second < 256; second++)
            decoder->lengths[second << 8 | (uint8_t)first_bytes] |= 1 << length;
}

static bool recall(const struct decoder *decoder, uint64_t first_bytes, const uint8_t *bytes,
                   uint32_t offset, struct instruction *instruction) {
    for (unsigned left = decoder->lengths[(uint16_t)first_bytes]; left; left &= left - 1) {
        unsigned length = (unsigned)__builtin_ctz(left);
        uint32_t place = place_of(decoder, key_of(first_bytes, length));
        if (!decoder->keys[place]) continue;

        const struct shape *shape = &decoder->shapes[decoder->numbers[place]];
        *instruction = shape->instruction;
        instruction->bytes = bytes;
        instruction->offset = offset;
        int32_t field = signed_field(bytes + length, shape->displacement_size | shape->branch_size);
        if (shape->displacement_size) instruction->accesses[0].displacement = field;
        if (instruction->relative || shape->branch_size)
            instruction->target = (int64_t)offset + instruction->length + field;
        return true;
    }
    return false;
}

bool decode(struct decoder *decoder, const uint8_t *bytes, size_t size, uint32_t offset,
            struct instruction *instruction) {
    uint64_t first_bytes = 0;
    bool ample = size >= MAX_INSTRUCTION_LENGTH;
    if (ample) memcpy(&first_bytes, bytes, sizeof first_bytes);
    if (ample && recall(decoder, first_bytes, bytes, offset, instruction)) return true;

    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZyanStatus status =
        ZydisDecoderDecodeInstruction(&decoder->zydis, &context, bytes, size, &decoded);
    if (ZYAN_SUCCESS(status))
        status = ZydisDecoderDecodeOperands(&decoder->zydis, &context, &decoded, operands,
                                            decoded.operand_count);
    *instruction = (struct instruction){.bytes = bytes, .offset = offset};
    if (ZYAN_SUCCESS(status)) {
        classify(instruction, &decoded, operands);
        if (ample) remember(decoder, first_bytes, instruction, &decoded);
        return true;
    }
    instruction->length = 1;
    instruction->kind = KIND_NATIVE;
    instruction->native_reason = NATIVE_UNKNOWN_INSTRUCTION;
    return status != ZYDIS_STATUS_NO_MORE_DATA;
}
