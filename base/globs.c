#include "base/globs.h"

#include <fnmatch.h>
#include <string.h>

bool globs_match(const char *const *globs, size_t count, const char *path) {
    for (size_t i = 0; path && *path && i < count; i++)
        if (fnmatch(globs[i], strchr(globs[i], '/') ? path : basename(path), 0) == 0) return true;
    return false;
}
