/* The words that a comparison's text and its Markdown share. A `char *` is the caller's to free,
 * and is not escaped unless that is stated. */
#pragma once

#include "report/compare/findings.h"
#include "report/figures/quantity.h"
#include "report/labels/label.h"
#include "report/table/view.h"

/* "+5.0%", "14.3x", "-2.01 pt", "same" or "unknown" */
struct quantity phrase_change(const struct change *change);

/* "within noise", "over its limit" or "" */
const char *phrase_remark(const struct change *change);

/* "over a limit; L1d misses +8.0%"; NULL if there is no limit and nothing to compare. */
char *phrase_headline(const struct findings *findings);

/* "FAILED: l1d-misses went from ...", or why the limit can't be applied. */
char *phrase_gate(const struct gate *gate);

/* For a limit that tripped: its likely cause, or that it is finer than the noise; else NULL. */
char *phrase_gate_doubt(const struct gate *gate);

/* "3 calls", "3 calls, then 4" or "3 calls, only in the new run" */
char *phrase_calls(const struct finding *region);

/* The heading of the functions, or what stands instead of them; NULL if no run has stacks. */
char *phrase_functions(const struct function_changes *functions);

/* The heading of the changed processes, or what stands instead of them. Each may be NULL. */
char *phrase_changed(const struct findings *findings);
char *phrase_without_figures(const struct findings *findings);
char *phrase_by_order(const struct findings *findings);

/* "Appeared: 1 process, by L1d misses" */
char *phrase_unmatched(const struct findings *findings, enum side side);

/* What one bit of `enum sign` means; NULL if it needs no note. */
const char *phrase_sign(unsigned sign);

/* How many of `count` items a list shows, when it would stop at `most`. */
size_t phrase_listed(const struct view *view, size_t count, size_t most);

struct process_labels {
    const struct findings *findings;
    char **of[SIDES]; /* by id; escaped */
    enum charset charset;
};

struct process_labels process_labels_create(const struct findings *findings,
                                            const struct view *view, enum charset charset);
void process_labels_destroy(struct process_labels *labels);

/* "make > cc > ", escaped */
char *process_labels_ancestors(const struct process_labels *labels, enum side side, size_t id);

/* The old label of a matched process that ran something else before; else NULL. */
const char *process_labels_former(const struct process_labels *labels,
                                  const struct finding *finding);
