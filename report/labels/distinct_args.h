/* Which arguments tell a process from others that run the same program. */
#pragma once

#include "report/runs/args.h"

/* From the least telling to the most. */
enum telling {
    TELLS_NOTHING,     /* an option, a word or a temporary file */
    TELLS_SYSTEM_FILE, /* a file with an absolute name */
    TELLS_FILE,        /* a file with a relative name, or the one after -o */
    TELLS_SOURCE,      /* a source file or a script */
};

/* `before` is the argument that precedes `arg`. */
enum telling distinct_args_of(const char *before, const char *arg);

/* That of the most telling argument after the program's name. */
enum telling distinct_args_best(const struct args *args);

/* The program's name, without its folder; "?" if there is none. */
const char *distinct_args_program(const struct args *args);

/* What follows the last slash, or all of a path that ends in one. */
const char *distinct_args_base_name(const char *path);
