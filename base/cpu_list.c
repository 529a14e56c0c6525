#include "base/cpu_list.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/file.h"

/* Counts the CPUs, and stores them too unless `cpus` is NULL. */
static size_t expand(char *text, int *cpus) {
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
    int *cpus = calloc(expand(text, NULL) + 1, sizeof *cpus);
    if (cpus) *count = expand(text, cpus);
    return cpus;
}
