/* The input is a command line, with a NUL between arguments. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "tests/fuzz/fuzz.h"
#include "tracer/cli/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char program[] = "papitree", *text = memcpy(xcalloc(size + 1, 1), data, size), **argv = NULL;
    size_t count = 0;
    *APPEND(argv, count) = program;
    for (char *arg = text; arg < text + size; arg += strlen(arg) + 1) *APPEND(argv, count) = arg;
    *APPEND(argv, count) = NULL;

    struct options options;
    struct error error = {0};
    if (!options_parse(&options, (int)count - 1, argv, &error) && !error.cause[0]) abort();
    options_destroy(&options);
    free(argv);
    free(text);
    return 0;
}
