/* list-translation FILE FUNCTION|ADDRESS [--stacks]
 *
 * Has the service translate one unit of an ELF file, as it would for a task, and lists it: each of
 * the program's instructions by its address in the file, and below that what runs in its place. */
#include <Zydis/Zydis.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "counters/sim/translator/service/translations.h"

/* An executable segment, mapped as a program would have it. */
struct segment {
    const uint8_t *bytes;
    uint64_t address; /* of the first of those, in the file's own tables */
    struct module_key key;
};

static uint64_t address_of(Elf *elf, const char *name) {
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            const char *found = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (symbol.st_shndx && found && strcmp(found, name) == 0) return symbol.st_value;
        }
    }
    char *end;
    uint64_t address = strtoull(name, &end, 16);
    if (*end) errx(1, "%s is neither a symbol nor a hexadecimal address", name);
    return address;
}

static struct segment map_segment(int fd, Elf *elf, uint64_t address) {
    struct stat status;
    GElf_Phdr header;
    for (int i = 0; fstat(fd, &status) == 0 && gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type != PT_LOAD || !(header.p_flags & PF_X) ||
            address - header.p_vaddr >= header.p_filesz)
            continue;
        uint64_t slack = header.p_offset % (uint64_t)getpagesize();
        struct module_key key = {.file = file_identity_of(&status),
                                 .file_offset = header.p_offset - slack,
                                 .size = header.p_filesz + slack};
        void *bytes = mmap(NULL, key.size, PROT_READ, MAP_PRIVATE, fd, (off_t)key.file_offset);
        if (bytes == MAP_FAILED) err(1, "mmap");
        return (struct segment){bytes, header.p_vaddr - slack, key};
    }
    errx(1, "the file has no code at %" PRIx64, address);
}

/* Returns its length. */
static unsigned print_instruction(int indent, uint64_t address, const uint8_t *bytes, size_t size) {
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    char text[256] = "(unknown)";
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              (ZyanUPointer)ZYDIS_PADDING_DISABLED);
    bool known = ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands));
    if (known)
        ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
                                        decoded.operand_count_visible, text, sizeof text, address,
                                        NULL);
    printf("%*s%" PRIx64 "  %s\n", indent, "", address, text);
    return known ? decoded.length : 1;
}

static void print_point(const struct segment *segment, const struct unit *unit,
                        const struct point *point) {
    uint64_t offset = unit->start + point->offset;
    struct lag lag = point_lag(point);
    if (point->flags & POINT_STARTS)
        print_instruction(0, segment->address + offset, segment->bytes + offset,
                          segment->key.size - offset);
    printf("        ; point %" PRIx64 ", flags %#x, lag %d records, %d hits, %d instructions\n",
           segment->address + offset, point->flags, lag.records, lag.hits, lag.instructions);
}

static bool is_padding(const uint8_t *bytes, size_t size) {
    while (size && !bytes[size - 1]) size--;
    return size == 0;
}

/* Translated code is listed by its offset in the image, so the runtime's starts at IMAGE_RUNTIME.
 */
static void print_unit(const struct code_cache *cache, const struct segment *segment) {
    const struct unit *unit = cache_units(cache->header);
    const struct point *point = cache_points(cache->header), *end = point + unit->point_count;
    const uint8_t *code = (const uint8_t *)cache->header + unit->position;
    for (uint32_t at = 0, size = cache->code_at - unit->position;
         !is_padding(code + at, size - at);) {
        for (; point < end && point->at <= at; point++) print_point(segment, unit, point);
        at += print_instruction(8, IMAGE_CACHE + unit->position + at, code + at, size - at);
    }
}

int main(int argc, char **argv) {
    static struct code_cache cache;
    static struct exchange nothing_written;
    bool samples = argc == 4 && strcmp(argv[3], "--stacks") == 0;
    enum form form = argc == 4 && strcmp(argv[3], "--light") == 0 ? FORM_LIGHT : FORM_FULL;
    if (argc != 3 && !samples && form == FORM_FULL)
        errx(2, "usage: list-translation FILE FUNCTION|ADDRESS [--stacks|--light]");
    int fd = open(argv[1], O_RDONLY);
    if (fd < 0) err(1, "%s", argv[1]);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    uint64_t address = address_of(elf, argv[2]);
    struct segment segment = map_segment(fd, elf, address);
    elf_end(elf);

    struct error error = {0};
    if (!code_cache_create(&cache, &(struct run_settings){.sampled_count = samples ? 0 : -1},
                           &error))
        errx(1, "%s", error.cause);
    struct modules *modules = modules_create(&cache);
    struct translations *translations = translations_create(&cache, modules);
    pid_t pid = getpid();
    struct exchange_file exchange = {.shared = &nothing_written, .used_count = 1, .tids = &pid};
    struct requester self = {
        .tid = pid, .pid = pid, .address = (uintptr_t)segment.bytes, .exchange = &exchange};
    if (!modules_add(modules, &segment.key, &self) ||
        translations_add_entry(translations, cache_find_module(cache.header, &segment.key),
                               (uint32_t)(address - segment.address), form, &self) != NATIVE_NONE)
        errx(1, "the code at %" PRIx64 " cannot be translated", address);
    print_unit(&cache, &segment);
    translations_destroy(translations);
    modules_destroy(modules);
    code_cache_destroy(&cache);
    return 0;
}
