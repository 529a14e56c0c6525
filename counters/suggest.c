
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "counters/catalog.h"
#include "counters/papi/papi.h"

enum { MAX_SUGGESTIONS = 3 };

struct search {
    const char *typed;
    unsigned distance; /* of the names so far, or the furthest worth showing */
    char names[MAX_SUGGESTIONS][MAX_EVENT_NAME];
    size_t count;
};

static bool same(char a, char b) {
    if (strchr("-_.:", a) && strchr("-_.:", b)) return true;
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

unsigned suggest_distance(const char *a, const char *b) {
    unsigned rows[3][MAX_EVENT_NAME] = {0};
    size_t a_length = strlen(a), b_length = strlen(b);
    for (size_t j = 0; j <= b_length; j++) rows[0][j] = (unsigned)j;
    for (size_t i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = (unsigned)i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = MIN(MIN(row[j - 1], above[j]) + 1, above[j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

static const char *without_pmu(const char *name) {
    const char *colons = strstr(name, "::");
    return colons ? colons + 2 : name;
}

static void consider(void *context, const char *name, const char *description) {
    (void)description;
    struct search *search = context;
    if (strlen(name) >= MAX_EVENT_NAME) return;
    const char *typed = without_pmu(search->typed), *bare = without_pmu(name);
    unsigned distance = suggest_distance(typed, bare);
    /* Stopping early, as in "instr" or an event without its mask, is one slip. */
    if (distance > 1 && strlen(typed) >= 3 && strncasecmp(typed, bare, strlen(typed)) == 0)
        distance = 1;
    if (distance > search->distance) return;
    if (distance < search->distance) search->count = 0;
    search->distance = distance;
    if (search->count < MAX_SUGGESTIONS)
        snprintf(search->names[search->count++], MAX_EVENT_NAME, "%s", name);
}

static void suggest(const char *typed, struct error *error) {
    struct search search = {.typed = typed, .distance = (unsigned)MAX(2, strlen(typed) / 3)};
    struct error unlisted;
    consider(&search, "cache", "");
    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
        catalog_each(kind, consider, &search, &unlisted);

    char names[MAX_SUGGESTIONS * (MAX_EVENT_NAME + 4)] = "", *end = names;
    for (size_t i = 0; i < search.count; i++)
        end = stpcpy(stpcpy(end, i == 0                 ? ""
                                 : i + 1 < search.count ? ", "
                                                        : " or "),
                     search.names[i]);
    if (search.count > 0)
        error_remedy(error, "did you mean %.450s? papitree --list shows every event", names);
    else
        error_remedy(error, "papitree --list shows every event");
}

void suggest_events(const char *events, struct error *error) {
    struct event_list list;
    struct machine machine;
    struct resolved_event event;
    struct error why;
    if (!event_list_parse(&list, events, &why)) return;
    machine_identify(&machine);
    struct resolver resolver = {&machine, DOMAIN_USER, papi_preset_expand};
    for (size_t i = 0; i < list.count; i++) {
        if (event_resolve(&resolver, list.names[i], &event, &why)) continue;
        if (why.kind != ERROR_UNKNOWN_NAME) continue;
        suggest(list.names[i], error);
        return;
    }
}
