/* The process that papitree launched or joined, whose end is the end of the run. */
#pragma once

#include <sys/types.h>

#include "tracer/counting/recorder.h"

struct root {
    pid_t pid;     /* 0 if there is none */
    bool launched; /* it is our child, and not a joined process */
    bool ended;
    int pidfd; /* of a joined root that has not ended; else -1 */
};

/* Whether there is a command to pass signals to, and to stop with. */
static inline bool root_is_live_command(const struct root *root) {
    return root->launched && !root->ended;
}

void root_end(struct root *root, const struct recorder *recorder, struct outcome outcome);

/* The wait calls report a joined root only while it is traced, and it may be released, or an
 * untraced thread may exec over it. So it is also watched: call root_check when `pidfd` is
 * readable. Before Linux 5.3 there is no pidfd, and it must be called from time to time. */
void root_watch(struct root *root, pid_t pid);
bool root_needs_polling(const struct root *root);
void root_check(struct root *root, const struct recorder *recorder);

void root_destroy(struct root *root);
