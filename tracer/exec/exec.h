/* What happens at an exec stop: a new entry in the record, and a decision about the new image. */
#pragma once

#include "tracer/counting/cpus.h"
#include "tracer/exec/released.h"
#include "tracer/tasks.h"

struct execs {
    const struct recorder *recorder;
    struct cpus *cpus;
    struct released *released;
    bool run_is_over;                   /* so that no more programs are simulated */
    struct binary *binaries;            /* binary_inspect's cache */
    struct initial_stack initial_stack; /* of the last exec */
};

void execs_destroy(struct execs *execs);

/* Whether this is the launched root, still running papitree's own code, which is never counted. */
bool exec_awaits_command(const struct task *task);

/* After EXEC_RELEASED the task's counts are gone, and the caller must detach it. */
enum exec_outcome { EXEC_FOLLOWED, EXEC_RELEASED };
enum exec_outcome exec_handle(struct execs *execs, struct task *task);

/* At a SIGTRAP stop. True if the trap is ours: replacing the image failed, and the program is now
 * ready to run as it is. */
bool exec_recover(struct task *task);

/* Adds the notice that a task's program runs natively. */
void exec_note_unsimulated(const struct task *task, const char *reason);
