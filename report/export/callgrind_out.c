#include "report/export/callgrind_out.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/labels/label.h"

struct callgrind_out callgrind_out_create(FILE *out) {
    return (struct callgrind_out){out, {json_object(), json_object(), json_object()}};
}

void callgrind_out_destroy(struct callgrind_out *writer) {
    for (size_t kind = 0; kind < NAME_KINDS; kind++) json_decref(writer->numbers[kind]);
}

/* "fn=(7) name" the first time, and "fn=(7)" after. A name may then itself start like "(7)". */
static void put_name(struct callgrind_out *writer, const char *key, enum name_kind kind,
                     const char *name) {
    if (!name || !name[strspn(name, " ")]) name = "???";
    json_t *numbers = writer->numbers[kind], *known = json_object_get(numbers, name);
    json_int_t number =
        known ? json_integer_value(known) : (json_int_t)json_object_size(numbers) + 1;
    char *label = known ? NULL : label_escape(name, CHARSET_UTF8);
    fprintf(writer->out, "%s=(%lld)%s%s\n", key, (long long)number, known ? "" : " ",
            known ? "" : label);
    if (!known) json_object_set_new_nocheck(numbers, name, json_integer(number));
    free(label);
}

int callgrind_line(const struct frame *frame) {
    return frame->file && frame->line > 0 ? frame->line : 0;
}

void callgrind_put_function(struct callgrind_out *writer, const struct frame *frame) {
    fputc('\n', writer->out);
    put_name(writer, "ob", NAME_OBJECT, frame->object);
    put_name(writer, "fl", NAME_FILE, frame->file);
    put_name(writer, "fn", NAME_FUNCTION, frame->function);
    /* callgrind_annotate fails on a source file that has calls but no cost line. */
    fprintf(writer->out, "%d 0\n", callgrind_line(frame));
}

/* A reader takes "calls=0" for no call at all. */
void callgrind_put_call(struct callgrind_out *writer, const struct frame *callee, uint64_t calls) {
    put_name(writer, "cob", NAME_OBJECT, callee->object);
    put_name(writer, "cfi", NAME_FILE, callee->file);
    put_name(writer, "cfn", NAME_FUNCTION, callee->function);
    fprintf(writer->out, "calls=%" PRIu64 " %d\n", calls ? calls : 1, callgrind_line(callee));
}

void callgrind_put_event(FILE *out, const char *event) {
    if (!isalpha((unsigned char)*event)) fputs("Event", out);
    for (const char *at = event; *at; at++) {
        bool starts_word = at == event || !isalnum((unsigned char)at[-1]);
        if (isalnum((unsigned char)*at))
            fputc(starts_word ? toupper((unsigned char)*at) : *at, out);
    }
}

void callgrind_describe_event(FILE *out, const char *event) {
    char *name = label_escape(event, CHARSET_UTF8);
    fputs("event: ", out);
    callgrind_put_event(out, event);
    fprintf(out, " : %s\n", name);
    free(name);
}
