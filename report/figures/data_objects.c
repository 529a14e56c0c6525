#include "report/figures/data_objects.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/figures/profile.h"
#include "report/figures/quantity.h"
#include "report/labels/label.h"

enum { MOST_ALLOCATION_FRAMES = 6, MOST_USES = 3 };
static const double least_use_share = 0.05;

static const struct {
    const char *name, *evidence;
} causes[] = {
    [CAUSE_POINTER_CHASING] = {"pointer chasing", "misses that wait for the one before"},
    [CAUSE_SCATTERED] = {"scattered look-ups", "misses that nothing fetches ahead"},
    [CAUSE_WIDE_STRIDE] = {"wide stride", NULL},
    [CAUSE_SPARSE_LINES] = {"few bytes used of each line", "lines that go mostly unread"},
    [CAUSE_SET_CONFLICTS] = {"set conflicts", "lines evicting each other from a few sets"},
    [CAUSE_FALSE_SHARING] = {"false sharing", NULL},
    [CAUSE_TLB_MISSES] = {"TLB misses", "looking up pages"},
};

static char *frame_in_words(const struct frame *frame) {
    char *name = function_name_short(frame->function, FUNCTION_NAME_LONG);
    char *place = profile_place(frame);
    char *text = place ? xasprintf("%s (%s)", name, place) : xstrdup(name);
    free(name);
    free(place);
    return text;
}

/* Frees the piece. */
static void append(char **text, const char *separator, char *piece) {
    words_add(text, separator, piece);
    free(piece);
}

/* Library code, such as std::vector's or strdup, says little of whose blocks they are. */
static size_t first_users_frame(const struct data_object *object) {
    size_t without_line = object->allocation_depth;
    for (size_t i = 0; i < object->allocation_depth; i++) {
        if (profile_is_library_source(&object->allocation[i])) continue;
        if (object->allocation[i].file) return i;
        without_line = MIN(without_line, i);
    }
    return without_line < object->allocation_depth ? without_line : 0;
}

/* Whether another of the list's objects has the same first `depth` frames. */
static bool has_twin(const struct data_list *list, const struct data_object *object, size_t depth) {
    for (const struct data_object *other = list->items; other < list->items + list->count;
         other++) {
        size_t same = 0;
        while (same < depth && same < other->allocation_depth &&
               other->allocation[same].line == object->allocation[same].line &&
               strcmp(other->allocation[same].function, object->allocation[same].function) == 0)
            same++;
        if (other != object && same == depth) return true;
    }
    return false;
}

/* Starts at the user's first frame. Goes on past wrappers such as xmalloc, and for as long as
 * another object has the same frames. */
static void append_allocation(char **text, const struct data_list *list,
                              const struct data_object *object) {
    size_t depth = object->allocation_depth, first = first_users_frame(object);
    for (size_t i = first; i < depth && i < first + MOST_ALLOCATION_FRAMES; i++) {
        const struct frame *frame = &object->allocation[i];
        append(text, " from ", frame_in_words(frame));
        if (!strcasestr(frame->function, "alloc") && !has_twin(list, object, i + 1)) return;
    }
}

static char *what_it_is(const struct data_object *object) {
    const char *name = object->name ? object->name : "?";
    switch (object->kind) {
    case DATA_HEAP:
        if (!object->blocks) return xstrdup("the heap");
        return xasprintf("%s block%s", quantity_count((double)object->blocks).text,
                         object->blocks == 1 ? "" : "s");
    case DATA_GLOBAL: return xasprintf("the global %s", name);
    case DATA_STACK: return xstrdup(object->blocks > 1 ? "the threads' stacks" : "the stack");
    case DATA_FILE: return xasprintf("the mapped file %s", name);
    case DATA_OTHER: break;
    }
    return object->name ? xasprintf("other memory (%s)", name) : xstrdup("other memory");
}

char *data_name(const struct data_list *list, const struct data_object *object) {
    char *text = what_it_is(object);
    append_allocation(&text, list, object);
    return text;
}

char *data_in_words(const struct data_list *list, const struct data_object *object) {
    char *text = object->bytes ? xstrdup(quantity_bytes((double)object->bytes).text) : NULL;
    append(&text, " in ", data_name(list, object));
    if (object->line_use >= 0)
        append(&text, ", ",
               xasprintf("%s of each line used", quantity_whole_percent(object->line_use).text));
    return text;
}

static char *false_sharing(const struct cause *cause) {
    char *text = xasprintf(
        "false sharing: %s of this cost is threads or processes writing different bytes of "
        "one line",
        quantity_whole_percent(cause->share).text);
    const struct frame *first = &cause->writers[0], *second = &cause->writers[1];
    if (!first->function) return text;
    bool same = second->function && first->line == second->line &&
                strcmp(first->function, second->function) == 0;
    append(&text, same ? ", both in " : ", in ", frame_in_words(first));
    if (second->function && !same) append(&text, " and ", frame_in_words(second));
    return text;
}

char *data_uses(const struct data_object *object) {
    char *text = NULL;
    for (size_t i = 0; object->weight && i < object->use_count && i < MOST_USES; i++) {
        double share = (double)object->uses[i].weight / (double)object->weight;
        if (i > 0 && share < least_use_share) break;
        append(&text, ", ", frame_in_words(&object->uses[i].frame));
        words_add(&text, " ", quantity_whole_percent(share).text);
    }
    return text;
}

const char *data_cause_name(enum cause_kind kind) {
    return causes[kind].name;
}

char *data_cause(const struct data_object *object) {
    const struct cause *cause = &object->cause;
    struct quantity share = quantity_whole_percent(cause->share);
    switch (cause->kind) {
    case CAUSE_UNCLEAR: return NULL;
    case CAUSE_FALSE_SHARING: return false_sharing(cause);
    case CAUSE_WIDE_STRIDE:
        return xasprintf("wide stride: %s of this cost is accesses %llu bytes apart, a line each",
                         share.text, (unsigned long long)cause->stride_bytes);
    default:
        return xasprintf("%s: %s of this cost is %s", causes[cause->kind].name, share.text,
                         causes[cause->kind].evidence);
    }
}

const char *data_absence(const struct run *run) {
    for (size_t id = 0; id < run->process_count; id++)
        if (run->processes[id]->data_count) return NULL;
    if (!run_is_simulated(run))
        return "--data needs the simulator: run the command with --source=sim --data.";
    return "No data was sampled: the command must be run with --data, and for long enough.";
}
