/* Ideal caches, for the pointer chases of --doctor: every load of a ring is served by the first
 * level that the ring fits in. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fake-pmu/fake.h"

enum { LINE = 64, L1_BYTES = 8 << 10, L2_BYTES = 64 << 10, LLC_BYTES = 512 << 10 };

const char *fake_cache_file(const char *name) {
    static const char *const files[][4] = {
        {"level", "1\n", "2\n", "3\n"},
        {"type", "Data\n", "Unified\n", "Unified\n"},
        {"size", "8K\n", "64K\n", "512K\n"},
        {"ways_of_associativity", "8\n", "8\n", "8\n"},
        {"number_of_sets", "16\n", "128\n", "1024\n"},
        {"coherency_line_size", "64\n", "64\n", "64\n"},
    };
    if (strncmp(name, "index", 5) != 0 || name[5] < '0' || name[5] > '2' || name[6] != '/')
        return NULL;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (strcmp(name + 7, files[i][0]) == 0) return files[i][1 + name[5] - '0'];
    return NULL;
}

/* The command line is `self-check LINES LOADS CPU`. */
struct chase fake_chase(pid_t pid) {
    if (!getenv("FAKE_PMU_CACHES") || !fake_is_other_task(pid)) return (struct chase){0};
    char path[64], words[4096] = "";
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    FILE *file = fopen(path, "re");
    if (!file) return (struct chase){0};
    size_t length = fread(words, 1, sizeof words - 3, file);
    fclose(file);
    if (length == 0 || strcmp(basename(words), "self-check") != 0) return (struct chase){0};

    const char *lines = strchr(words, '\0') + 1, *loads = strchr(lines, '\0') + 1;
    uint64_t bytes = strtoull(lines, NULL, 10) * LINE;
    return (struct chase){strtoull(loads, NULL, 10), bytes <= L1_BYTES    ? FROM_L1
                                                     : bytes <= L2_BYTES  ? FROM_L2
                                                     : bytes <= LLC_BYTES ? FROM_LLC
                                                                          : FROM_MEMORY};
}
