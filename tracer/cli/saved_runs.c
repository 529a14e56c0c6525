#include "tracer/cli/saved_runs.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "report/formats.h"

#define GLOB_SPECIALS "*?[\\"

void saved_runs_add(struct saved_runs *set, const char *name) {
    *APPEND(set->names, set->count) = xstrdup(name);
}

static char *glob_of_folder(const char *folder) {
    char *pattern = xcalloc(2 * strlen(folder) + sizeof "/*.json", 1), *end = pattern;
    for (const char *at = folder; *at; *end++ = *at++)
        if (strchr(GLOB_SPECIALS, *at)) *end++ = '\\';
    stpcpy(end, "/*.json");
    return pattern;
}

static char *glob_of_name(const char *name) {
    char *pattern = xcalloc(strlen(name) + 1, strlen("[0-9]*")), *end = pattern;
    for (const char *at = name; *at; at++) {
        const char *part = NULL;
        if (*at == '%' && at[1]) part = strchr("npr", at[1]) ? "[0-9]*" : at[1] == 'h' ? "*" : NULL;
        at += part || (*at == '%' && at[1] == '%');
        end = part ? stpcpy(end, part) : mempcpy(end, at, 1);
    }
    return pattern;
}

/* A file that exists is never taken for a pattern. */
static bool add_expanded(struct saved_runs *set, const char *operand, struct error *error) {
    struct stat status;
    bool exists = stat(operand, &status) == 0;
    if (strcmp(operand, "-") == 0 ||
        (exists ? !S_ISDIR(status.st_mode) : !strpbrk(operand, "%*?["))) {
        saved_runs_add(set, operand);
        return true;
    }
    char *pattern = exists ? glob_of_folder(operand) : glob_of_name(operand);
    glob_t found = {0};
    bool any = glob(pattern, 0, NULL, &found) == 0;
    for (size_t i = 0; any && i < found.gl_pathc; i++) saved_runs_add(set, found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
    return any ||
           error_set(error, ENOENT,
                     exists ? "the folder %.300s has no .json files" : "no file matches %.300s",
                     operand);
}

/* The name without the last number in its last component. */
static char *stem_of(const char *name) {
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    const char *end = base + strlen(base);
    while (end > base && !isdigit((unsigned char)end[-1])) end--;
    const char *start = end;
    while (start > base && isdigit((unsigned char)start[-1])) start--;
    return xasprintf("%.*s%s", (int)(start - name), name, end);
}

static size_t count_alike(char *const *names, size_t count) {
    char *first = stem_of(names[0]);
    size_t alike = 1;
    for (bool same = true; same && alike < count; alike += same) {
        char *stem = stem_of(names[alike]);
        same = strcmp(first, stem) == 0;
        free(stem);
    }
    free(first);
    return alike;
}

bool saved_runs_divide(char *const *operands, size_t count, struct saved_runs *old,
                       struct saved_runs *new, struct error *error) {
    size_t first_new = count == 2 ? 1 : count_alike(operands, count);
    if (first_new == count ||
        first_new + count_alike(operands + first_new, count - first_new) < count) {
        error_set(error, EINVAL,
                  "--compare takes OLD and NEW, and can't tell which of these %zu files are which",
                  count);
        return error_remedy(error, "give each set of repeats as a folder or one quoted pattern: "
                                   "--compare 'old-*.json' 'new-*.json'");
    }
    if (strcmp(operands[0], "-") == 0 && strcmp(operands[count - 1], "-") == 0)
        return error_set(error, EINVAL, "only one of the runs can come from standard input");
    for (size_t i = 0; i < count; i++)
        if (!add_expanded(i < first_new ? old : new, operands[i], error)) return false;
    return true;
}

bool saved_runs_read(struct saved_runs *set, struct error *error) {
    set->saved = xcalloc(set->count, sizeof *set->saved);
    for (size_t i = 0; i < set->count; i++) {
        set->saved[i] = (struct saved){set->names[i], load_file(set->names[i], error)};
        if (!set->saved[i].run) return false;
    }
    return true;
}

bool saved_runs_gather(struct saved_runs *set, struct error *error) {
    return gather(set->saved, set->count, &set->gathered, error);
}

void saved_runs_destroy(struct saved_runs *set) {
    gather_destroy(&set->gathered);
    for (size_t i = 0; i < set->count; i++) {
        if (set->saved) run_destroy(set->saved[i].run);
        free(set->names[i]);
    }
    free(set->saved);
    free(set->names);
}
