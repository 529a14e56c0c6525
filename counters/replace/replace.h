/* Makes a task that is at its exec stop run another program instead, such as Valgrind: a call of
 * execve and a trap instruction are written over its entry point. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "counters/source.h"

struct replacement;

/* Writes the call. Once resumed, the task next reports either an exec, which is the replacement's,
 * or a SIGTRAP for replacement_undo. NULL if nothing was changed. */
struct replacement *replacement_create(pid_t pid, const struct exec_plan *plan,
                                       struct error *error);

/* At a SIGTRAP stop. If the trap is the planted one, restores the original program so that it can
 * be resumed without the signal, says why the exec failed, and returns true. */
bool replacement_undo(struct replacement *replacement, struct error *why);

void replacement_destroy(struct replacement *replacement);
