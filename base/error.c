#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(struct error *error, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cause, sizeof error->cause, format, arguments);
    va_end(arguments);
    error->kind = ERROR_OTHER;
    error->code = code;
    error->remedy[0] = '\0';
    return false;
}

bool error_classify(struct error *error, enum error_kind kind) {
    error->kind = kind;
    return false;
}

bool error_remedy(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->remedy, sizeof error->remedy, format, arguments);
    va_end(arguments);
    return false;
}
