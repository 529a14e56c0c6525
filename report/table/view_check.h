/* Options that can't be combined, or that a run can't serve. */
#pragma once

#include "base/error.h"
#include "report/table/view.h"

/* Refuses a view that a run of this shape can't give. It reads only the events and the scope. */
bool view_check(const struct run *shape, const struct view *view, struct error *error);
