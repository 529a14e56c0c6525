#include "base/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

ssize_t file_read(char *buffer, size_t size, const char *path_format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return -1;
    ssize_t length = read(fd, buffer, size - 1);
    int cause = errno;
    close(fd);
    if (length >= 0) buffer[length] = '\0';
    errno = cause;
    return length;
}

bool file_is_same(const char *one, const char *other) {
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_is_same_regular(const char *one, const char *other) {
    struct stat status;
    return stat(one, &status) == 0 && S_ISREG(status.st_mode) && file_is_same(one, other);
}

bool file_find_helper(const char *name, char *path) {
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) return false;
    char *folder = self;
    for (int level = 0; level < 2; level++) {
        folder = dirname(folder);
        int length = snprintf(path, PATH_MAX, "%s/libexec/papitree/%s", folder, name);
        if (length < PATH_MAX && access(path, X_OK) == 0) return true;
    }
    return false;
}

/* Counts the CPUs, and stores them too unless `cpus` is NULL. */
static size_t expand_cpu_list(char *text, int *cpus) {
    size_t count = 0;
    while (isdigit((unsigned char)*text)) {
        long first = strtol(text, &text, 10);
        long last = *text == '-' ? strtol(text + 1, &text, 10) : first;
        for (long cpu = first; cpu <= last; cpu++, count++)
            if (cpus) cpus[count] = (int)cpu;
        text += *text == ',';
    }
    return count;
}

int *cpu_list_read(const char *path, size_t *count) {
    char text[4096];
    if (file_read(text, sizeof text, "%s", path) < 0) return NULL;
    int *cpus = calloc(expand_cpu_list(text, NULL) + 1, sizeof *cpus);
    if (cpus) *count = expand_cpu_list(text, cpus);
    return cpus;
}
