#include "tracer/cli/doctor/check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/patterns.h"
#include "counters/machine.h"
#include "counters/self-check/workload.h"
#include "counters/source_table.h"
#include "report/figures/quantity.h"

#define FIGURE "    %-14s%-14s"
#define CELL "%8s  "

static const char *const level_names[LEVELS] = {"L1d", "L2", "LLC", "memory"};

/* The chases for one set of caches, with a column for each source that ran them. */
struct table {
    struct chase chases[LEVELS];
    int cpu;
    struct measurement *columns;
    size_t column_count;
};

struct tally {
    size_t checked, wrong, dead;
    bool could_not_run;
};

/* One row: a count for each load, or a level's hit rate. */
struct figure {
    const struct chase *chase;
    bool is_rate;
    size_t event;     /* of a count */
    enum level level; /* of a rate */
};

/* False if the source has nothing to show. The value is NaN if it should have had. */
static bool value_of(const struct figure *figure, const struct measurement *column, double *value) {
    enum level ring = figure->chase->level;
    if (!figure->is_rate) {
        *value = column->events[figure->event].per_load[ring];
        return !(*value < 0);
    }
    double accesses = column->events[accesses_of(figure->level)].per_load[ring];
    double misses = column->events[misses_of(figure->level)].per_load[ring];
    *value = accesses > 0 ? 1 - misses / accesses : NAN;
    return !(accesses < 0 || misses < 0);
}

static bool expects(const struct figure *figure, enum traffic traffic, struct range *range) {
    return figure->is_rate ? chase_expects_hits(figure->chase, figure->level, traffic, range)
                           : chase_expects_count(figure->chase, figure->event, traffic, range);
}

static void print_label(const struct figure *figure, struct range range) {
    char name[32], expected[32];
    if (figure->is_rate) {
        snprintf(name, sizeof name, "%s HIT", level_names[figure->level]);
        snprintf(expected, sizeof expected, "%.0f to %.0f%%", 100 * range.least, 100 * range.most);
    } else {
        snprintf(name, sizeof name, "%s", default_events[figure->event]);
        snprintf(expected, sizeof expected, "%g to %g", range.least, range.most);
    }
    printf(FIGURE, name, expected);
}

static void print_figure(const struct table *table, const struct figure *figure,
                         struct tally *tally) {
    struct range range;
    double value = 0;
    bool shown = false, wrong = false;
    for (size_t i = 0; i < table->column_count; i++)
        shown |= value_of(figure, &table->columns[i], &value);
    if (!shown || !expects(figure, table->columns[0].traffic, &range)) return;

    print_label(figure, range);
    for (size_t i = 0; i < table->column_count; i++) {
        char text[32] = "-";
        if (value_of(figure, &table->columns[i], &value)) {
            wrong |= !(range.least <= value && value <= range.most);
            if (isnan(value))
                strcpy(text, "none");
            else
                snprintf(text, sizeof text, figure->is_rate ? "%.1f%%" : "%.3f",
                         figure->is_rate ? 100 * value : value);
        }
        printf(CELL, text);
    }
    puts(wrong ? "WRONG" : "ok");
    tally->checked++;
    tally->wrong += wrong;
}

static bool was_counted(const struct table *table, enum level ring) {
    for (size_t i = 0; i < table->column_count; i++)
        for (size_t j = 0; j < DEFAULT_EVENT_COUNT; j++)
            if (!(table->columns[i].events[j].per_load[ring] < 0)) return true;
    return false;
}

static void print_chase(const struct table *table, const struct chase *chase, struct tally *tally) {
    const char *name = level_names[chase->level];
    if (chase->lines == 0 && was_counted(table, LEVEL_MEMORY))
        printf("  In %s: not run, as its size is unknown or too near the level before\n", name);
    if (!was_counted(table, chase->level)) return;
    printf("  In %s: a ring of %s\n", name,
           quantity_memory((double)chase->lines * SELF_CHECK_LINE / 1024).text);
    for (enum level level = 0; level < CACHE_LEVELS; level++)
        print_figure(table, &(struct figure){chase, true, 0, level}, tally);
    for (size_t event = 0; event < DEFAULT_EVENT_COUNT; event++)
        print_figure(table, &(struct figure){chase, false, event, 0}, tally);
}

static void print_missing(const struct measurement *column, struct tally *tally) {
    for (size_t i = 0; i < DEFAULT_EVENT_COUNT; i++) {
        const struct measured_event *event = &column->events[i];
        if (event->state == EVENT_DEAD)
            printf("  DEAD through %s: %s\n", column->source, event->why.cause);
        else if (event->state == EVENT_UNAVAILABLE && !error_is_users(&event->why))
            printf("  Not checked through %s: %s\n", column->source, event->why.cause);
        else if (event->state == EVENT_RAN && *event->why.cause)
            printf("  No count of %s through %s: %s\n", default_events[i], column->source,
                   event->why.cause);
        tally->dead += event->state == EVENT_DEAD;
    }
}

