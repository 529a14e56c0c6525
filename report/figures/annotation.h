/* The source around the lines on which a function's samples fell, for --annotate. */
#pragma once

#include "report/figures/profile.h"

/* A line leads if it has this part of its process's events, or is its function's heaviest. */
#define ANNOTATION_LEADING_SHARE 0.01
enum { ANNOTATION_LEADING_LINES = 4, ANNOTATION_CONTEXT_LINES = 2 };

struct annotated_line {
    int number;
    const char *text; /* not escaped; NULL if the run doesn't have it */
    uint64_t samples; /* those in this function */
    double share;     /* of the process's events, from 0 to 1 */
};

struct annotation {
    const char *path;               /* NULL if the function has no line numbers */
    const struct source_file *file; /* NULL if the run has nothing of that file */
    /* In rising order, with gaps: the leading lines, and the saved lines around them. */
    struct annotated_line lines[ANNOTATION_LEADING_LINES * (1 + 2 * ANNOTATION_CONTEXT_LINES)];
    size_t count;
};

/* The lines of one of the profile's hot functions or, if it has a `via`, of that function. A line's
 * share includes the library code that it led into. A NULL profile stands for the whole run. */
struct annotation annotation_of(const struct run *run, const struct profile *profile,
                                const struct hot_function *hot);

/* Whether two hot functions share an annotation, as a function and its std::vector code do. */
bool annotation_is_same(const struct hot_function *a, const struct hot_function *b);

/* A line's text with its tabs expanded, less the indent that all the annotation's lines have; ""
 * if the run lacks it. Not escaped, and the caller's to free. */
char *annotation_text(const struct annotation *annotation, const struct annotated_line *line);

/* Why the text is absent or may be wrong, as words that follow the path; or NULL. */
const char *annotation_warning(const struct annotation *annotation);
