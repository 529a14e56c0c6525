#include "tracer/stacks/names/symbols.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "tracer/stacks/names/demangle.h"

struct symbol {
    const char *name;
    uint64_t address; /* as in the binary's own tables */
    GElf_Sym elf;
};

static bool read_symbol(const struct debug_info *info, int index, struct symbol *symbol) {
    GElf_Addr address = 0;
    symbol->name =
        dwfl_module_getsym_info(info->module, index, &symbol->elf, &address, NULL, NULL, NULL);
    symbol->address = address - info->bias;
    return symbol->name && *symbol->name && symbol->elf.st_shndx != SHN_UNDEF &&
           symbol->elf.st_shndx != SHN_ABS;
}

/* Labels in assembly code often have no type. arm64 marks the start of code with a label $x. */
static bool may_be_code(const struct symbol *symbol) {
    int type = GELF_ST_TYPE(symbol->elf.st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           *symbol->name != '$';
}

static bool covers(const struct symbol *symbol, const struct query *query) {
    if (symbol->elf.st_size) return query->address - symbol->address < symbol->elf.st_size;
    return query->function_start == symbol->address;
}

/* The lowest wins: of a function's aliases, people know `malloc` better than `__libc_malloc`. */
static size_t alias_rank(const struct symbol *symbol) {
    int binding = GELF_ST_BIND(symbol->elf.st_info);
    bool old_version = strchr(symbol->name, '@') && !strstr(symbol->name, "@@");
    return 8 * strspn(symbol->name, "_") + 4 * (binding == STB_LOCAL) + 2 * (binding == STB_WEAK) +
           old_version;
}

static const char *readable_name(struct run *run, const char *symbol) {
    char *unversioned = xasprintf("%.*s", (int)strcspn(symbol + 1, "@") + 1, symbol);
    char *demangled = demangle(unversioned);
    const char *name = run_text(run, demangled ? demangled : unversioned);
    free(demangled);
    free(unversioned);
    return name;
}

void symbols_find_functions(struct run *run, const struct debug_info *info,
                            const struct object_file *binary, const struct queries *queries) {
    struct symbol *best = xcalloc(queries->count, sizeof *best), symbol;
    for (int index = 0, count = dwfl_module_getsymtab(info->module); index < count; index++) {
        if (!read_symbol(info, index, &symbol) || !may_be_code(&symbol)) continue;
        for (size_t i = queries_from(queries, symbol.address);
             i < queries->count && covers(&symbol, &queries->items[i]); i++)
            if (!best[i].name || alias_rank(&symbol) < alias_rank(&best[i])) best[i] = symbol;
    }

    const char *name = NULL;
    for (size_t i = 0; i < queries->count; i++) {
        if (!best[i].name) continue;
        if (i == 0 || best[i].name != best[i - 1].name) name = readable_name(run, best[i].name);
        queries->items[i].location->frame.function = name;
    }
    free(best);
    for (size_t i = 0; i < queries->count; i++)
        if (object_file_is_plt(binary, queries->items[i].address))
            queries->items[i].location->frame.function = run_text(run, "[plt]");
}

/* Of several at one address, the best comes last, which is where a search ends. */
static int by_start(const void *left, const void *right) {
    const struct global *a = left, *b = right;
    if (a->start != b->start) return a->start > b->start ? 1 : -1;
    if (a->size != b->size) return a->size > b->size ? 1 : -1;
    return (a->alias_rank < b->alias_rank) - (a->alias_rank > b->alias_rank);
}

static void load_sections(struct globals *globals, Elf *elf, const char *file_name) {
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0) return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        /* .tbss takes up no addresses, and overlaps the section after it. */
        if (!gelf_getshdr(section, &header) ||
            (header.sh_flags & (SHF_ALLOC | SHF_TLS)) != SHF_ALLOC)
            continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (!name) continue;
        *APPEND(globals->sections, globals->section_count) =
            (struct global){.start = header.sh_addr,
                            .size = header.sh_size,
                            .symbol = xasprintf("%s of %s", name, file_name)};
    }
}

void globals_load(struct globals *globals, const struct debug_info *info,
                  const struct object_file *binary, const char *file_name) {
    struct symbol symbol;
    for (int index = 0, count = dwfl_module_getsymtab(info->module); index < count; index++) {
        if (!read_symbol(info, index, &symbol) || GELF_ST_TYPE(symbol.elf.st_info) != STT_OBJECT ||
            !symbol.elf.st_size)
            continue;
        *APPEND(globals->variables, globals->variable_count) = (struct global){
            symbol.address, symbol.elf.st_size, NULL, xstrdup(symbol.name), alias_rank(&symbol)};
    }
    load_sections(globals, binary->elf, file_name);
    if (globals->variables)
        qsort(globals->variables, globals->variable_count, sizeof(struct global), by_start);
    if (globals->sections)
        qsort(globals->sections, globals->section_count, sizeof(struct global), by_start);
}

void globals_clear(struct globals *globals) {
    for (size_t i = 0; i < globals->variable_count; i++) free(globals->variables[i].symbol);
    for (size_t i = 0; i < globals->section_count; i++) free(globals->sections[i].symbol);
    free(globals->variables);
    free(globals->sections);
    *globals = (struct globals){0};
}

static struct global *holder_of(struct global *sorted, size_t count, uint64_t address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sorted[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address - sorted[low - 1].start < sorted[low - 1].size ? &sorted[low - 1] : NULL;
}

const struct global *globals_find(struct globals *globals, struct run *run, uint64_t address) {
    struct global *found = holder_of(globals->variables, globals->variable_count, address);
    if (found && !found->name) found->name = readable_name(run, found->symbol);
    if (found) return found;
    found = holder_of(globals->sections, globals->section_count, address);
    if (found && !found->name) found->name = run_text(run, found->symbol);
    return found;
}
