/* Finds the file behind a task's mapping. Its path may be under another root, or lead to a newer
 * file or to none, so a file is taken only if it has the mapping's device and inode. */
#pragma once

#include <limits.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/task_maps.h"

struct mapped_file {
    struct stat status;
    char path[PATH_MAX + 64]; /* by which papitree reaches it, for now */
};

/* `root` is a way to the task's root folder that outlives the task, or NULL. A file with no path
 * left is found if it is the task's program, if the task has it open, or if papitree has
 * CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE, which /proc/TID/map_files needs. */
bool mapped_file_find(struct mapped_file *file, pid_t tid, const char *root,
                      const struct mapping *mapping);

/* Opens it for reading. Returns -1 if its path has come to mean another file. */
int mapped_file_open(const struct mapped_file *file);
