#include "base/word.h"

#include <string.h>
#include <strings.h>

bool word_is(const char *typed, const char *word) {
    static const char spaces[] = " \t\r\n";
    size_t length = strlen(word);
    typed += strspn(typed, spaces);
    return strncasecmp(typed, word, length) == 0 && !typed[length + strspn(typed + length, spaces)];
}
