/* A task's memory and its mappings, through /proc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* A descriptor for pread and pwrite by address, or -1. A write goes through read-only mappings. */
int task_memory_open(pid_t tid);

struct task_mapping {
    uint64_t start, end, file_offset, inode;
    bool writable, executable, shared;
    const char *path; /* empty if it is anonymous; valid until the next line is read */
};

struct task_maps {
    FILE *file;
    char *line;
    size_t capacity;
    char buffer[4096]; /* stdio would read a file of /proc 1 KB at a time */
};

bool task_maps_open(struct task_maps *maps, pid_t tid);
bool task_maps_next(struct task_maps *maps, struct task_mapping *mapping);
void task_maps_close(struct task_maps *maps);
