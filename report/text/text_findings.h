/* What is said of the processes below their table. */
#pragma once

#include "report/table/rows.h"
#include "report/text/text_writer.h"

/* The process with the largest share. */
void text_note_leader(struct text_writer *writer, const struct rows *rows);

/* Crashed processes that the view left without a row. `shown` is by id. */
void text_note_crashes(struct text_writer *writer, const bool *shown);

/* With --stacks: what was sampled, and that samples were lost or that there were none. `listed` is
 * the share of the events whose functions the table has; if it is small, the whole run's follow. */
void text_note_samples(struct text_writer *writer, double listed);
