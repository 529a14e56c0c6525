#include "base/task_maps.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

bool task_maps_begin(struct task_maps_reader *reader, int tid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", tid);
    reader->next = reader->filled = 0;
    reader->fd = open(path, O_RDONLY | O_CLOEXEC);
    return reader->fd >= 0;
}

void task_maps_end(struct task_maps_reader *reader) {
    close(reader->fd);
}

/* A path can be longer than PATH_MAX, and so than the buffer. Such a line is skipped. */
static char *read_line(struct task_maps_reader *reader) {
    for (bool too_long = false;;) {
        char *line = reader->text + reader->next;
        size_t size = reader->filled - reader->next;
        char *end = memchr(line, '\n', size);
        if (end) {
            *end = '\0';
            reader->next += (size_t)(end + 1 - line);
            if (!too_long) return line;
            too_long = false;
            continue;
        }
        if (size == sizeof reader->text) {
            too_long = true;
            size = 0;
        }
        memmove(reader->text, line, size);
        ssize_t added = read(reader->fd, reader->text + size, sizeof reader->text - size);
        if (added <= 0) return NULL;
        reader->next = 0;
        reader->filled = size + (size_t)added;
    }
}

/* The kernel writes a newline in a path as \012. */
static void unescape(char *path) {
    while ((path = strstr(path, "\\012"))) {
        *path++ = '\n';
        memmove(path, path + 3, strlen(path + 3) + 1);
    }
}

/* A line is: START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
bool task_maps_read(struct task_maps_reader *reader, struct mapping *mapping) {
    char *at = read_line(reader);
    if (!at) return false;
    mapping->start = strtoull(at, &at, 16);
    mapping->end = strtoull(at + 1, &at, 16);
    mapping->readable = at[1] == 'r';
    mapping->writable = at[2] == 'w';
    mapping->executable = at[3] == 'x';
    mapping->shared = at[4] == 's';
    mapping->file_offset = strtoull(at + 5, &at, 16);
    unsigned major = (unsigned)strtoul(at, &at, 16), minor = (unsigned)strtoul(at + 1, &at, 16);
    mapping->device = makedev(major, minor);
    mapping->inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    unescape(at);
    mapping->path = at;
    return true;
}

bool task_maps_find(struct task_maps_reader *reader, int tid, uint64_t address,
                    struct mapping *mapping) {
    if (!task_maps_begin(reader, tid)) return false;
    bool found = false;
    while (!found && task_maps_read(reader, mapping)) found = mapping->end > address;
    task_maps_end(reader);
    return found;
}
