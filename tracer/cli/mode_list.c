#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sim_counts.h"
#include "counters/catalog.h"
#include "counters/events/event_names.h"
#include "counters/papi/papi.h"
#include "counters/plan/trial.h"
#include "tracer/cli/options.h"
#include "tracer/cli/say.h"

/* Closing a tracepoint takes the kernel tens of milliseconds, and there are thousands. */
enum { MOST_TRIED_TRACEPOINTS = 32, NAME_WIDTH = 28 };

static const char *const headings[EVENT_KINDS] = {
    [EVENT_CACHE] = "Cache events, by this CPU's recipe",
    [EVENT_SIMULATED] = "Events of the simulator's cpu model",
    [EVENT_GENERIC] = "Generic hardware events",
    [EVENT_SOFTWARE] = "Software events",
    [EVENT_PRESET] = "PAPI presets",
    [EVENT_NATIVE] = "Native events",
    [EVENT_TRACEPOINT] = "Tracepoints",
};

struct entry {
    char *name, *description;
};

struct listing {
    char *glob;
    struct machine machine;
    enum domain domain;
    enum { UNTRIED, WORKS, FAILS } simulator;
    struct entry *entries; /* the matches of one kind */
    size_t entry_count;
    char **notes;
    size_t note_count;
};

/* Returns the note's number. */
static size_t add_note(struct listing *listing, const struct error *error) {
    char *note = xasprintf("%s%s%s", error->cause, *error->remedy ? "; " : "", error->remedy);
    size_t at = 0;
    while (at < listing->note_count && strcmp(listing->notes[at], note) != 0) at++;
    if (at == listing->note_count)
        *APPEND(listing->notes, listing->note_count) = note;
    else
        free(note);
    return at + 1;
}

static bool matches(const struct listing *listing, const char *name) {
    const char *colons = strstr(name, "::");
    return fnmatch(listing->glob, name, FNM_CASEFOLD) == 0 ||
           (colons && fnmatch(listing->glob, colons + 2, FNM_CASEFOLD) == 0);
}

static void collect(void *context, const char *name, const char *description) {
    struct listing *listing = context;
    const struct named_event *named = named_event_find(name);
    if (!matches(listing, name) && !(named && named->alias && matches(listing, named->alias)))
        return;
    description = description ? description : "";
    *APPEND(listing->entries, listing->entry_count) = (struct entry){
        xstrdup(name), xasprintf("%.*s", (int)strcspn(description, "\n"), description)};
}

/* Making the source runs a trial program, so that is done once. */
static bool is_simulated(struct listing *listing, const char *name) {
    if (!sim_event_find(event_role(name))) return false;
    if (listing->simulator == UNTRIED) {
        struct error error;
        struct request request = {.source = "sim", .domain = listing->domain};
        struct source *source = source_choose(&request, &error);
        listing->simulator = source ? WORKS : FAILS;
        source_destroy(source);
    }
    return listing->simulator == WORKS;
}

static void print_terms(const struct listing *listing, enum event_kind kind,
                        const struct resolved_event *event) {
    if (kind == EVENT_NATIVE && event->term_count > 0 && !event->terms[0].attr.config1)
        printf(" = r%" PRIx64, (uint64_t)event->terms[0].attr.config);
    for (size_t i = 0; (kind == EVENT_CACHE || kind == EVENT_PRESET) && i < event->term_count;
         i++) {
        char text[MAX_TERM_TEXT];
        term_describe(&event->terms[i], &listing->machine, text);
        bool subtracted = i > 0 && text[0] == '-';
        printf(" %s %s", i == 0 ? "=" : subtracted ? "-" : "+", text + subtracted);
    }
}

static void print_entry(struct listing *listing, enum event_kind kind, const struct entry *entry) {
    struct resolved_event event = {.term_count = 0};
    struct resolver resolver = {&listing->machine, listing->domain, papi_preset_expand};
    struct trial trial = {.machine = &listing->machine, .events = &event, .event_count = 1};
    struct error error;
    char status[32] = "yes";
    if (kind == EVENT_TRACEPOINT && listing->entry_count > MOST_TRIED_TRACEPOINTS) {
        error_set(&error, 0, "not tried; a pattern that matches up to %d tracepoints tries them",
                  MOST_TRIED_TRACEPOINTS);
        snprintf(status, sizeof status, "? [%zu]", add_note(listing, &error));
    } else if (!event_resolve(&resolver, entry->name, &event, &error) ||
               !trial_alone(&trial, 0, &error)) {
        snprintf(status, sizeof status, "%s [%zu]",
                 is_simulated(listing, entry->name) ? "sim" : "no", add_note(listing, &error));
    }
    printf("  %-*s  %-*s%s", NAME_WIDTH, entry->name, *entry->description ? 9 : 0, status,
           entry->description);
    const struct named_event *named = named_event_find(entry->name);
    if (named && named->alias) printf(" (also %s)", named->alias);
    print_terms(listing, kind, &event);
    putchar('\n');
}

/* Returns the number of matches. A kind that can't be listed leaves a note. */
static size_t print_kind(struct listing *listing, enum event_kind kind) {
    struct error error;
    listing->entries = NULL;
    listing->entry_count = 0;
    if (!catalog_each(kind, collect, listing, &error))
        printf("%s: can't be listed [%zu]\n\n", headings[kind], add_note(listing, &error));
    if (listing->entry_count > 0) printf("%s\n", headings[kind]);
    for (size_t i = 0; i < listing->entry_count; i++) {
        print_entry(listing, kind, &listing->entries[i]);
        free(listing->entries[i].name);
        free(listing->entries[i].description);
    }
    if (listing->entry_count > 0) putchar('\n');
    free(listing->entries);
    return listing->entry_count;
}

int mode_list(const struct options *options) {
    const char *pattern = options->operand_count ? options->operands[0] : "";
    struct listing listing = {
        .glob = strpbrk(pattern, "*?[") ? xstrdup(pattern) : xasprintf("*%s*", pattern),
        .domain = options->request.domain,
    };
    machine_identify(&listing.machine);
    size_t found = 0;
    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) found += print_kind(&listing, kind);
    if (found > 0) puts("yes: opened and read just now. sim: only the simulator counts it here.");
    for (size_t i = 0; i < listing.note_count; i++) {
        printf("[%zu] %s\n", i + 1, listing.notes[i]);
        free(listing.notes[i]);
    }
    free(listing.notes);
    free(listing.glob);

    int status = say_finish(0);
    if (status != 0 || found > 0) return status;
    struct error error;
    error_set(&error, 0, "no event matches '%.400s'", pattern);
    return say_error(&error);
}
