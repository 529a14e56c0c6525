#include "report/runs/distinct_args.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { LONGEST_EXTENSION = 8, MKSTEMP_LETTERS = 6 };

static const char *const source_extensions[] = {
    "c",  "cc",  "cpp",  "cxx", "c++", "cu", "m",  "mm", "s",   "asm", "f",  "f90", "f95", "go",
    "rs", "zig", "java", "kt",  "hs",  "ml", "py", "pl", "lua", "rb",  "sh", "js",  "ts",  "tex",
};

const char *distinct_args_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

/* A process that has retitled itself, as in "sshd: me@pts/0", has no folder to drop. */
const char *distinct_args_program(const struct args *args) {
    const char *path = args_first(args);
    if (!path || !*path) return "?";
    return strstr(path, ": ") || path[strlen(path) - 1] == ':' ? path
                                                               : distinct_args_base_name(path);
}

static const char *extension_of(const char *name) {
    const char *dot = strrchr(name, '.');
    if (!dot || dot == name || !isalpha((unsigned char)dot[1])) return NULL;
    return strlen(dot + 1) <= LONGEST_EXTENSION ? dot + 1 : NULL;
}

/* The names that mktemp, Python and GCC make up. */
static bool is_temporary(const char *path, const char *name) {
    if (path[0] != '/') return false;
    if (strncmp(name, "tmp", 3) == 0) return true;
    return strncmp(name, "cc", 2) == 0 && strspn(name + 2, ALPHANUMERIC) == MKSTEMP_LETTERS;
}

bool distinct_args_has_temporary(const char *arg) {
    const char *equals = strrchr(arg, '='), *path = equals ? equals + 1 : arg;
    return is_temporary(path, distinct_args_base_name(path));
}

enum arg_kind distinct_args_of(const char *before, const char *arg) {
    if (arg[0] == '-' || strpbrk(arg, "=|;<>\n") || strcmp(arg, "/dev/null") == 0) return ARG_OTHER;
    bool script = strcmp(before, "-c") == 0 || strcmp(before, "-e") == 0;
    if (script && strchr(arg, ' ')) return ARG_OTHER;

    const char *name = distinct_args_base_name(arg), *extension = extension_of(name);
    if (is_temporary(arg, name)) return ARG_OTHER;
    if (strcmp(before, "-o") == 0) return ARG_FILE;
    if (!extension) return ARG_OTHER;
    for (size_t i = 0; i < LENGTH(source_extensions); i++)
        if (strcasecmp(extension, source_extensions[i]) == 0) return ARG_SOURCE;
    return arg[0] == '/' ? ARG_SYSTEM_FILE : ARG_FILE;
}

enum arg_kind distinct_args_best(const struct args *args) {
    enum arg_kind best = ARG_OTHER;
    const char *before = args_first(args);
    for (const char *arg; before && (arg = args_next(args, before)); before = arg) {
        enum arg_kind kind = distinct_args_of(before, arg);
        if (kind > best) best = kind;
    }
    return best;
}
