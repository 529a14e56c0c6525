#include "tracer/stacks/names/lines.h"

#include <dwarf.h>
#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "tracer/stacks/names/demangle.h"

enum { MAX_NESTING = 256 }; /* of DWARF entries, which a damaged file can nest without end */

struct search {
    struct run *run;
    const struct queries *queries;
    const char *binary_path;
    Dwarf_Addr shift;
    Dwarf_Die *unit; /* has the line table */
};

/* Goes through the queries that lie in the code of one DWARF entry. */
struct range_walk {
    Dwarf_Die *entry;
    ptrdiff_t next_range;
    Dwarf_Addr base;
    size_t next, end;
};

static const struct query *next_query(const struct search *search, struct range_walk *walk) {
    while (walk->next >= walk->end) {
        Dwarf_Addr start, end;
        walk->next_range = dwarf_ranges(walk->entry, walk->next_range, &walk->base, &start, &end);
        if (walk->next_range <= 0) return NULL;
        if (start == 0) continue; /* code that the linker dropped */
        walk->next = queries_from(search->queries, start - search->shift);
        walk->end = queries_from(search->queries, end - search->shift);
    }
    return &search->queries->items[walk->next++];
}

static const char *text_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static bool number_of(Dwarf_Die *entry, unsigned name, Dwarf_Word *number) {
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), number) == 0;
}

static struct frame *innermost(struct location *location) {
    return location->inlined_count ? &location->inlined[location->inlined_count - 1]
                                   : &location->frame;
}

/* A relative path starts at the folder in which the compiler ran. */
static void set_line(const struct search *search, struct frame *frame, const char *file, int line) {
    if (!file || line <= 0) return;
    const char *folder = *file == '/' ? NULL : text_of(search->unit, DW_AT_comp_dir);
    char *path = folder && *folder == '/' ? xasprintf("%s/%s", folder, file) : xstrdup(file);
    frame->file = run_text(search->run, path);
    frame->line = line;
    free(path);
}

static void set_call_line(const struct search *search, struct frame *caller, Dwarf_Die *call) {
    Dwarf_Die unit;
    Dwarf_Files *files;
    Dwarf_Word file, line;
    if (number_of(call, DW_AT_call_file, &file) && number_of(call, DW_AT_call_line, &line) &&
        line <= INT_MAX && dwarf_diecu(call, &unit, NULL, NULL) &&
        dwarf_getsrcfiles(&unit, &files, NULL) == 0)
        set_line(search, caller, dwarf_filesrc(files, file, NULL, NULL), (int)line);
}

/* The mangled name comes first, so that a function has one name whether it is inlined or called. */
static const char *function_name(struct run *run, Dwarf_Die *call) {
    const char *mangled = text_of(call, DW_AT_linkage_name);
    if (!mangled) mangled = text_of(call, DW_AT_MIPS_linkage_name);
    char *demangled = mangled ? demangle(mangled) : NULL;
    const char *name = run_text(run, demangled ? demangled : text_of(call, DW_AT_name));
    free(demangled);
    return name;
}

static void add_inlined_call(const struct search *search, Dwarf_Die *call) {
    struct range_walk walk = {.entry = call};
    const char *function = NULL;
    for (const struct query *query; (query = next_query(search, &walk));) {
        if (!function && !(function = function_name(search->run, call))) return;
        struct location *location = query->location;
        set_call_line(search, innermost(location), call);
        *APPEND(location->inlined, location->inlined_count) =
            (struct frame){.function = function, .object = location->frame.object, .inlined = true};
    }
}

static bool is_fortran(const struct search *search) {
    int language = dwarf_srclang(search->unit);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

/* Where the linker merged identical functions, several describe one address, and the last counts.
 * Fortran's symbols, such as MAIN__ and sweep_, are not the names in its source. */
static void enter_function(const struct search *search, Dwarf_Die *function) {
    struct range_walk walk = {.entry = function};
    for (const struct query *query; (query = next_query(search, &walk));) {
        query->location->inlined_count = 0;
        const char *name = is_fortran(search) ? function_name(search->run, function) : NULL;
        if (name) query->location->frame.function = name;
    }
}

/* Every entry is visited, since a function's entry can lie inside one that does not hold its code:
 * a lambda's, an OpenMP region's, a Fortran module's. dwarf_getscopes misses those, and searches
 * the unit anew for each address. */
static void find_inlined_calls(const struct search *search, Dwarf_Die *parent, int nesting) {
    Dwarf_Die entry;
    if (nesting > MAX_NESTING || dwarf_child(parent, &entry) != 0) return;
    do {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram) enter_function(search, &entry);
        if (tag == DW_TAG_inlined_subroutine) add_inlined_call(search, &entry);
        find_inlined_calls(search, &entry, nesting + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

/* `tree` is the unit itself, or with -gsplit-dwarf its other half in the .dwo file. */
static void search_unit(const struct search *search, Dwarf_CU *unit, enum inlining inlining) {
    struct range_walk walk = {.entry = search->unit};
    const struct query *query = next_query(search, &walk);
    Dwarf_Die tree;
    uint8_t type;
    if (query && inlining == INLINING_SHOWN &&
        dwarf_cu_info(unit, NULL, &type, NULL, &tree, NULL, NULL, NULL) == 0) {
        find_inlined_calls(search, tree.addr ? &tree : search->unit, 0);
        if (type == DW_UT_skeleton && !tree.addr)
            run_notice(search->run,
                       "%s shows no inlined functions: its split DWARF is in no .dwo file, and a "
                       ".dwp file "
                       "needs elfutils 0.191",
                       search->binary_path);
    }
    for (; query; query = next_query(search, &walk)) {
        Dwarf_Line *line = dwarf_getsrc_die(search->unit, query->address + search->shift);
        int number;
        if (line && dwarf_lineno(line, &number) == 0)
            set_line(search, innermost(query->location), dwarf_linesrc(line, NULL, NULL), number);
    }
}

/* Goes by each unit's own ranges. dwfl_module_getsrc needs .debug_aranges, which clang omits. */
void lines_find(struct run *run, struct debug_info *info, const struct queries *queries,
                enum inlining inlining) {
    Dwarf_Die entry;
    struct search search = {
        .run = run, .queries = queries, .binary_path = info->path, .unit = &entry};
    Dwarf *dwarf = debug_info_dwarf(info, &search.shift);
    const char *obstacle = debug_info_obstacle(info, dwarf);
    if (obstacle) run_notice(run, NOTICE_UNREADABLE_DEBUG_INFO "%s: %s", info->path, obstacle);
    if (!dwarf || obstacle) return;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        search_unit(&search, unit, inlining);
}
