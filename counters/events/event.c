#include "counters/events/event.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "counters/events/event_names.h"
#include "counters/events/natives.h"
#include "counters/events/recipes.h"

/* On a hybrid CPU, the upper half of a generic event's config picks the PMU. */
enum { PMU_TYPE_SHIFT = 32 };

static struct term term_create(int core, uint32_t type, uint64_t config, enum domain domain) {
    return (struct term){
        .attr = {.type = type,
                 .size = sizeof(struct perf_event_attr),
                 .config = config,
                 .exclude_user = domain == DOMAIN_KERNEL,
                 .exclude_kernel = domain == DOMAIN_USER,
                 .exclude_hv = domain != DOMAIN_ALL,
                 .exclude_guest = 1},
        .core = core,
        .weight = 1,
    };
}

/* Before Linux 6.6, Arm's driver refuses a generic event that names a PMU in its config. Raw events
 * always could, and these are the codes to which the driver maps the generic ones. */
static bool find_arm_code(const struct perf_event_attr *attr, uint64_t *code) {
    enum { MISS = PERF_COUNT_HW_CACHE_RESULT_MISS << 16 };
    static const struct {
        uint32_t type, config, code;
    } codes[] = {
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0x08},
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0x11},
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 0x10},
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, 0x04},
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 0x03},
        {PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D, 0x04},
        {PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D | MISS, 0x03},
        {PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1I, 0x14},
        {PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1I | MISS, 0x01},
        {PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL, 0x36},
        {PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL | MISS, 0x37},
    };
    for (size_t i = 0; i < LENGTH(codes); i++) {
        if (codes[i].type != attr->type || codes[i].config != attr->config) continue;
        *code = codes[i].code;
        return true;
    }
    return false;
}

/* Makes a generic event count on its own type of core only. */
static void confine_generic(struct term *term, const struct machine *machine) {
    if (term->core == SOFTWARE || !machine_is_hybrid(machine)) return;
    uint32_t pmu = machine->cores[term->core].type;
    uint64_t code = 0;
    if (machine->cpu.id.vendor == VENDOR_ARM && find_arm_code(&term->attr, &code)) {
        term->attr.type = pmu;
        term->attr.config = code;
    } else {
        term->attr.config |= (uint64_t)pmu << PMU_TYPE_SHIFT;
    }
}

struct term term_generic(const struct machine *machine, int core, uint32_t type, uint64_t config,
                         enum domain domain) {
    struct term term = term_create(core, type, config, domain);
    confine_generic(&term, machine);
    return term;
}

void term_describe(const struct term *term, const struct machine *machine, char *text) {
    char factor[16] = "";
    if (abs(term->weight) != 1) snprintf(factor, sizeof factor, "%d*", abs(term->weight));
    const char *sign = term->weight < 0 ? "-" : "";
    if (term->core != SOFTWARE && machine_is_hybrid(machine))
        snprintf(text, MAX_TERM_TEXT, "%s%s%s/%s/", sign, factor, machine->cores[term->core].pmu,
                 term->name);
    else
        snprintf(text, MAX_TERM_TEXT, "%s%s%s", sign, factor, term->name);
}

static void add_term(struct resolved_event *event, const char *name, struct term term) {
    assert(event->term_count < MAX_TERMS);
    snprintf(term.name, sizeof term.name, "%s", name);
    event->terms[event->term_count++] = term;
}

/* These happen only inside the kernel, so in user mode they would always read 0. */
static bool is_kernel_only(const struct perf_event_attr *attr) {
    if (attr->type != PERF_TYPE_SOFTWARE) return attr->type == PERF_TYPE_TRACEPOINT;
    return attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
           attr->config == PERF_COUNT_SW_CPU_MIGRATIONS;
}

static void add_generic(const struct resolver *resolver, int core, const struct named_event *named,
                        struct resolved_event *event) {
    struct term term =
        term_generic(resolver->machine, core, named->type, named->config, resolver->domain);
    term.pfm_name = named->pfm_name;
    add_term(event, named->name, term);
}

static void add_raw(const struct resolver *resolver, int core, const char *name, uint64_t code,
                    struct resolved_event *event) {
    const struct machine *machine = resolver->machine;
    uint32_t type = machine_is_hybrid(machine) ? machine->cores[core].type : PERF_TYPE_RAW;
    add_term(event, name, term_create(core, type, code, resolver->domain));
}

