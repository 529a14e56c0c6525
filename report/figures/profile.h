/* Which functions a process's samples fell in. Samples differ in how many events they stand for,
 * so a share goes by weight, and is not a ratio of sample counts. */
#pragma once

#include "report/runs/run.h"

enum { HOT_CALLERS = 3 };

struct hot_function {
    const struct frame *frame; /* the place in it that has the most events */
    const struct frame
        *via; /* if that is library code, the user's line that most led to it; or NULL */
    uint64_t samples;
    double share; /* of the process's events, from 0 to 1 */
    struct {
        const char *function;
        uint64_t samples;
        double share;       /* of this function's events */
    } callers[HOT_CALLERS]; /* the commonest direct callers first */
    size_t caller_count;
};

/* The samples that were kept, and the events that they stand for. */
uint64_t profile_samples(const struct profile *profile);
uint64_t profile_weight(const struct profile *profile);

/* Over all of a run's processes. */
struct profile_totals {
    uint64_t samples, weight, lost_samples;
};

struct profile_totals profile_totals(const struct run *run);

/* Fills `top` with up to `limit` functions, the largest share first, and returns how many. */
size_t profile_top(const struct profile *profile, struct hot_function *top, size_t limit);
/* The same, with all of a run's processes as one. */
size_t profile_top_of_run(const struct run *run, struct hot_function *top, size_t limit);

/* Whether it is code that was compiled into the user's program from a library's headers or crates,
 * such as std::vector's. */
bool profile_is_library_source(const struct frame *frame);

/* The innermost frame of a stack that is not such code. If there is none with a line, its first. */
const struct frame *profile_own_frame(const struct profile *profile, const struct stack *stack);

/* A frame's source line ("gun.c:12"), or else its binary; NULL if that would tell nothing that its
 * function's name doesn't. Not escaped, and the caller's to free. */
char *profile_place(const struct frame *frame);
