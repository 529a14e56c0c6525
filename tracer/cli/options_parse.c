#include "tracer/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/patterns.h"

struct option_row;
typedef bool parser(const struct option_row *row, const char *text, void *field, struct error *);

struct option_row {
    const char *name;
    char letter;
    const char *argument;
    parser *parse;
    size_t field;
};

static parser parse_flag, parse_text, parse_texts, parse_list, parse_number, parse_positive,
    parse_interval, parse_delay, parse_duration, parse_repeats, parse_domain, parse_mode;

static const struct option_row rows[] = {
#define GROUP(title)
#define OPTION(name, letter, argument, kind, field, text)                                          \
    {name, letter, argument, parse_##kind, offsetof(struct options, field)},
#include "tracer/cli/options.def"
};

enum { FIRST_LONG_OPTION = 256, SHORTEST_INTERVAL_MS = 10, MOST_REPEATS = 10000 };

static bool parse_flag(const struct option_row *row, const char *text, void *field,
                       struct error *error) {
    (void)row, (void)text, (void)error;
    return *(bool *)field = true;
}

static bool parse_text(const struct option_row *row, const char *text, void *field,
                       struct error *error) {
    *(const char **)field = text;
    if (text[strspn(text, " \t\r\n")] == '\0')
        return error_set(error, EINVAL, "--%s needs %s, and got nothing", row->name, row->argument);
    /* Most likely the value was forgotten, and a file called "--" would be hard to remove. */
    if (strncmp(text, "--", 2) == 0)
        return error_set(error, EINVAL, "--%s needs %s before '%s'", row->name, row->argument,
                         text);
    return true;
}

static bool parse_texts(const struct option_row *row, const char *text, void *field,
                        struct error *error) {
    struct texts *texts = field;
    return parse_text(row, text, APPEND(texts->items, texts->count), error);
}

static bool parse_list(const struct option_row *row, const char *text, void *field,
                       struct error *error) {
    char **list = field, *before = *list;
    if (!parse_text(row, text, &text, error)) return false;
    *list = before ? xasprintf("%s,%s", before, text) : xstrdup(text);
    free(before);
    return true;
}

static bool parse_between(long least, long most, const struct option_row *row, const char *text,
                          void *field, struct error *error) {
    char *end;
    long value = strtol(text, &end, 10);
    bool has_digits = end != text;
    while (isspace((unsigned char)*end)) end++;
    if (!has_digits || *end || value < least || value > most)
        return error_set(error, EINVAL, "--%s needs %s as a whole number from %ld to %ld, not '%s'",
                         row->name, row->argument, least, most, text);
    *(size_t *)field = (size_t)value;
    return true;
}

static bool parse_number(const struct option_row *row, const char *text, void *field,
                         struct error *error) {
    return parse_between(0, INT_MAX, row, text, field, error);
}

static bool parse_positive(const struct option_row *row, const char *text, void *field,
                           struct error *error) {
    return parse_between(1, INT_MAX, row, text, field, error);
}

/* 500ms, 1.5s, 2m, or bare milliseconds. The field gets whole milliseconds. */
static bool parse_time(long least_ms, const struct option_row *row, const char *text, void *field,
                       struct error *error) {
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"", 1},     {"ms", 1},     {"s", 1e3},   {"sec", 1e3},
                 {"m", 60e3}, {"min", 60e3}, {"h", 3600e3}};
    const char *digits = text + strspn(text, " \t+");
    char *unit;
    double number = strtod(digits, &unit), ms = NAN;
    bool is_decimal = unit > digits && unit == digits + strspn(digits, "0123456789.");
    for (size_t i = 0; is_decimal && i < LENGTH(units); i++)
        if (word_is(unit, units[i].name)) ms = number * units[i].ms;
    if (ms >= (double)least_ms && ms <= INT_MAX) {
        *(size_t *)field = (size_t)lround(ms);
        return true;
    }
    error_set(error, EINVAL, "--%s needs a time from %ld ms to 24 days, not '%s'", row->name,
              least_ms, text);
    return error_remedy(error, "write it like 500ms, 10s or 2m; a bare number is milliseconds");
}

static bool parse_interval(const struct option_row *row, const char *text, void *field,
                           struct error *error) {
    return parse_time(SHORTEST_INTERVAL_MS, row, text, field, error);
}

static bool parse_delay(const struct option_row *row, const char *text, void *field,
                        struct error *error) {
    return parse_time(0, row, text, field, error);
}

static bool parse_duration(const struct option_row *row, const char *text, void *field,
                           struct error *error) {
    return parse_time(1, row, text, field, error);
}

static bool parse_repeats(const struct option_row *row, const char *text, void *field,
                          struct error *error) {
    return parse_between(1, MOST_REPEATS, row, text, field, error);
}

static bool parse_domain(const struct option_row *row, const char *text, void *field,
                         struct error *error) {
    for (enum domain domain = DOMAIN_USER; domain <= DOMAIN_ALL; domain++) {
        *(enum domain *)field = domain;
        if (word_is(text, domain_names[domain])) return true;
    }
    return error_set(error, EINVAL, "--%s is user, kernel or all, not '%s'", row->name, text);
}