static void add_formula(const struct resolver *resolver, int core, const struct core_recipe *recipe,
                        const char *formula, struct resolved_event *event) {
    for (const char *digit = formula; *digit; digit++) {
        if (*digit == '-') continue;
        const struct ingredient *ingredient = &recipe->ingredients[*digit - '0'];
        if (ingredient->code)
            add_raw(resolver, core, ingredient->name, ingredient->code, event);
        else
            add_generic(resolver, core, named_event_find(ingredient->name), event);
        if (digit > formula && digit[-1] == '-') event->terms[event->term_count - 1].weight = -1;
    }
}

static bool resolve_by_recipe(const struct resolver *resolver, const char *name,
                              struct resolved_event *event, struct error *error) {
    const struct machine *machine = resolver->machine;
    if (recipe_cores_are_mixed_up(machine)) {
        error_set(error, ENOENT, "this kernel does not tell the CPU's P-cores from its E-cores");
        return error_remedy(error, "use a kernel that is newer than the CPU");
    }
    event->from_recipe = true;
    size_t column = 0;
    while (strcmp(default_events[column], name) != 0) column++;
    for (int core = 0; core < (int)machine->core_count; core++) {
        const struct core_recipe *recipe =
            recipe_for_core(recipe_for(machine), &machine->cores[core]);
        if (!*recipe->formulas[column])
            return error_set(error, ENOENT, "no suitable event is known for this CPU%s",
                             recipe == recipe_for(machine)->core ? "" : "'s E-cores");
        add_formula(resolver, core, recipe, recipe->formulas[column], event);
    }
    return true;
}

static bool resolve_named(const struct resolver *resolver, const struct named_event *named,
                          struct resolved_event *event, struct error *error) {
    if (named->type == TYPE_FROM_RECIPE)
        return resolve_by_recipe(resolver, named->name, event, error);
    if (named->type == PERF_TYPE_SOFTWARE)
        add_generic(resolver, SOFTWARE, named, event);
    else
        for (int core = 0; core < (int)resolver->machine->core_count; core++)
            add_generic(resolver, core, named, event);
    return true;
}

bool event_is_raw(const char *name) {
    if (tolower((unsigned char)name[0]) != 'r') return false;
    size_t digits = strspn(name + 1, "0123456789abcdefABCDEF");
    return digits >= 1 && digits <= 16 && name[1 + digits] == '\0';
}

/* On a hybrid CPU a generic event stands for every type of core, and a native one for its own. */
static bool add_native(const struct resolver *resolver, const char *name, int weight,
                       struct resolved_event *event, struct error *error) {
    const struct machine *machine = resolver->machine;
    struct term term = {.core = SOFTWARE, .weight = weight};
    if (!native_encode(name, resolver->domain, &term.attr, error)) return false;
    if (term.attr.type == PERF_TYPE_SOFTWARE || term.attr.type == PERF_TYPE_TRACEPOINT) {
        add_term(event, name, term);
        return true;
    }
    bool hybrid = machine_is_hybrid(machine);
    bool generic = term.attr.type == PERF_TYPE_HARDWARE || term.attr.type == PERF_TYPE_HW_CACHE;
    size_t before = event->term_count;
    for (term.core = 0; term.core < (int)machine->core_count; term.core++) {
        uint32_t type = machine->cores[term.core].type;
        if (hybrid && !generic && type != term.attr.type) continue;
        if (event->term_count == MAX_TERMS)
            return error_set(error, E2BIG, "it is made of more than %d events", MAX_TERMS);
        add_term(event, name, term);
        if (generic) confine_generic(&event->terms[event->term_count - 1], machine);
    }
    return event->term_count > before ||
           error_set(error, ENOENT, "it belongs to none of this CPU's types of core");
}

static bool resolve_preset(const struct resolver *resolver, const char *name,
                           struct resolved_event *event, struct error *error) {
    if (!resolver->expand_preset) {
        error_set(error, EINVAL, "PAPI's presets are not available without PAPI");
        error_classify(error, ERROR_BAD_REQUEST);
        return error_remedy(error, "name the native events that it is made of");
    }
    struct preset preset;
    if (!resolver->expand_preset(name, &preset, error)) return false;
    for (size_t i = 0; i < preset.count; i++)
        if (!add_native(resolver, preset.names[i], preset.weights[i], event, error)) return false;
    return true;
}

