#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/rates.h"
#include "counters/catalog.h"
#include "counters/events/recipes.h"
#include "counters/obstacles.h"
#include "counters/papi/papi.h"
#include "counters/plan/trial.h"
#include "counters/source_table.h"
#include "tracer/cli/doctor/check.h"
#include "tracer/cli/options.h"
#include "tracer/cli/say.h"
#include "tracer/start/launch.h"

#define LABEL "  %-18s"

enum { EXIT_CHECK_FAILED = 1 };

/* `obstacle` is NULL for something that works. A remedy is given once. */
static void print_verdict(const char *subject, const struct error *obstacle, char *last_remedy) {
    printf(LABEL "%s%s\n", subject, obstacle ? "no: " : "yes", obstacle ? obstacle->cause : "");
    if (!obstacle || !*obstacle->remedy || strcmp(obstacle->remedy, last_remedy) == 0) return;
    printf(LABEL "remedy: %s\n", "", obstacle->remedy);
    memcpy(last_remedy, obstacle->remedy, sizeof obstacle->remedy);
}

static void print_counters(const struct machine *machine) {
    for (int core = 0; core < (int)machine->core_count; core++) {
        size_t count = trial_count_counters(machine, core);
        printf(LABEL, core == 0 ? "counters" : "");
        if (machine_is_hybrid(machine)) printf("%s: ", machine->cores[core].pmu);
        if (count > 0)
            printf("%zu free per hardware thread, found by trial\n", count);
        else
            puts("none could be opened");
    }
}

/* Prints a one-line file of /proc or /sys, if it is there. */
static void print_file(const char *label, const char *path) {
    char text[64];
    if (file_read(text, sizeof text, "%s", path) > 0)
        printf(LABEL "%.*s\n", label, (int)strcspn(text, "\n"), text);
}

static void print_machine(const struct machine *machine) {
    const struct recipe *recipe = recipe_for(machine);
    bool arm = machine->cpu.id.vendor == VENDOR_ARM;
    struct utsname system = {0};
    uname(&system);
    puts("Machine");
    printf(LABEL "%s%s%s 0x%x, %s 0x%x%s\n", "CPU", machine->cpu.name,
           *machine->cpu.name ? ", " : "", arm ? "implementer" : "family", machine->cpu.id.family,
           arm ? "part" : "model", machine->cpu.id.model,
           machine->cpu.is_virtual ? ", in a virtual machine" : "");
    print_file("hyper-threading", "/sys/devices/system/cpu/smt/control");
    print_file("PMU driver", "/sys/bus/event_source/devices/cpu/caps/pmu_name");
    if (recipe_is_generic(recipe))
        printf(LABEL "none: this CPU is unknown, so it gets the kernel's generic events\n",
               "recipe");
    else
        printf(LABEL "%s, for %s\n", "recipe", recipe->name, recipe->cpus);
    print_counters(machine);
    printf(LABEL "%s %s\n", "kernel", system.release, system.machine);
    printf(LABEL "%s, with PAPI %s\n", "papitree", PAPITREE_VERSION, papi_library_version());
}

static bool can_choose(const struct request *request, struct error *error) {
    struct source *source = source_choose(request, error);
    bool chosen = source != NULL;
    source_destroy(source);
    return chosen;
}

static bool may_trace_children(struct error *error) {
    struct launch launch = {0};
    bool forked = obstacle_may_trace(TRACEE_CHILD, error) &&
                  launch_create(&launch, (char *[]){(char *)"a command", NULL}, error);
    bool traced = forked && launch_seize(launch.pid, error);
    if (forked) launch_cancel(&launch);
    launch_destroy(&launch);
    return traced;
}

static bool may_trace_others(struct error *error) {
    return obstacle_may_trace(TRACEE_RUNNING, error) && may_trace_children(error);
}

static bool may_count_user(struct error *error) {
    return can_choose(&(struct request){.source = "perf", .events = "page-faults"}, error);
}

