/* What happens at an exec stop: a new entry in the record, and a decision about the new image. */
#pragma once

#include "tracer/supervisor.h"

/* Whether this is the root, still running papitree's own code, which is never counted. */
bool exec_awaits_command(const struct supervisor *supervisor, const struct task *task);

/* Returns false if the task was released, and so is neither stopped nor in the table. */
bool exec_handle(struct supervisor *supervisor, struct task *task);

/* At a SIGTRAP stop. True if the trap is ours: replacing the image failed, and the program is now
 * ready to run as it is. */
bool exec_recover(struct supervisor *supervisor, struct task *task);

/* Gives a process its command line, cut and flagged if it is very long. */
void exec_set_arguments(struct run *run, struct process *process,
                        const struct proc_strings *arguments);
