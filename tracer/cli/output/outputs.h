/* The outputs that the user asked for: checking them before anything runs, and writing them. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "base/error.h"
#include "report/compare/findings.h"
#include "report/table/view.h"
#include "tracer/cli/options.h"
#include "tracer/cli/output/spool.h"

/* What each kind of file holds. The text report is written apart, since it depends on its screen.
 */
struct format {
    const char *option;
    /* A file has either one run, or the summary of all the repeats. */
    void (*write_run)(FILE *, const struct run *);
    void (*write_summary)(FILE *, struct run *const *runs, size_t count, const struct view *);
    void (*write_comparison)(FILE *, const struct findings *, const struct view *); /* or NULL */
};

extern const struct format formats[FILE_KINDS];

struct outputs {
    const struct options *options;
    struct spool *to[FILE_KINDS]; /* NULL if not wanted, and once it has failed */
    bool text_failed;
};

/* Refuses a name that can't be written, the name of a run that is being loaded, and a mix that
 * can't work. It leaves existing files as they are, and opens nothing that would survive exec. */
struct outputs *outputs_create(const struct options *options, struct error *error);
void outputs_destroy(struct outputs *outputs);

/* Replaces an output whose name has %n with that of a later repeat. */
bool outputs_next_repeat(struct outputs *outputs, enum file_kind kind, size_t repeat,
                         struct error *error);

/* Closes an output that has failed. The others go on. */
void outputs_give_up(struct outputs *outputs, enum file_kind kind);

/* What the text report is written to. */
struct screen outputs_screen(const struct outputs *outputs);

/* Replaces %h, %p, %r, %n and %% with the host, pid, rank, repeat and %. Gives a name that the
 * caller frees; or NULL on failure. */
char *file_name_expand(const char *pattern, size_t repeat, struct error *error);

bool file_name_has_repeat(const char *pattern);

/* The rest is for when no task is traced, and so may wait for a reader. An output that fails is
 * reported on stderr, and spares the others; the function then returns false. */

/* The intervals of a saved run, as text. */
void final_intervals(struct outputs *outputs, const struct run *run);

/* After each repeat, numbered from 1: the files that hold one run each. */
bool final_save(struct outputs *outputs, const struct run *run, size_t repeat);

/* After the last: the reports on one run, or the summary of several. */
bool final_report(struct outputs *outputs, struct run *const *runs, size_t count);

bool final_comparison(struct outputs *outputs, const struct findings *findings);