static bool parse_mode(const struct option_row *row, const char *text, void *field,
                       struct error *error) {
    (void)text;
    enum mode *current = field, mode = MODE_VERSION;
    while (strcmp(mode_names[mode], row->name) != 0) mode--;
    if (*current != MODE_RUN && *current != mode && mode < MODE_HELP)
        return error_set(error, EINVAL, "--%s can't be combined with --%s", row->name,
                         mode_names[*current]);
    *current = mode;
    return true;
}

static const struct option_row *row_of(int code) {
    if (code >= FIRST_LONG_OPTION) return &rows[code - FIRST_LONG_OPTION];
    for (size_t i = 0; code && i < LENGTH(rows); i++)
        if (rows[i].letter == code) return &rows[i];
    return NULL;
}

static bool explain_misuse(int code, const char *word, struct error *error) {
    const struct option_row *row = row_of(optopt);
    if (row && code == ':')
        error_set(error, EINVAL, "--%s needs %s", row->name, row->argument);
    else if (row)
        error_set(error, EINVAL, "--%s takes no value", row->name);
    else if (optopt)
        error_set(error, EINVAL, "unknown option '-%c'", optopt);
    else
        error_set(error, EINVAL, "unknown option '%s'", word);
    return error_remedy(error, "papitree --help lists the options");
}

/* An abbreviation that works today would break when an option is added, so none is accepted. */
static bool is_spelled_out(const struct option_row *row, const char *word) {
    return strcspn(word + 2, "=") == strlen(row->name);
}

static void describe_to_getopt(struct option *longs, char *letters) {
    letters = stpcpy(letters, "+:");
    for (size_t i = 0; i < LENGTH(rows); i++) {
        int takes = *rows[i].argument ? required_argument : no_argument;
        longs[i] = (struct option){rows[i].name, takes, NULL, FIRST_LONG_OPTION + (int)i};
        if (rows[i].letter) *letters++ = rows[i].letter;
        if (rows[i].letter && takes) *letters++ = ':';
    }
}

static bool take_option(struct options *options, int code, const char *word, struct texts *given,
                        struct error *error) {
    const struct option_row *row = row_of(code);
    if (!row) return explain_misuse(code, word, error);
    if (code >= FIRST_LONG_OPTION && !is_spelled_out(row, word)) {
        error_set(error, EINVAL, "unknown option '%s'", word);
        return error_remedy(error, "did you mean --%s?", row->name);
    }
    *APPEND(given->items, given->count) = row->name;
    return row->parse(row, optarg, (char *)options + row->field, error);
}

/* A command ends the options. Files and patterns may stand anywhere among them. */
static bool take_words(struct options *options, int argc, char **argv, struct texts *given,
                       struct error *error) {
    struct option longs[LENGTH(rows) + 1] = {0};
    char letters[2 * LENGTH(rows) + 3] = "";
    describe_to_getopt(longs, letters);
    optind = 0;
    int at = 1;
    for (; at < argc && options->mode < MODE_HELP; at = optind) {
        int code = getopt_long(argc, argv, letters, longs, NULL);
        if (code != -1) {
            if (!take_option(options, code, argv[at], given, error)) return false;
        } else if (options->mode != MODE_RUN && optind == at) {
            options->operands[options->operand_count++] = argv[optind++];
        } else {
            at = optind;
            break;
        }
    }
    while (at < argc) options->operands[options->operand_count++] = argv[at++];
    return true;
}

static void complete_request(struct options *options) {
    struct request *request = &options->request;
    const char *preferred = getenv("PAPITREE_SOURCE");
    /* Simulating a running process writes to it, which nobody should get from a setting. */
    if (options->pid && preferred && word_is(preferred, "sim")) preferred = NULL;
    if (!request->source && preferred && *preferred) request->source = preferred;
    if (options->files[FILE_FOLDED] || options->files[FILE_FOLDED_MERGED] ||
        options->files[FILE_CALLGRIND])
        options->stacks = true;
    const struct view *view = &options->view;
    if (view->annotate || view->data || view->functions || view->callees) options->stacks = true;
    if (view->contention) options->view.working_set = true;
    request->breakdown = view->breakdown;
    request->working_set = view->working_set;
    request->windowed = options->delay_ms || options->duration_ms || options->paused;
    request->events = options->events;
    request->sim_only = options->sim_only.items;
    request->sim_only_count = options->sim_only.count;
    request->needs = (options->all_cpus ? CAN_COUNT_CPUS : 0) |
                     (options->per_cpu && !options->all_cpus ? CAN_SPLIT_BY_CPU : 0) |
                     (options->pid ? CAN_JOIN_RUNNING : 0) | (options->stacks ? CAN_SAMPLE : 0) |
                     (options->view.data ? CAN_NAME_DATA : 0);
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error) {
    struct texts given = {0};
    *options = (struct options){.repeat = 1, .view.depth = ANY_DEPTH};
    options->operands = xcalloc((size_t)argc + 1, sizeof *options->operands);
    bool parsed =
        take_words(options, argc, argv, &given, error) && options_check(options, &given, error);
    free(given.items);
    complete_request(options);
    return parsed;
}

void options_destroy(struct options *options) {
    free(options->operands);
    free(options->events);
    free(options->release.items);
    free(options->sim_only.items);
    free(options->fail_above.items);
}
