/* The input is the argument of -e. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "counters/events/event_list.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = memcpy(xcalloc(size + 1, 1), data, size);
    struct event_list list;
    struct error error = {0};
    bool parsed = event_list_parse(&list, text, &error);
    if (parsed ? list.count == 0 || list.count > MAX_EVENTS : !error.cause[0]) abort();
    for (size_t i = 0; parsed && i < list.count; i++)
        if (!list.names[i][0] || !memchr(list.names[i], '\0', MAX_EVENT_NAME)) abort();
    free(text);
    return 0;
}
