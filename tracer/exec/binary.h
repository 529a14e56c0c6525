/* What an executable file holds that decides how it can be traced. Each file is read once. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

enum sanitizer {
    SANITIZER_NONE,
    SANITIZER_SHADOW, /* reserves shadow memory, which the simulator can't give */
    SANITIZER_LEAKS,  /* also checks for leaks, for which it traces itself */
};

struct binary_facts {
    enum sanitizer sanitizer;
    bool has_capabilities;
};

struct binary;

/* `file` is the result of stat on `path`. A cache starts as NULL. */
struct binary_facts binary_inspect(struct binary **cache, const char *path,
                                   const struct stat *file);
void binary_cache_destroy(struct binary **cache);

/* Which runtime, if any, a list of libraries such as LD_PRELOAD's brings in. */
enum sanitizer binary_preloaded(const char *libraries);
