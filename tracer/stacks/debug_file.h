/* Symbols and line tables that were split off into a file of their own. */
#pragma once

#include "tracer/stacks/object_file.h"

/* Looks on local disk only, by build ID and then by .gnu_debuglink. NULL if nothing there belongs
 * to this very build. */
struct object_file *debug_file_open(const struct object_file *binary, const char *path);
