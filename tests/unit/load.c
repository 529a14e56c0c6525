#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/formats.h"

#define HEAD                                                                                       \
    "{\"format\":1,\"command\":[\"a\\\"]}\\\\\"],\"source\":\"none\",\"events\":[],\"totals\":{},"
#define PROCESS                                                                                    \
    "{\"id\":0,\"pid\":7,\"argv\":[{\"hex\":\"ff00\"}],\"start_ns\":0,\"end_ns\":5,\"own\":{}}"

static const char whole[] = HEAD "\"processes\":[" PROCESS "]}";

/* From a block of the exact size, so that AddressSanitizer sees a read past its end. */
static struct run *load(const char *text, size_t size, struct error *error) {
    char *copy = memcpy(xcalloc(size, 1), text, size);
    struct run *run = load_text(copy, size, error);
    free(copy);
    return run;
}

Test(load, brackets_and_quotes_within_strings_are_text) {
    struct run *run = load(whole, strlen(whole), &(struct error){0});
    cr_assert_not_null(run);
    cr_expect_str_eq(run->command->text, "a\"]}\\");
    cr_expect_str_eq(run->processes[0]->args->text, "\xff");
    run_destroy(run);
}

Test(load, a_file_cut_anywhere_is_called_truncated) {
    for (size_t size = 1; size < strlen(whole); size++) {
        struct error error;
        cr_assert_null(load(whole, size, &error));
        cr_assert(strstr(error.cause, "truncated"), "at %zu: %s", size, error.cause);
    }
}

Test(load, faulty_punctuation_between_items_is_refused) {
    static const char *const texts[] = {
        HEAD "\"processes\":[" PROCESS ",]}",        HEAD "\"processes\":[," PROCESS "]}",
        HEAD "\"processes\":[" PROCESS PROCESS "]}", HEAD "\"processes\":[" PROCESS "}}",
        HEAD "\"processes\":[" PROCESS "] 1}",       HEAD "\"processes\":[" PROCESS "],}",
        HEAD "\"processes\",[" PROCESS "]}",         HEAD "7:1,\"processes\":[" PROCESS "]}",
    };
    for (size_t i = 0; i < LENGTH(texts); i++) {
        struct error error;
        cr_assert_null(load(texts[i], strlen(texts[i]), &error), "%s", texts[i]);
        cr_expect(strstr(error.cause, "not valid JSON"), "%s: %s", texts[i], error.cause);
    }
}
