/* What the views share while they make rows. */
#pragma once

#include "report/rows/rows.h"

struct builder {
    struct rows *rows;
    const struct row_figures *summary;
    const struct view *view;
    struct column key; /* --sort's, or else the lead */
};

struct census rows_census(const struct builder *builder, size_t id);
void rows_add(struct builder *builder, struct row row);
/* Adds the rows in the order of --sort, or else as they are. */
void rows_add_in_order(struct builder *builder, const struct row *rows, size_t count);
/* Adds a row's processes and counts to a sum. */
void rows_absorb(const struct builder *builder, struct row *sum, const struct row *row);
struct rank_key rows_rank_key(const struct builder *builder, const struct row *row, size_t index);

/* Adds a row like `model` for each name among the regions of these processes. */
void rows_add_regions(struct builder *builder, struct row model, const size_t *ids, size_t count);
/* Adds those parts of a process that the view wants, after the process has got its row. */
void rows_add_parts(struct builder *builder, struct row process, bool childless);

void rows_build_tree(struct builder *builder, const struct screen *screen);
void rows_build_programs(struct builder *builder);