/* A name that libpfm4 does not know may be a tracepoint, if it has the shape of one. */
static bool resolve_native(const struct resolver *resolver, const char *name,
                           struct resolved_event *event, struct error *error) {
    uint64_t id = 0;
    struct error why;
    if (tracepoint_find(name, &id, &why)) {
        add_term(event, name, term_create(SOFTWARE, PERF_TYPE_TRACEPOINT, id, DOMAIN_ALL));
        return true;
    }
    if (add_native(resolver, name, 1, event, error)) return true;
    if (error->kind == ERROR_UNKNOWN_NAME && why.kind != ERROR_UNKNOWN_NAME) *error = why;
    return false;
}

static bool resolve(const struct resolver *resolver, const char *name, struct resolved_event *event,
                    struct error *error) {
    const struct named_event *named = named_event_find(name);
    if (named) return resolve_named(resolver, named, event, error);
    if (event_is_only_simulated(name)) {
        error_set(error, EINVAL, "only the simulator has this event");
        error_classify(error, ERROR_BAD_REQUEST);
        return error_remedy(error, "use --source=sim, with --sim-model=cpu");
    }
    if (strncasecmp(name, "PAPI_", 5) == 0) return resolve_preset(resolver, name, event, error);
    if (strchr(name, '/')) {
        error_set(error, EINVAL, "perf's PMU/FIELDS/ syntax is not supported");
        error_classify(error, ERROR_BAD_REQUEST);
        return error_remedy(error, "give the event's name, or its raw code, such as r81d0");
    }
    if (!event_is_raw(name)) return resolve_native(resolver, name, event, error);
    for (int core = 0; core < (int)resolver->machine->core_count; core++)
        add_raw(resolver, core, name, strtoull(name + 1, NULL, 16), event);
    return true;
}

/* Cuts perf's :u, :k or :uk off a name. */
static enum domain cut_domain(char *name, enum domain otherwise) {
    static const struct {
        const char *suffix;
        enum domain domain;
    } suffixes[] = {
        {":u", DOMAIN_USER}, {":k", DOMAIN_KERNEL}, {":uk", DOMAIN_ALL}, {":ku", DOMAIN_ALL}};
    char *colon = strrchr(name, ':');
    for (size_t i = 0; colon && i < LENGTH(suffixes); i++) {
        if (strcasecmp(colon, suffixes[i].suffix) != 0) continue;
        *colon = '\0';
        return suffixes[i].domain;
    }
    return otherwise;
}

/* A trial branches unpredictably, and loads from new pages lines that it has evicted. */
static bool always_occurs(const char *role) {
    static const char *const others[] = {"cycles", "branches", "branch-misses", "dtlb-accesses",
                                         "dtlb-misses"};
    for (size_t i = 0; role && i < DEFAULT_EVENT_COUNT; i++)
        if (strcmp(role, default_events[i]) == 0) return true;
    for (size_t i = 0; role && i < LENGTH(others); i++)
        if (strcmp(role, others[i]) == 0) return true;
    return false;
}

bool event_is_sum(const struct resolved_event *event) {
    for (size_t i = 1; i < event->term_count; i++)
        if (event->terms[i].core == event->terms[i - 1].core) return true;
    return false;
}

bool event_resolve(const struct resolver *resolver, const char *name, struct resolved_event *event,
                   struct error *error) {
    char bare[MAX_EVENT_NAME];
    snprintf(bare, sizeof bare, "%s", name);
    struct resolver own = *resolver;
    own.domain = cut_domain(bare, resolver->domain);
    /* libpfm4's way to write both modes is :u:k. */
    if (cut_domain(bare, own.domain) != own.domain) own.domain = DOMAIN_ALL;

    snprintf(event->name, sizeof event->name, "%s", name);
    event->role = own.domain == resolver->domain ? event_role(bare) : NULL;
    event->from_recipe = event->has_silent_term = false;
    event->always_occurs = always_occurs(event_role(bare));
    event->term_count = 0;
    if (!resolve(&own, bare, event, error)) return false;
    for (size_t i = 0; i < event->term_count; i++) {
        struct perf_event_attr *attr = &event->terms[i].attr;
        if (is_kernel_only(attr)) attr->exclude_kernel = attr->exclude_user = 0;
    }
    return true;
}
