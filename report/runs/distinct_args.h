/* Which arguments tell a process from others that run the same program. */
#pragma once

#include <stdbool.h>

#include "report/runs/run.h"

/* From the least useful for naming a process to the most. */
enum arg_kind {
    ARG_OTHER,       /* an option, a word or a temporary file */
    ARG_SYSTEM_FILE, /* a file with an absolute name */
    ARG_FILE,        /* a file with a relative name, or the one after -o */
    ARG_SOURCE,      /* a source file or a script */
};

/* `before` is the argument that precedes `arg`. */
enum arg_kind distinct_args_of(const char *before, const char *arg);

/* The highest kind among the arguments after the program's name. */
enum arg_kind distinct_args_best(const struct args *args);

/* Whether it is, or ends with, a file name that mktemp, Python or GCC made up. */
bool distinct_args_has_temporary(const char *arg);

/* The program's name, without its folder; "?" if there is none. */
const char *distinct_args_program(const struct args *args);

/* What follows the last slash, or all of a path that ends in one. */
const char *distinct_args_base_name(const char *path);
