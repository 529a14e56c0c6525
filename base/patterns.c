#include "base/patterns.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

bool word_is(const char *typed, const char *word) {
    static const char spaces[] = " \t\r\n";
    size_t length = strlen(word);
    typed += strspn(typed, spaces);
    return strncasecmp(typed, word, length) == 0 && !typed[length + strspn(typed + length, spaces)];
}

bool globs_match(const char *const *globs, size_t count, const char *path) {
    for (size_t i = 0; path && *path && i < count; i++)
        if (fnmatch(globs[i], strchr(globs[i], '/') ? path : basename(path), 0) == 0) return true;
    return false;
}
