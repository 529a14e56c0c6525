/* The functions whose events changed by more than noise, and sampling if there was any, explain. */
#pragma once

#include "report/compare/function_change.h"

struct function_changes function_changes_find(const struct comparison *comparison);
void function_changes_destroy(struct function_changes *changes);
