/* The function that each stack counts in, and the ranking of those functions. */
#include "report/figures/profile.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* A library function's callers with less than this part of all the events share one row. */
static const double least_share_of_via = 0.01;

/* A stack, with a cache of which of its profile's frames are a library's. */
struct walk {
    const struct profile *profile;
    const struct stack *stack;
    const bool *in_library; /* by frame, or NULL to work it out each time */
};

static const struct frame *frame_at(const struct walk *walk, size_t level) {
    return &walk->profile->frames[walk->stack->frames[level]];
}

static bool is_library(const struct walk *walk, size_t level) {
    return walk->in_library ? walk->in_library[walk->stack->frames[level]]
                            : profile_is_library_source(frame_at(walk, level));
}

/* The level of the real function that the frame at `level` was inlined into, or else its own. */
static size_t real_level(const struct walk *walk, size_t level) {
    while (level + 1 < walk->stack->depth && frame_at(walk, level)->inlined) level++;
    return level;
}

/* The level of the function that the frame counts in. That is the real function, unless it is a
 * library's with code of the user's inlined into it, as std::sort has its comparison. */
static size_t owner_level(const struct walk *walk, size_t level) {
    size_t real = real_level(walk, level);
    for (size_t outer = real + 1; outer-- > level;)
        if (!is_library(walk, outer)) return outer;
    return real;
}

/* The innermost level from `level` outwards that is the user's. It is the stack's depth if there is
 * none, or if that frame has no source line. */
static size_t users_level(const struct walk *walk, size_t level) {
    while (level < walk->stack->depth && is_library(walk, level)) level++;
    return level < walk->stack->depth && frame_at(walk, level)->file ? level : walk->stack->depth;
}

static struct site site_at(const struct walk *walk, size_t level) {
    size_t users = users_level(walk, level);
    return (struct site){frame_at(walk, owner_level(walk, level)),
                         frame_at(walk, users <= real_level(walk, level) ? users : level)};
}

struct site profile_own_site(const struct profile *profile, const struct stack *stack) {
    struct walk walk = {profile, stack, NULL};
    size_t users = users_level(&walk, 0);
    return site_at(&walk, users < stack->depth ? users : 0);
}

const struct frame *profile_own_frame(const struct profile *profile, const struct stack *stack) {
    return profile_own_site(profile, stack).line;
}

/* The number of frames inside those that start a process or a thread: the C library's, and _start
 * outside them. A stack with none of the user's, as in exit, loses only the frames around main. */
static size_t depth_without_startup(const struct walk *walk) {
    static const char around_main[] = "__libc_start";
    size_t depth = walk->stack->depth;
    if (depth > 1 && !frame_at(walk, depth - 1)->file && is_library(walk, depth - 2)) depth--;
    while (depth > 1 &&
           strncmp(frame_at(walk, depth - 1)->function, around_main, strlen(around_main)) == 0)
        depth--;
    for (size_t users = depth; users > 0; users--)
        if (!is_library(walk, users - 1)) return users;
    return depth;
}

/* The events that one stack gives to one function, or the sum of several such entries. */
struct entry {
    struct site site, via;
    const struct frame *caller; /* NULL for the outermost function */
    const struct frame *compiled;
    size_t stack_number;
    size_t callers; /* the number of frames outside it */
    uint64_t samples, weight, own_weight;
    struct entry *members;
    size_t member_count;
};

typedef int comparison(const void *, const void *);

