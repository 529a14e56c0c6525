#include "report/export/json_out.h"

#include <stdlib.h>

#include "report/labels/label.h"

json_t *json_out_escaped(const char *text) {
    return text ? json_out_label(label_escape(text, CHARSET_UTF8)) : NULL;
}

json_t *json_out_label(char *label) {
    json_t *string = json_string(label);
    free(label);
    return string;
}

void json_out_set(json_t *object, const char *key, json_t *value) {
    if (value) json_object_set_new_nocheck(object, key, value);
}

static int write_token(const char *token, size_t size, void *out) {
    for (size_t i = 0; i < size; i++) {
        if (token[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(token[i], out);
    }
    return 0;
}

void json_out_write(FILE *out, json_t *value) {
    json_dump_callback(value, write_token, out,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(value);
}
