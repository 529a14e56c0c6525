/* Programs that run untraced. Inherited counters give one row for each with all its descendants,
 * and a pidfd tells when it ends. */
#pragma once

#include "tracer/supervisor.h"

/* Takes over a task at its exec stop, and lets it go. */
void released_add(struct supervisor *supervisor, struct task *task);

/* Settles those that have ended. There are some when `released_fd` is readable. */
void released_collect(struct supervisor *supervisor);

/* Whether `released_fd` will ever be readable again. */
bool released_awaited(const struct supervisor *supervisor);

void released_destroy(struct supervisor *supervisor);
