/* Finds where the items of a JSON object or array begin and end, so that Jansson can be given one
 * at a time. It checks only the punctuation between items; Jansson checks the items. */
#pragma once

#include <stdbool.h>

struct span {
    const char *start, *end;
};

struct splitter {
    const char *at, *end;
    char closer;
    bool begun;
};

enum split { SPLIT_ITEM, SPLIT_END, SPLIT_CUT_OFF, SPLIT_MALFORMED };

/* The first byte that is not white space, or `end`. */
const char *json_skip_space(const char *at, const char *end);

/* `text` must begin with a bracket or a brace. */
struct splitter json_splitter(struct span text);

/* Gives an object's next key, with its quotes, and value; for an array `key` is NULL. Afterwards
 * `at` is past the item or the container, or at the fault. */
enum split json_split(struct splitter *splitter, struct span *key, struct span *value);
