#include "report/table/view.h"

const struct view view_plain = {.depth = ANY_DEPTH};
