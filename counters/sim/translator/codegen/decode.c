/* Zydis takes most of a translation's time, so its results are kept by shape: an
 * instruction's bytes up to its displacement and immediate. Compilers use few shapes, a shape
 * decides everything but those two values, and no shape is the start of another. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "counters/sim/translator/codegen/instruction.h"
#include "counters/sim/translator/shared_cache.h"

enum { MAX_SHAPE_LENGTH = 7, SHAPE_BITS = 14, MAX_SHAPES = 1 << (SHAPE_BITS - 1) };

struct shape {
    uint8_t displacement_size, branch_size;
    struct instruction instruction;
};

struct decoder {
    /* Bit N: some shape of length N starts with these two bytes. */
    uint8_t lengths[1 << 16];
    uint64_t keys[1 << SHAPE_BITS];
    uint16_t numbers[1 << SHAPE_BITS];
    size_t shape_count;
    struct shape shapes[MAX_SHAPES];
};

struct decoder *decoder_create(void) {
    return xcalloc(1, sizeof(struct decoder));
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
                     const struct instruction *instruction, struct fields fields) {
    unsigned length = instruction->length - fields.displacement_size - fields.immediate_size;
    if (!fields.only_these || length > MAX_SHAPE_LENGTH || decoder->shape_count == MAX_SHAPES)
        return;

    uint64_t key = key_of(first_bytes, length);
    uint32_t place = place_of(decoder, key);
    decoder->keys[place] = key;
    decoder->numbers[place] = (uint16_t)decoder->shape_count;
    decoder->shapes[decoder->shape_count++] = (struct shape){
        fields.displacement_size, fields.branches ? fields.immediate_size : 0, *instruction};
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

    struct fields fields;
    if (!classify(bytes, size, offset, instruction, &fields)) return false;
    if (ample) remember(decoder, first_bytes, instruction, fields);
    return true;
}
