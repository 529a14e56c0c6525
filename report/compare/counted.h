/* The functions that changed, where both sides have counted them. */
#pragma once

#include "report/compare/function_change.h"

/* Whether every run of both sides has counted this figure by function. */
bool counted_on_both_sides(const struct comparison *comparison, const struct pair *pair);

/* Appends each function whose `lead` changed, or else whose instructions did. */
void counted_find_changed(struct function_changes *changes, const struct comparison *comparison,
                          const struct pair *lead);
