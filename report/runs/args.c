#include "report/runs/args.h"

#include <string.h>

const char *args_first(const struct args *args) {
    return args->count ? args->text : NULL;
}

const char *args_next(const struct args *args, const char *arg) {
    const char *next = arg + strlen(arg) + 1;
    return next < args->text + args->size ? next : NULL;
}
