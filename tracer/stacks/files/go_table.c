#include "tracer/stacks/files/go_table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum { FLAG_TOP_FRAME = 1, FLAG_WRITES_SP = 2 };

/* runtime.pcHeader. Its last five fields are relative to it. */
struct header {
    uint32_t magic;
    uint8_t padding[2], instruction_bytes, pointer_bytes;
    uint64_t function_count, file_count, text, names, units, files, values, functions;
};

/* runtime.functab */
struct index_entry {
    uint32_t start, function;
};

/* runtime._func */
struct function {
    uint32_t start, name, arguments, defer_return;
    uint32_t frame_sizes, files, lines; /* tables of values by address */
    uint32_t table_count, unit;
    uint8_t tail[8]; /* from 1.20 on a line number, and then an ID and the flags */
};

#if defined(__x86_64__)
enum { INSTRUCTION_BYTES = 1 };
#else
enum { INSTRUCTION_BYTES = 4 };
#endif

static bool load_at(struct go_table *table, struct object_file *binary, uint64_t at) {
    struct header header;
    if (!object_file_read(binary, at, &header, sizeof header) ||
        (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) || header.padding[0] ||
        header.padding[1] || header.instruction_bytes != INSTRUCTION_BYTES ||
        header.pointer_bytes != 8 || header.function_count > UINT32_MAX)
        return false;
    *table = (struct go_table){header.function_count, header.text,
                               at + header.names,     at + header.units,
                               at + header.files,     at + header.values,
                               at + header.functions, header.magic == MAGIC_1_20};
    return true;
}

/* In a position-independent program that a C linker made, it has no section of its own. */
static void search_relocated_data(struct go_table *table, struct object_file *binary) {
    GElf_Shdr section;
    if (!elf_section_named(binary->elf, ".go.buildinfo", &section) ||
        !elf_section_named(binary->elf, ".data.rel.ro", &section))
        return;
    for (uint64_t at = 0; at < section.sh_size && at < (uint64_t)binary->opened_as.st_size; at += 8)
        if (load_at(table, binary, section.sh_addr + at)) return;
}

void go_table_load(struct go_table *table, struct object_file *binary) {
    *table = (struct go_table){0};
    GElf_Shdr section;
    if (elf_section_named(binary->elf, ".gopclntab", &section) ||
        elf_section_named(binary->elf, ".data.rel.ro.gopclntab", &section))
        load_at(table, binary, section.sh_addr);
    else
        search_relocated_data(table, binary);
    if (table->text || !table->function_count) return;

    /* The start of the code was left to a relocation. Only Go's own linker puts it first. */
    if (!elf_section_named(binary->elf, ".eh_frame", &section) &&
        elf_section_named(binary->elf, ".text", &section))
        table->text = section.sh_addr;
    else
        table->function_count = 0;
}

/* The index has one more entry, for the end of the last function. */
static bool find_function(const struct go_table *table, struct object_file *binary,
                          uint64_t address, struct function *function) {
    if (!table->function_count || address < table->text) return false;
    struct index_entry entry, found = {0};
    uint64_t low = 0;
    for (uint64_t high = table->function_count + 1; low < high;) {
        uint64_t middle = (low + high) / 2;
        if (!object_file_read(binary, table->functions + middle * sizeof entry, &entry,
                              sizeof entry))
            return false;
        if (table->text + entry.start <= address)
            low = middle + 1, found = entry;
        else
            high = middle;
    }
    return low > 0 && low <= table->function_count &&
           object_file_read(binary, table->functions + found.function, function, sizeof *function);
}

/* An unsigned LEB128 number; 0 if it can't be read. */
static uint32_t read_number(struct object_file *binary, uint64_t *at) {
    uint32_t number = 0;
    uint8_t byte = 0x80;
    for (int shift = 0; byte & 0x80; shift += 7) {
        if (shift > 28 || !object_file_read(binary, (*at)++, &byte, 1)) return 0;
        number |= (uint32_t)(byte & 0x7f) << shift;
    }
    return number;
}

/* A table is pairs of a change in the value, in zigzag encoding, and the length of the code that
 * then has it. Returns -1 where it has none. */
static int32_t value_at(const struct go_table *table, struct object_file *binary,
                        const struct function *function, uint32_t values, uint64_t address) {
    uint64_t at = table->values + values, start = table->text + function->start;
    uint32_t value = UINT32_MAX;
    for (uint64_t end = start; end <= address;) {
        uint32_t change = values ? read_number(binary, &at) : 0;
        uint64_t length = read_number(binary, &at);
        if (!values || !length || (!change && end != start)) return -1;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += length * INSTRUCTION_BYTES;
    }
    return (int32_t)value;
}

bool go_table_frame(const struct go_table *table, struct object_file *binary, uint64_t address,
                    struct go_frame *frame) {
    struct function function;
    if (!find_function(table, binary, address, &function)) return false;
    int32_t bytes = value_at(table, binary, &function, function.frame_sizes, address);
    uint8_t flags = function.tail[table->has_start_lines ? 5 : 1];
    *frame = (struct go_frame){table->text + function.start, (uint32_t)bytes,
                               flags & FLAG_TOP_FRAME, flags & FLAG_WRITES_SP};
    return bytes >= 0;
}

/* A longer text is cut. */
static bool read_text(struct object_file *binary, uint64_t at, char *text, size_t size) {
    size_t length = 0;
    while (length < size - 1 && object_file_read(binary, at + length, &text[length], 1) &&
           text[length])
        length++;
    text[length] = '\0';
    return length > 0;
}

bool go_table_source(const struct go_table *table, struct object_file *binary, uint64_t address,
                     struct go_source *source) {
    struct function function;
    if (!find_function(table, binary, address, &function) ||
        !read_text(binary, table->names + function.name, source->function, sizeof source->function))
        return false;
    int32_t file = value_at(table, binary, &function, function.files, address);
    int32_t line = value_at(table, binary, &function, function.lines, address);
    uint32_t path;
    bool known = file >= 0 && line > 0 &&
                 object_file_read(binary, table->units + ((uint64_t)function.unit + file) * 4,
                                  &path, sizeof path) &&
                 read_text(binary, table->files + path, source->file, sizeof source->file);
    source->line = known ? line : 0;
    return true;
}
