/* What is said of the processes below their table. */
#pragma once

#include "report/text/text_writer.h"

/* The row with the largest share. */
void text_note_conclusion(struct text_writer *writer);

/* Crashed processes that the view left without a row. `shown` is by id, or NULL if no
 * process has a row. */
void text_note_crashes(struct text_writer *writer, const bool *shown);

/* What stands under a process's row: its functions and its data. */
void text_samples(const struct text_writer *writer, const struct process *process,
                  const char *indent);

/* Without --stacks: how to ask for it. With it: what was sampled, and that samples were lost or
 * that there were none. `listed` is the share of the events whose functions the table has; if it is
 * small, the whole run's follow. */
void text_note_samples(struct text_writer *writer, double listed);
