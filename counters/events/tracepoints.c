#include "counters/events/natives.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "counters/events/event_list.h"

static const char *find_folder(struct error *error) {
    static const char *const folders[] = {"/sys/kernel/tracing/events",
                                          "/sys/kernel/debug/tracing/events"};
    int first_cause = 0;
    for (size_t i = 0; i < LENGTH(folders); i++) {
        char text[8];
        if (file_read(text, sizeof text, "%s/header_page", folders[i]) >= 0) return folders[i];
        if (i == 0) first_cause = errno;
    }
    if (first_cause == EACCES) {
        error_set(error, EACCES, "this user may not read the tracepoints in /sys/kernel/tracing");
        error_classify(error, ERROR_FORBIDDEN);
        error_remedy(error, "run as root");
    } else {
        error_set(error, ENOENT, "tracepoints can't be looked up, as tracefs is not mounted");
        error_remedy(error, "as root, run: mount -t tracefs nodev /sys/kernel/tracing");
    }
    return NULL;
}

static bool is_word(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)text[i]) && text[i] != '_' && text[i] != '-') return false;
    return length > 0;
}

/* A pattern for the tracepoint's id file that matches in any letter case. */
static void make_pattern(const char *folder, const char *name, char *pattern) {
    char *end = stpcpy(stpcpy(pattern, folder), "/");
    for (; *name; name++) {
        int letter = (unsigned char)*name;
        if (isalpha(letter))
            end += sprintf(end, "[%c%c]", tolower(letter), toupper(letter));
        else
            *end++ = (char)(letter == ':' ? '/' : letter);
    }
    stpcpy(end, "/id");
}

bool tracepoint_find(const char *name, uint64_t *id, struct error *error) {
    const char *colon = strchr(name, ':');
    error_set(error, 0, "there is no such tracepoint");
    error_classify(error, ERROR_UNKNOWN_NAME);
    if (!colon || strlen(name) >= MAX_EVENT_NAME) return false;
    if (!is_word(name, (size_t)(colon - name)) || !is_word(colon + 1, strlen(colon + 1)))
        return false;
    /* Without a list to look in, go by convention: native events are written in capitals. */
    struct error unreadable;
    const char *folder = find_folder(&unreadable);
    if (!folder && islower((unsigned char)name[0])) *error = unreadable;
    if (!folder) return false;

    char pattern[PATH_MAX], text[32];
    make_pattern(folder, name, pattern);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) return false;
    bool known = file_read(text, sizeof text, "%s", found.gl_pathv[0]) > 0;
    globfree(&found);
    if (known) *id = strtoull(text, NULL, 10);
    return known;
}

bool tracepoint_each(void (*visit)(void *context, const char *name, const char *description),
                     void *context, struct error *error) {
    const char *folder = find_folder(error);
    if (!folder) return false;
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*/*/id", folder);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) return true;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *name = found.gl_pathv[i] + strlen(folder) + 1;
        *strrchr(name, '/') = '\0';
        *strchr(name, '/') = ':';
        visit(context, name, "");
    }
    globfree(&found);
    return true;
}