static int compare_texts(const char *a, const char *b) {
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int compare_functions(const struct frame *a, const struct frame *b) {
    if (!a || !b) return (a != NULL) - (b != NULL);
    int order = compare_texts(a->function, b->function);
    return order ? order : compare_texts(a->object, b->object);
}

static int compare_lines(const struct frame *a, const struct frame *b) {
    int order = compare_texts(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static int by_function_and_via(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    int order = compare_functions(a->site.function, b->site.function);
    return order ? order : compare_functions(a->via.function, b->via.function);
}

static int by_compiled_function(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    int order = by_function_and_via(a, b);
    return order ? order : compare_functions(a->compiled, b->compiled);
}

static int by_function_and_stack(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    int order = compare_functions(a->site.function, b->site.function);
    return order ? order
                 : (a->stack_number > b->stack_number) - (a->stack_number < b->stack_number);
}

static int outermost_first(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    int order = by_function_and_stack(a, b);
    return order ? order : (a->callers > b->callers) - (a->callers < b->callers);
}

static int by_line(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    return compare_lines(a->site.line, b->site.line);
}

static int by_via_line(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    return compare_lines(a->via.line, b->via.line);
}

static int by_caller(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    return compare_texts(a->caller ? a->caller->function : NULL,
                         b->caller ? b->caller->function : NULL);
}

/* Of equals, a caller comes before its callee. Then they go by name, as their members do. */
static int by_weight(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    if (a->weight != b->weight) return a->weight < b->weight ? 1 : -1;
    if (a->callers != b->callers) return a->callers < b->callers ? -1 : 1;
    return (a->members > b->members) - (a->members < b->members);
}

/* Sums the members that compare equal. The result, heaviest first, is the caller's to free. */
static struct entry *split(const struct entry *whole, comparison *compare, size_t *count) {
    qsort(whole->members, whole->member_count, sizeof *whole->members, compare);
    struct entry *parts = NULL;
    *count = 0;
    for (size_t i = 0; i < whole->member_count; i++) {
        struct entry *member = &whole->members[i];
        if (i == 0 || compare(member - 1, member) != 0)
            *APPEND(parts, *count) = (struct entry){member->site,
                                                    member->via,
                                                    member->caller,
                                                    member->compiled,
                                                    .callers = member->callers,
                                                    .members = member};
        struct entry *part = &parts[*count - 1];
        if (member->callers < part->callers) part->callers = member->callers;
        part->samples += member->samples;
        part->weight += member->weight;
        part->own_weight += member->own_weight;
        part->member_count++;
    }
    if (parts) qsort(parts, *count, sizeof *parts, by_weight);
    return parts;
}

static struct entry heaviest(const struct entry *whole, comparison *compare) {
    size_t count;
    struct entry *parts = split(whole, compare, &count), first = parts ? parts[0] : *whole;
    free(parts);
    return first;
}

static double share_of(uint64_t weight, const struct entry *whole) {
    return whole->weight ? (double)weight / (double)whole->weight : 0;
}

static struct hot_function describe(const struct entry *function, const struct entry *all) {
    struct site site = heaviest(function, by_line).site;
    struct site via = function->via.function ? heaviest(function, by_via_line).via : function->via;
    struct hot_function hot = {site.function,
                               site.line,
                               via.function,
                               via.line,
                               function->compiled,
                               function->samples,
                               .share = share_of(function->weight, all),
                               .own_share = share_of(function->own_weight, all)};
    size_t count;
    struct entry *callers = split(function, by_caller, &count);
    for (size_t i = 0; i < count && hot.caller_count < HOT_CALLERS; i++) {
        if (!callers[i].caller || !callers[i].samples) continue;
        hot.callers[hot.caller_count].function = callers[i].caller->function;
        hot.callers[hot.caller_count].samples = callers[i].samples;
        hot.callers[hot.caller_count++].share = share_of(callers[i].weight, function);
    }
    free(callers);
    return hot;
}

static struct entry entry_at(const struct walk *walk, size_t level) {
    size_t above = owner_level(walk, level) + 1;
    return (struct entry){
        .site = site_at(walk, level),
        .caller = above < walk->stack->depth ? frame_at(walk, owner_level(walk, above)) : NULL,
        .compiled = frame_at(walk, real_level(walk, level)),
        .samples = walk->stack->samples,
        .weight = walk->stack->weight,
        .own_weight = level == 0 ? walk->stack->weight : 0,
    };
}

static void add_innermost(struct entry *all, const struct walk *walk) {
    struct entry entry = entry_at(walk, 0);
    size_t users = users_level(walk, 0);
    if (users > real_level(walk, 0) && users < walk->stack->depth) entry.via = site_at(walk, users);
    *APPEND(all->members, all->member_count) = entry;
}

static void add_every_level(struct entry *all, const struct walk *walk) {
    size_t depth = depth_without_startup(walk), stack_number = all->member_count;
    for (size_t level = 0; level < depth; level = real_level(walk, level) + 1) {
        struct entry entry = entry_at(walk, level);
        if (strcmp(entry.site.function->function, "[truncated]") == 0) continue;
        entry.stack_number = stack_number;
        entry.callers = depth - level - 1;
        *APPEND(all->members, all->member_count) = entry;
    }
}

static void add_profile(struct entry *all, const struct profile *profile, enum function_cost cost) {
    bool *in_library = xcalloc(profile->frame_count, sizeof *in_library);
    for (size_t i = 0; i < profile->frame_count; i++)
        in_library[i] = profile_is_library_source(&profile->frames[i]);
    for (size_t i = 0; i < profile->stack_count; i++) {
        struct walk walk = {profile, &profile->stacks[i], in_library};
        if (!walk.stack->depth) continue;
        all->weight += walk.stack->weight;
        (cost == COST_OWN ? add_innermost : add_every_level)(all, &walk);
    }
    free(in_library);
}

/* The outermost call of a recursive function already has the whole stack's events. */
static void discount_recursion(struct entry *all) {
    qsort(all->members, all->member_count, sizeof *all->members, outermost_first);
    for (struct entry *entry = all->members + 1; entry < all->members + all->member_count; entry++)
        if (by_function_and_stack(entry - 1, entry) == 0) entry->samples = entry->weight = 0;
}

/* Otherwise a malloc that is heavy in all, but light in each of its many callers, has no row. */
static void join_light_vias(struct entry *all) {
    size_t count;
    struct entry *parts = split(all, by_function_and_via, &count);
    for (struct entry *part = parts; part < parts + count; part++) {
        if (share_of(part->weight, all) >= least_share_of_via) continue;
        for (size_t i = 0; i < part->member_count; i++) part->members[i].via = (struct site){0};
    }
    free(parts);
}

/* The caller frees its members. */
static struct entry gather(struct process_set processes, enum function_cost cost) {
    struct entry all = {0};
    for (size_t i = 0; i < processes.count; i++)
        if (processes.items[i]->profile) add_profile(&all, processes.items[i]->profile, cost);
    if (all.members) (cost == COST_OWN ? join_light_vias : discount_recursion)(&all);
    return all;
}

size_t profile_rank(struct process_set processes, enum function_cost cost, struct hot_function *top,
                    size_t limit) {
    struct entry all = gather(processes, cost);
    if (!all.members) return 0;
    size_t count;
    struct entry *functions = split(&all, by_function_and_via, &count);
    if (count > limit) count = limit;
    for (size_t i = 0; i < count; i++) top[i] = describe(&functions[i], &all);
    free(functions);
    free(all.members);
    return count;
}

struct hot_function *profile_rank_compiled(struct process_set processes, enum function_cost cost,
                                           size_t *count) {
    struct entry all = gather(processes, cost);
    *count = 0;
    if (!all.members) return NULL;
    struct entry *functions = split(&all, by_compiled_function, count);
    struct hot_function *rows = xcalloc(*count, sizeof *rows);
    for (size_t i = 0; i < *count; i++) rows[i] = describe(&functions[i], &all);
    free(functions);
    free(all.members);
    return rows;
}

size_t profile_top(const struct profile *profile, struct hot_function *top, size_t limit) {
    const struct process *process = &(struct process){.profile = profile};
    return profile_rank((struct process_set){&process, 1}, COST_OWN, top, limit);
}
