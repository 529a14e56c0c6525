/* Symbols and line tables that were split off into a file of their own. */
#pragma once

#include "tracer/stacks/object_file.h"

struct debug_file {
    struct object_file *file;
    bool from_distribution;
};

/* Looks on local disk only, by build ID and then by .gnu_debuglink. The file is NULL if nothing
 * there belongs to this very build. */
struct debug_file debug_file_open(const struct object_file *binary, const char *path);
