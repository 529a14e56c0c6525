#include "counters/events/event_list.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"

const char *const default_events[DEFAULT_EVENT_COUNT] = {
    "instructions", "l1d-accesses", "l1d-misses", "l2-accesses",
    "l2-misses",    "llc-accesses", "llc-misses",
};

static const char *const breakdown_events[] = {"cycles", "instructions", "branches",
                                               "branch-misses", "l1i-misses"};

static const char spaces[] = " \t\r\n";

enum origin { TYPED, IMPLIED };

static bool add(struct event_list *list, const char *name, enum origin origin,
                struct error *error) {
    size_t at = 0;
    while (at < list->count && strcasecmp(list->names[at], name) != 0) at++;
    if (at == MAX_EVENTS)
        return error_set(error, 0, "too many events: one run counts at most %d", MAX_EVENTS);
    if (origin == IMPLIED && at < list->count) return true;

    uint64_t bit = UINT64_C(1) << at;
    if (at == list->count || (list->implied & bit)) memcpy(list->names[at], name, strlen(name) + 1);
    if (at == list->count) list->count++;
    list->implied = origin == IMPLIED ? list->implied | bit : list->implied & ~bit;
    return true;
}

static bool add_item(struct event_list *list, const char *item, size_t length,
                     struct error *error) {
    while (length > 0 && strchr(spaces, item[length - 1])) length--;
    if (length == 0) return true;
    if (length >= MAX_EVENT_NAME)
        return error_set(error, 0, "the event name that starts '%.40s' is longer than %d bytes",
                         item, MAX_EVENT_NAME - 1);
    char name[MAX_EVENT_NAME] = "";
    memcpy(name, item, length);
    if (strpbrk(name, spaces)) {
        error_set(error, 0, "'%s' is not one event name", name);
        return error_remedy(error, "separate events with commas");
    }
    if (strcasecmp(name, "cache") != 0) return add(list, name, TYPED, error);
    list->has_cache = true;
    for (size_t i = 0; i < DEFAULT_EVENT_COUNT; i++)
        if (!add(list, default_events[i], IMPLIED, error)) return false;
    return true;
}

static void clear(struct event_list *list) {
    list->count = 0;
    list->implied = 0;
    list->has_cache = false;
}

static bool parse(struct event_list *list, const char *text, struct error *error) {
    clear(list);
    for (const char *item = text ? text : "cache"; *item;) {
        item += strspn(item, spaces);
        size_t length = strcspn(item, ",");
        if (!add_item(list, item, length, error)) return false;
        item += length + (item[length] == ',');
    }
    if (list->count > 0) return true;
    error_set(error, 0, "the list of events is empty");
    return error_remedy(error, "name at least one; papitree --list shows them");
}

bool event_list_parse(struct event_list *list, const char *text, struct error *error) {
    return parse(list, text, error) || error_classify(error, ERROR_BAD_REQUEST);
}

bool event_list_for_hardware(struct event_list *list, const struct request *request,
                             struct error *error) {
    if (!request->breakdown) return event_list_parse(list, request->events, error);
    clear(list);
    if (request->events && !event_list_parse(list, request->events, error)) return false;
    for (size_t i = 0; i < LENGTH(breakdown_events); i++)
        if (!add(list, breakdown_events[i], IMPLIED, error))
            return error_classify(error, ERROR_BAD_REQUEST);
    return true;
}
