#include "counters/sim/translator/task_memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_SIZE = 32 };

int task_memory_open(pid_t tid) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    return open(path, O_RDWR | O_CLOEXEC);
}

bool task_maps_open(struct task_maps *maps, pid_t tid) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/maps", tid);
    *maps = (struct task_maps){.file = fopen(path, "re")};
    if (maps->file) setvbuf(maps->file, maps->buffer, _IOFBF, sizeof maps->buffer);
    return maps->file;
}

/* A line is: START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
bool task_maps_next(struct task_maps *maps, struct task_mapping *mapping) {
    ssize_t length = getline(&maps->line, &maps->capacity, maps->file);
    if (length <= 0) return false;
    char *at = maps->line;
    at[length - 1] = '\0';
    mapping->start = strtoull(at, &at, 16);
    mapping->end = strtoull(at + 1, &at, 16);
    mapping->writable = at[2] == 'w';
    mapping->executable = at[3] == 'x';
    mapping->shared = at[4] == 's';
    mapping->file_offset = strtoull(at + 5, &at, 16);
    mapping->inode = strtoull(strchrnul(at + 1, ' '), &at, 10);
    mapping->path = at + strspn(at, " ");
    return true;
}

void task_maps_close(struct task_maps *maps) {
    fclose(maps->file);
    free(maps->line);
}