static bool may_count_kernel(struct error *error) {
    struct request request = {.source = "perf", .events = "page-faults", .domain = DOMAIN_ALL};
    return can_choose(&request, error);
}

static bool may_count_cpus(struct error *error) {
    return obstacle_may_count_cpus(error) && may_count_user(error);
}

static void ignore_event(void *context, const char *name, const char *description) {
    (void)context, (void)name, (void)description;
}

static bool may_count_tracepoints(struct error *error) {
    return catalog_each(EVENT_TRACEPOINT, ignore_event, NULL, error) && may_count_kernel(error);
}

static void print_permissions(void) {
    static const struct {
        const char *subject;
        bool (*allowed)(struct error *);
    } permissions[] = {
        {"trace a command", may_trace_children}, {"join with -p", may_trace_others},
        {"count user mode", may_count_user},     {"count the kernel", may_count_kernel},
        {"count with -a", may_count_cpus},       {"use tracepoints", may_count_tracepoints},
    };
    struct error error, last = {0};
    puts("\nPermissions");
    for (size_t i = 0; i < LENGTH(permissions); i++)
        print_verdict(permissions[i].subject, permissions[i].allowed(&error) ? NULL : &error,
                      last.remedy);
}

static void print_events(const struct source *source) {
    printf(LABEL "only", source->name);
    for (size_t i = 0; i < source->event_count; i++)
        printf("%s %s", i ? "," : "", source->events[i].name);
    putchar('\n');
}

static void print_sources(enum domain domain) {
    struct error error, last = {0};
    puts("\nSources, for the default events");
    for (size_t i = 0; i < source_type_count; i++) {
        struct request request = {.source = source_types[i].name, .domain = domain};
        struct source *source = source_choose(&request, &error);
        if (source && source->event_count > 0 && source->event_count < DEFAULT_EVENT_COUNT)
            print_events(source);
        else
            print_verdict(source_types[i].name, source ? NULL : &error, last.remedy);
        source_destroy(source);
    }
}

static bool has_role(const struct source *source, const char *role) {
    for (size_t i = 0; i < source->event_count; i++)
        if (source->events[i].role && strcmp(source->events[i].role, role) == 0) return true;
    return false;
}

static void print_choice(const struct source *source) {
    printf("\nA run would use %s\n", source->name);
    if (source->simulated) {
        printf(LABEL "%s\n", "engine", source->sim_engine);
        printf(LABEL "%s\n", "simulated caches", source->geometry);
    }
    for (size_t i = 0; !source->simulated && i < source->event_count; i++) {
        const struct source_event *event = &source->events[i];
        for (size_t j = 0; j < event->term_count; j++) {
            bool subtracted = j > 0 && *event->terms[j] == '-';
            const char *sign = subtracted ? "-" : "+";
            printf(LABEL "%s %s\n", j == 0 ? event->name : "", j == 0 ? "=" : sign,
                   event->terms[j] + subtracted);
        }
    }
    for (size_t i = 0; i < rate_count; i++)
        if (rates[i].kind == RATE_HIT && has_role(source, rates[i].part))
            printf(LABEL "= 1 - %s / %s\n", rates[i].heading, rates[i].part, rates[i].whole);
    for (size_t i = 0; i < source->notice_count; i++)
        printf(LABEL "%s\n", i == 0 ? "and would say" : "", source->notices[i]);
}

int mode_doctor(const struct options *options) {
    struct error error;
    struct source *source = source_choose(&options->request, &error);
    if (!source && error_is_users(&error)) return say_error(&error);

    struct machine machine;
    machine_identify(&machine);
    print_machine(&machine);
    print_permissions();
    print_sources(options->request.domain);
    bool healthy = source != NULL;
    if (source) print_choice(source);
    if (!source) printf("\nA run would be refused: %s\n", error.cause);
    if (source && options->request.domain != DOMAIN_USER)
        puts("\nThe self-check has known answers only for --domain=user.");
    else if (source)
        healthy = doctor_check(&options->request, source);
    source_destroy(source);
    return say_finish(healthy ? 0 : EXIT_CHECK_FAILED);
}
