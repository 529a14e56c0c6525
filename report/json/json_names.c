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

const char *const json_data_kind_names[] = {
    [DATA_HEAP] = "heap", [DATA_GLOBAL] = "global", [DATA_STACK] = "stack",
    [DATA_FILE] = "file", [DATA_OTHER] = "other",   NULL,
};

const char *const json_cause_names[] = {
    [CAUSE_UNCLEAR] = "unclear",
    [CAUSE_POINTER_CHASING] = "pointer-chasing",
    [CAUSE_SCATTERED] = "scattered",
    [CAUSE_WIDE_STRIDE] = "wide-stride",
    [CAUSE_SPARSE_LINES] = "sparse-lines",
    [CAUSE_SET_CONFLICTS] = "set-conflicts",
    [CAUSE_FALSE_SHARING] = "false-sharing",
    [CAUSE_TLB_MISSES] = "tlb-misses",
    NULL,
};

const char *const json_source_state_names[] = {
    [SOURCE_CURRENT] = "current",
    [SOURCE_NEWER_THAN_PROGRAM] = "newer",
    [SOURCE_MISSING] = "missing",
    NULL,
};

const char *const json_beside_others_names[] = {"l2-misses", "llc-misses", "miss-cost", NULL};

#define TEXT(field)                                                                                \
    { #field, offsetof(struct run, field) }
const struct json_run_text json_run_texts[] = {
    TEXT(version),
    TEXT(source),
    TEXT(domain),
    TEXT(recipe),
    TEXT(geometry),
    TEXT(sim_engine),
    TEXT(sim_model),
    TEXT(sampled_event),
    TEXT(host),
    TEXT(cpu),
    TEXT(cpu_features),
    TEXT(kernel),
    TEXT(simulated_geometry),
    {NULL, 0},
};
