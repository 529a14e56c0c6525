
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counters/papi/on_demand.h"
#include "counters/papi/papi.h"

/* A weight for each term, then a constant. */
struct linear {
    long parts[MAX_TERMS + 1];
};

static bool is_constant(const struct linear *form) {
    for (size_t i = 0; i < MAX_TERMS; i++)
        if (form->parts[i]) return false;
    return true;
}

static bool apply(char sign, struct linear *left, const struct linear *right) {
    enum { LIMIT = 1 << 20 };
    if (sign == '*' && !is_constant(left) && !is_constant(right)) return false;
    struct linear a = *left;
    for (size_t i = 0; i <= MAX_TERMS; i++) {
        if (sign == '+') left->parts[i] += right->parts[i];
        if (sign == '-') left->parts[i] -= right->parts[i];
        if (sign == '*')
            left->parts[i] = is_constant(right) ? a.parts[i] * right->parts[MAX_TERMS]
                                                : a.parts[MAX_TERMS] * right->parts[i];
        if (labs(left->parts[i]) > LIMIT) return false;
    }
    return true;
}

static bool parse_operand(const char *token, size_t term_count, struct linear *form) {
    bool is_term = *token == 'N';
    char *end = NULL;
    long number = strtol(token + is_term, &end, 10);
    if (end == token + is_term || (*end && *end != '|') || number < 0 || number > INT16_MAX)
        return false;
    if (is_term && (size_t)number >= term_count) return false;
    *form = (struct linear){0};
    form->parts[is_term ? number : MAX_TERMS] = is_term ? 1 : number;
    return true;
}

bool papi_preset_weigh(const char *postfix, struct preset *preset) {
    struct linear stack[2 * MAX_TERMS];
    size_t depth = 0;
    for (const char *token = postfix; *(token += strspn(token, "|"));
         token += strcspn(token, "|")) {
        if (strchr("+-*", *token)) {
            if (depth < 2 || !apply(*token, &stack[depth - 2], &stack[depth - 1])) return false;
            depth--;
        } else if (depth == 2 * MAX_TERMS ||
                   !parse_operand(token, preset->count, &stack[depth++])) {
            return false;
        }
    }
    if (depth != 1 || stack[0].parts[MAX_TERMS] != 0) return false;
    for (size_t i = 0; i < preset->count; i++) preset->weights[i] = (int)stack[0].parts[i];
    return true;
}

static bool find_weights(const PAPI_event_info_t *info, struct preset *preset) {
    const char *kind = info->derived;
    if (strcmp(kind, "DERIVED_POSTFIX") == 0 || strcmp(kind, "DERIVED_INFIX") == 0)
        return papi_preset_weigh(info->postfix, preset);
    bool subtracts = strcmp(kind, "DERIVED_SUB") == 0;
    for (size_t i = 0; i < preset->count; i++) preset->weights[i] = subtracts && i > 0 ? -1 : 1;
    return subtracts || strcmp(kind, "DERIVED_ADD") == 0 || preset->count == 1;
}

static bool find(const char *name, PAPI_event_info_t *info) {
    int code = PAPI_PRESET_MASK;
    for (int more = libpapi.PAPI_enum_event(&code, PAPI_ENUM_FIRST); more == PAPI_OK;
         more = libpapi.PAPI_enum_event(&code, PAPI_ENUM_EVENTS))
        if (libpapi.PAPI_get_event_info(code, info) == PAPI_OK &&
            strcasecmp(info->symbol, name) == 0)
            return true;
    return false;
}

bool papi_preset_expand(const char *name, struct preset *preset, struct error *error) {
    static const char remedy[] = "use papitree's or perf's names; papitree --list shows them";
    if (papi_library_start(error) < 0) return error_remedy(error, remedy);
    PAPI_event_info_t info;
    if (!find(name, &info)) {
        error_set(error, 0, "there is no such event");
        return error_classify(error, ERROR_UNKNOWN_NAME);
    }
    if (info.count == 0) {
        error_set(error, ENOENT, "PAPI does not define this preset for this CPU");
        return error_remedy(error, remedy);
    }
    _Static_assert(PAPI_MAX_INFO_TERMS <= MAX_TERMS, "a preset's terms must fit");
    preset->count = info.count < PAPI_MAX_INFO_TERMS ? info.count : PAPI_MAX_INFO_TERMS;
    for (size_t i = 0; i < preset->count; i++)
        snprintf(preset->names[i], sizeof preset->names[i], "%s", info.name[i]);
    if (preset->count == info.count && find_weights(&info, preset)) return true;
    return error_set(error, ENOTSUP, "this preset is not a sum of counts, so rows can't add up");
}

bool papi_preset_each(void (*visit)(void *context, const char *name, const char *description),
                      void *context, struct error *error) {
    if (papi_library_start(error) < 0) return false;
    int code = PAPI_PRESET_MASK;
    for (int more = libpapi.PAPI_enum_event(&code, PAPI_ENUM_FIRST); more == PAPI_OK;
         more = libpapi.PAPI_enum_event(&code, PAPI_ENUM_EVENTS)) {
        PAPI_event_info_t info;
        if (libpapi.PAPI_get_event_info(code, &info) == PAPI_OK && info.count > 0)
            visit(context, info.symbol, info.long_descr);
    }
    return true;
}