static void print_table(const struct table *table, const char *place, struct tally *tally) {
    if (table->column_count == 0) return;
    printf("\nSelf-check of ");
    for (size_t i = 0; i < table->column_count; i++)
        printf("%s%s", i ? " and " : "", table->columns[i].source);
    printf("%s: pointer chases, with counts per load\n", place);
    if (was_counted(table, LEVEL_L1D)) {
        printf(FIGURE, "", "expected");
        for (size_t i = 0; i < table->column_count; i++) printf(CELL, table->columns[i].source);
        puts("verdict");
    }
    for (size_t i = 0; i < LEVELS; i++) print_chase(table, &table->chases[i], tally);
    for (size_t i = 0; i < table->column_count; i++) print_missing(&table->columns[i], tally);
}

/* A source that can't count at all gets no column: the lines before the self-check say why. */
static void add_column(struct table *table, const struct request *request, const char *source,
                       struct tally *tally) {
    struct request named = *request;
    named.source = source;
    struct measurement column;
    struct error error;
    if (!measure_chases(&column, &named, table->chases, table->cpu, &error)) {
        printf("\nThe self-check of %s could not run: %s\n", source, error.cause);
        if (*error.remedy) printf("  remedy: %s\n", error.remedy);
        tally->could_not_run = true;
        return;
    }
    bool worth_showing = column.ran;
    for (size_t i = 0; i < DEFAULT_EVENT_COUNT; i++)
        worth_showing |= column.events[i].state == EVENT_DEAD;
    if (worth_showing) *APPEND(table->columns, table->column_count) = column;
}

static struct table table_for(struct caches caches, int cpu) {
    struct table table = {.cpu = cpu};
    for (enum level level = 0; level < LEVELS; level++)
        table.chases[level] = chase_for(level, &caches);
    return table;
}

/* The first CPU of this type that our affinity allows, or ANY_CPU. */
static int choose_cpu(const struct machine *machine, size_t core) {
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return ANY_CPU;
    if (machine_is_hybrid(machine)) CPU_AND(&cpus, &cpus, &machine->cores[core].cpus);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus)) return cpu;
    return ANY_CPU;
}

/* Each type of core has its own events and caches. `only` is a source's name, or NULL for all. */
static void check_hardware(const struct request *request, const char *only, struct tally *tally) {
    struct machine machine;
    machine_identify(&machine);
    for (size_t core = 0; core < machine.core_count; core++) {
        int cpu = choose_cpu(&machine, core);
        const char *pmu = machine_is_hybrid(&machine) ? machine.cores[core].pmu : "";
        if (cpu == ANY_CPU && *pmu) {
            printf("\nThe %s cores are not checked: papitree may not run on any\n", pmu);
            continue;
        }
        struct table table = table_for(caches_of_cpu(cpu == ANY_CPU ? 0 : cpu), cpu);
        for (size_t i = 0; i < source_type_count; i++)
            if (source_types[i].uses_pmu && (!only || strcmp(only, source_types[i].name) == 0))
                add_column(&table, request, source_types[i].name, tally);
        char place[128];
        snprintf(place, sizeof place, *pmu ? " on CPU %d (%s)" : " on CPU %d", cpu, pmu);
        print_table(&table, cpu == ANY_CPU ? "" : place, tally);
        free(table.columns);
    }
}

static void check_without_pmu(const struct request *request, const struct source *chosen,
                              struct tally *tally) {
    struct caches caches =
        chosen->simulated ? caches_of_geometry(chosen->geometry) : (struct caches){0};
    struct table table = table_for(caches, ANY_CPU);
    add_column(&table, request, chosen->name, tally);
    print_table(&table, "", tally);
    free(table.columns);
}

static bool uses_pmu(const struct source *source) {
    for (size_t i = 0; i < source_type_count; i++)
        if (strcmp(source_types[i].name, source->name) == 0) return source_types[i].uses_pmu;
    return false;
}

static bool conclude(const struct tally *tally) {
    if (tally->wrong > 0)
        printf("\n%zu of %zu figures disagree with the known answers: do not rely on their events "
               "here.\n",
               tally->wrong, tally->checked);
    if (tally->dead > 0)
        puts("\nSome counters are dead. A run leaves their levels out, and says so.");
    if (tally->wrong > 0 || tally->dead > 0) {
        puts("Please report this, with all of the output above.");
        return false;
    }
    if (tally->could_not_run) return false;
    if (tally->checked > 0)
        printf("\nAll %zu figures agree with the known answers.\n", tally->checked);
    else
        puts("  Processes are followed, but there are no counts to check.");
    return true;
}

bool doctor_check(const struct request *request, const struct source *chosen) {
    bool named = request_has_sim_options(request) ||
                 (request->source && word_is(request->source, chosen->name));
    struct tally tally = {0};
    if (!named || uses_pmu(chosen)) check_hardware(request, named ? chosen->name : NULL, &tally);
    if (!uses_pmu(chosen)) check_without_pmu(request, chosen, &tally);
    return conclude(&tally);
}
