#include "report/json/json_names.h"

const char *const json_state_names[] = {
    [COUNT_EMPTY] = "empty",
    [COUNT_EXACT] = "exact",
    [COUNT_ESTIMATED] = "estimated",
    [COUNT_PARTIAL] = "partial",
    [COUNT_NOT_COUNTED] = "not-counted",
    NULL,
};

const char *const json_scope_names[] = {
    [SCOPE_TREE] = "tree",
    [SCOPE_TREE_BY_CPU] = "tree-by-cpu",
    [SCOPE_SYSTEM] = "system",
    NULL,
};

#define TEXT(field)                                                                                \
    { #field, offsetof(struct run, field) }
const struct json_run_text json_run_texts[] = {
    TEXT(version),       TEXT(source), TEXT(domain), TEXT(recipe), TEXT(geometry),
    TEXT(sampled_event), TEXT(host),   TEXT(cpu),    TEXT(kernel), {NULL, 0},
};
