#include "report/compare/function_change.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/labels/label.h"

/* GCC adds these to a function that it has specialised or split, and an offset stands for code
 * without a symbol. Any change to the program can move both. */
size_t function_lasting_length(const char *function) {
    static const char *const suffixes[] = {" [clone ", ".isra.",     ".constprop.", ".part.",
                                           ".cold",    ".lto_priv.", ".llvm.",      "+0x"};
    size_t length = strlen(function);
    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        const char *at = strstr(function, suffixes[i]);
        if (!at || at == function || (size_t)(at - function) >= length) continue;
        const char *after = at + strlen(suffixes[i]);
        if (strcmp(suffixes[i], ".cold") == 0 && *after && *after != '.') continue;
        length = (size_t)(at - function) + (*at == '+');
    }
    return length;
}

char *function_lasting_name(const char *function) {
    size_t length = function_lasting_length(function);
    bool unnamed = length && strncmp(function + length - 1, "+0x", 3) == 0;
    return xasprintf("%.*s%s", (int)length - unnamed, function, unnamed ? " (no symbol)" : "");
}

static char *shortened(const char *function, size_t length) {
    return length == SIZE_MAX ? xstrdup(function) : function_name_short(function, length);
}

char *function_change_name(const struct function_change *function, size_t length) {
    char *name = shortened(function->name, length);
    if (!function->via) return name;
    char *via = shortened(function->via, length);
    words_add(&name, " via ", via);
    free(via);
    return name;
}
