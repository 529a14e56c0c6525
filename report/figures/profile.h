/* Which functions a process's samples fell in. Samples differ in how many events they stand for,
 * so a share goes by weight, and is not a ratio of sample counts.
 *
 * The list is of the user's functions. An inlined function counts in the one that it was inlined
 * into, and a library's function is listed once for each function of the user's that led to it. */
#pragma once

#include "report/runs/run.h"

/* One process, those of a program, or those of a whole run. */
struct process_set {
    const struct process *const *items;
    size_t count;
};

struct process_set process_set_of_run(const struct run *run);

/* The samples that were kept, and the events that they stand for. */
uint64_t profile_samples(const struct profile *profile);
uint64_t profile_weight(const struct profile *profile);

struct profile_totals {
    uint64_t samples, weight, lost_samples;
};

struct profile_totals profile_totals_of(struct process_set processes);
struct profile_totals profile_totals(const struct run *run);

enum { HOT_CALLERS = 3 };

/* A function and a line in it. If the line is an inlined helper's, `line->function` is the helper.
 */
struct site {
    const struct frame *function, *line;
};

struct hot_function {
    const struct frame *function, *frame; /* the site that has the most events */
    /* For a library's function, the user's site that led to these samples; else both are NULL. */
    const struct frame *via_function, *via;
    /* What the compiler made of it: a library's function, if `function` was inlined into one. */
    const struct frame *compiled;
    uint64_t samples;
    double share;     /* of all the events, from 0 to 1 */
    double own_share; /* the same without its callees */
    struct {
        const char *function;
        uint64_t samples;
        double share;       /* of this function's events */
    } callers[HOT_CALLERS]; /* the commonest direct callers first */
    size_t caller_count;
};

/* With callees, a recursive function counts once in a stack, no function has a `via`, and the C
 * library's frames around main and around a thread are left out. */
enum function_cost { COST_OWN, COST_WITH_CALLEES };

/* Fills `top` with up to `limit` functions, the largest share first, and returns how many. */
size_t profile_rank(struct process_set processes, enum function_cost cost, struct hot_function *top,
                    size_t limit);
/* All the rows, where none spans two compiled functions. The caller frees them. */
struct hot_function *profile_rank_compiled(struct process_set processes, enum function_cost cost,
                                           size_t *count);
/* The same as profile_rank for one profile, without callees. */
size_t profile_top(const struct profile *profile, struct hot_function *top, size_t limit);

/* Whether it is code of a system library, or was compiled into the user's program from a library's
 * headers, crates or modules, as std::vector's is. */
bool profile_is_library_source(const struct frame *frame);

/* The innermost frame of a stack that is not such code, if that has a line; else its first. */
const struct frame *profile_own_frame(const struct profile *profile, const struct stack *stack);
/* That frame, with the function that it counts in. */
struct site profile_own_site(const struct profile *profile, const struct stack *stack);

/* A frame's source line ("gun.c:12"), or else its binary; NULL if that would tell nothing that its
 * function's name doesn't. Not escaped, and the caller's to free. */
char *profile_place(const struct frame *frame);
