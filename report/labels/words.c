#include "report/labels/words.h"

#include <stdlib.h>

#include "base/memory.h"

void words_add(char **list, const char *separator, const char *word) {
    char *longer = *list ? xasprintf("%s%s%s", *list, separator, word) : xstrdup(word);
    free(*list);
    *list = longer;
}
