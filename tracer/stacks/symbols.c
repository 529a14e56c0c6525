#include "tracer/stacks/symbols.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "tracer/stacks/debug_file.h"
#include "tracer/stacks/demangle.h"

/* Reading takes some 30 ns for each compressed byte, so this keeps it under 2% of the run. */
enum { RUN_NS_PER_INFLATED_BYTE = 2000 };

struct batch {
    struct run *run;
    struct symbol_query *queries; /* sorted by address */
    size_t count;
};

struct candidate {
    const char *name;
    size_t oddness;
};

static int compare_queries(const void *left, const void *right) {
    const struct symbol_query *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static size_t first_from(const struct batch *batch, uint64_t address) {
    size_t low = 0;
    for (size_t high = batch->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (batch->queries[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Labels in assembly code often have no type. */
static bool may_be_code(const GElf_Sym *symbol) {
    int type = GELF_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS;
}

static bool covers(const GElf_Sym *symbol, const struct symbol_query *query) {
    if (symbol->st_size) return query->address - symbol->st_value < symbol->st_size;
    return query->function_start == symbol->st_value;
}

/* Of a function's aliases, people know `malloc` better than `__libc_malloc`. */
static size_t oddness(const GElf_Sym *symbol, const char *name) {
    int binding = GELF_ST_BIND(symbol->st_info);
    bool outdated = strchr(name, '@') && !strstr(name, "@@");
    return 8 * strspn(name, "_") + 4 * (binding == STB_LOCAL) + 2 * (binding == STB_WEAK) +
           outdated;
}

static void offer_symbols(const struct batch *batch, Elf *elf, Elf_Scn *section, size_t names,
                          struct candidate *best) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol); index++) {
        if (!may_be_code(&symbol)) continue;
        for (size_t i = first_from(batch, symbol.st_value);
             i < batch->count && covers(&symbol, &batch->queries[i]); i++) {
            const char *name = elf_strptr(elf, names, symbol.st_name);
            if (!name || !*name || *name == '$') continue; /* arm64 marks code with $x */
            if (!best[i].name || oddness(&symbol, name) < best[i].oddness)
                best[i] = (struct candidate){name, oddness(&symbol, name)};
        }
    }
}

static const char *readable_name(struct run *run, const char *symbol) {
    char *unversioned = xasprintf("%.*s", (int)strcspn(symbol + 1, "@") + 1, symbol);
    char *demangled = demangle(unversioned);
    const char *name = run_text(run, demangled ? demangled : unversioned);
    free(demangled);
    free(unversioned);
    return name;
}

static void find_functions(const struct batch *batch, const struct object_file *binary) {
    struct candidate *best = xcalloc(batch->count, sizeof *best);
    GElf_Shdr header;
    Elf_Scn *section = object_file_section(binary, ".symtab", &header);
    if (!section) section = object_file_section(binary, ".dynsym", &header);
    if (section) offer_symbols(batch, binary->elf, section, header.sh_link, best);

    const char *name = NULL;
    for (size_t i = 0; i < batch->count; i++) {
        if (!best[i].name) continue;
        if (i == 0 || best[i].name != best[i - 1].name)
            name = readable_name(batch->run, best[i].name);
        batch->queries[i].frame->function = name;
    }
    free(best);
}

/* The linker's stubs for calls between objects have no symbols. */
static void find_stubs(const struct batch *batch, const struct object_file *binary) {
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    for (size_t s = 0; s < LENGTH(sections); s++) {
        GElf_Shdr header;
        if (!object_file_section(binary, sections[s], &header)) continue;
        for (size_t i = first_from(batch, header.sh_addr);
             i < first_from(batch, header.sh_addr + header.sh_size); i++)
            batch->queries[i].frame->function = run_text(batch->run, "[plt]");
    }
}

static void find_line(struct run *run, Dwarf_Die *unit, const struct symbol_query *query) {
    Dwarf_Line *line = dwarf_getsrc_die(unit, query->address);
    int number;
    if (!line || dwarf_lineno(line, &number) != 0 || number <= 0) return;
    query->frame->file = run_text(run, dwarf_linesrc(line, NULL, NULL));
    query->frame->line = query->frame->file ? number : 0;
}

/* libdw reads and inflates every section that it knows. */
static void hide_unused_sections(const struct object_file *binary) {
    static const char *const unused[] = {".debug_loclists", ".debug_loc",   ".debug_macro",
                                         ".debug_macinfo",  ".debug_frame", ".debug_aranges"};
    for (size_t i = 0; i < LENGTH(unused); i++) {
        GElf_Shdr header;
        Elf_Scn *section = object_file_section(binary, unused[i], &header);
        header.sh_type = SHT_NOBITS;
        if (section) gelf_update_shdr(section, &header);
    }
}

/* libdw 0.188 reads past a table whose last string has no end. The data is our own copy. */
static void end_strings(const struct object_file *binary) {
    static const char *const tables[] = {".debug_str", ".debug_line_str"};
    for (size_t i = 0; i < LENGTH(tables); i++) {
        GElf_Shdr header;
        Elf_Data *data = elf_getdata(object_file_section(binary, tables[i], &header), NULL);
        if (data && data->d_buf && data->d_size) ((char *)data->d_buf)[data->d_size - 1] = '\0';
    }
}

/* Goes by each unit's own ranges, because clang writes no .debug_aranges. */
static void find_lines(const struct batch *batch, const struct object_file *binary) {
    hide_unused_sections(binary);
    Dwarf *dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
    if (!dwarf) return;
    end_strings(binary);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;) {
            if (start == 0) continue; /* code that the linker dropped */
            for (size_t i = first_from(batch, start);
                 i < batch->count && batch->queries[i].address < end; i++)
                find_line(batch->run, &unit, &batch->queries[i]);
        }
    }
    dwarf_end(dwarf);
}

/* Inflating a distribution's debug information can take longer than a short run, and the lines
 * inside its libraries are seldom what the user is after. */
static bool lines_are_worth_inflating(const struct batch *batch, const struct object_file *debug) {
    for (size_t i = 0; i < batch->count; i++)
        if (batch->queries[i].in_crash) return true;
    GElf_Shdr header;
    return !object_file_section(debug, ".debug_info", &header) ||
           !(header.sh_flags & SHF_COMPRESSED) ||
           header.sh_size * RUN_NS_PER_INFLATED_BYTE <= batch->run->elapsed_ns;
}

void symbols_resolve(struct run *run, const struct object_file *binary, const char *path,
                     struct symbol_query *queries, size_t count) {
    qsort(queries, count, sizeof *queries, compare_queries);
    struct batch batch = {run, queries, count};
    GElf_Shdr header;
    struct debug_file debug = {0};
    if (!object_file_section(binary, ".debug_line", &header)) debug = debug_file_open(binary, path);
    bool has_symbols = debug.file && object_file_section(debug.file, ".symtab", &header);
    find_functions(&batch, has_symbols ? debug.file : binary);
    find_stubs(&batch, binary);
    if (!debug.from_distribution || lines_are_worth_inflating(&batch, debug.file))
        find_lines(&batch, debug.file ? debug.file : binary);
    object_file_close(debug.file);
}
