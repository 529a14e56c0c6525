/* The source around the lines on which a function's samples fell, for --annotate. */
#pragma once

#include "report/figures/profile.h"

/* A line leads if it has this part of its process's events, or is its function's heaviest. */
#define ANNOTATION_LEADING_SHARE 0.01
enum { ANNOTATION_LEADING_LINES = 4, ANNOTATION_CONTEXT_LINES = 2 };

struct annotated_line {
    const char *path;
    int number;
    const char *text; /* not escaped; NULL if the run doesn't have it */
    uint64_t samples; /* those in this function */
    double share;     /* of the process's events, from 0 to 1 */
};

/* The lines of one file. */
struct annotation {
    const char *path;               /* as in a frame */
    const struct source_file *file; /* NULL if the run has nothing of that file */
    /* In rising order, with gaps: the leading lines, and the saved lines around them. */
    struct annotated_line lines[ANNOTATION_LEADING_LINES * (1 + 2 * ANNOTATION_CONTEXT_LINES)];
    size_t count;
};

/* A function's lines may be in several files, since they include its inlined helpers'. */
struct annotations {
    struct annotation files[ANNOTATION_LEADING_LINES]; /* that of the heaviest line first */
    size_t count;                                      /* 0 if the function has no line numbers */
};

/* The lines of one of the processes' hot functions or, if it has a `via`, of that function. A
 * line's share includes the library code that it led into. The text is that which `run` saved. */
struct annotations annotations_of(const struct run *run, struct process_set processes,
                                  const struct hot_function *hot);

/* Whether two hot functions share an annotation, as a function and its std::vector code do. */
bool annotation_is_same(const struct hot_function *a, const struct hot_function *b);

/* A line's text with its tabs expanded, less the indent that all the annotation's lines have; ""
 * if the run lacks it. Not escaped, and the caller's to free. */
char *annotation_text(const struct annotation *annotation, const struct annotated_line *line);

/* Why the text is absent or may be wrong, as words that follow the path; or NULL. */
const char *annotation_warning(const struct annotation *annotation);
