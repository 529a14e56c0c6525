#include "report/labels/label.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

enum { ABSURD_NAME = 1 << 14 }; /* not worth shortening, which takes quadratic time */

/* Debug information names an inlined lambda "operator()", with no parameters. */
static bool is_call_operator(const char *function, const char *bracket) {
    static const char word[] = "operator";
    size_t before = bracket - function, length = sizeof word - 1;
    return before >= length && strncmp(bracket - length, word, length) == 0 &&
           (before == length || function[before - length - 1] == ':');
}

static size_t length_before_parameters(const char *function) {
    const char *at = strrchr(function, ')');
    if (at && strpbrk(at, ":+>")) at = NULL; /* as in f()::local, a(1)+0x10 or f<void (int)> */
    for (int depth = 0; at && at > function; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth > 0) continue;
        if (at[-1] != '.' && at[-1] != ' ' && !is_call_operator(function, at)) return at - function;
        break;
    }
    return strlen(function);
}

/* Given a `<`, its `>`; NULL if there is none, as after operator<. */
static char *closing_bracket(char *at) {
    for (int depth = 0; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (depth == 0) return at;
    }
    return NULL;
}

/* In place. The brackets of Rust's `<T as Trait>::f` follow no name, and keep what they hold. */
static void drop_template_arguments(char *name) {
    for (char *open = name; (open = strchr(open, '<')); open++) {
        char *close = closing_bracket(open);
        if (!close) return;
        if (open > name && (isalnum((unsigned char)open[-1]) || open[-1] == '_'))
            memmove(open + 1, close, strlen(close) + 1);
    }
}

char *function_name_short(const char *function, size_t length) {
    char *name = xasprintf("%.*s", (int)length_before_parameters(function), function);
    if (strlen(name) > length && strlen(name) < ABSURD_NAME) drop_template_arguments(name);
    return name;
}
