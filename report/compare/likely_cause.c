#include "report/compare/gate.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/metrics.h"
#include "report/labels/label.h"

/* The most instructions that a process is taken to spend on its environment. The dynamic loader
 * reads all of it, and a shell or an interpreter copies it into a table. */
static const double instructions_per_variable = 5000, instructions_per_byte = 50;

/* The most that an instruction of such code is taken to add to a cost. */
static const double cycles_per_instruction = 10;

/* The new total less the old; NaN if a run lacks the event. */
static double growth_of(const struct comparison *comparison, const char *event) {
    const struct pair *pair = compare_find(comparison, event);
    if (!pair) return NAN;
    struct row_figures *const *sides = comparison->sides;
    return sums_mean(sides[NEW], sides[NEW]->total, pair->metrics[NEW]).number -
           sums_mean(sides[OLD], sides[OLD]->total, pair->metrics[OLD]).number;
}

static char *larger_environment(const struct comparison *comparison, const struct change *change) {
    const struct run *old = comparison->sides[OLD]->first, *new = comparison->sides[NEW]->first;
    const struct metric *metric = change->pair->metrics[NEW];
    if (old->environment_bytes == NOT_MEASURED || new->environment_bytes == NOT_MEASURED ||
        metric->kind != METRIC_COUNT)
        return NULL;
    double variables = fmax((double)(new->environment_variables - old->environment_variables), 0);
    double bytes = fmax((double)(new->environment_bytes - old->environment_bytes), 0);
    double most = (double)new->process_count *(variables * instructions_per_variable +
                                               bytes * instructions_per_byte);
    double instructions = growth_of(comparison, "instructions");
    double explained = fmin(instructions, most) * (metric->is_cost ? cycles_per_instruction : 1);
    if (instructions > most || change_difference(change) > explained) return NULL;
    return xasprintf("A likely cause is the environment, which every process reads as it starts: "
                     "it grew from %" PRId64 " variables in %" PRId64 " bytes to %" PRId64
                     " in %" PRId64 ". Run both under env -i, with the same variables.",
                     old->environment_variables, old->environment_bytes, new->environment_variables,
                     new->environment_bytes);
}

/* Adds each word of `features` that `others` lacks, after `sign`. */
static void add_lone_features(char **list, const char *sign, const char *features,
                              const char *others) {
    char *copy = xstrdup(features), *rest = copy, *spaced = xasprintf(" %s ", others);
    for (const char *feature; (feature = strsep(&rest, " "));) {
        char *word = xasprintf(" %s ", feature);
        if (*feature && !strstr(spaced, word)) {
            words_add(list, " ", sign);
            words_add(list, "", feature);
        }
        free(word);
    }
    free(spaced);
    free(copy);
}

/* A run that was saved without its CPU's features has only the CPU's name to go by. */
static char *other_cpu(const struct comparison *comparison) {
    const struct run *old = comparison->sides[OLD]->first, *new = comparison->sides[NEW]->first;
    char *difference = NULL;
    if (old->cpu_features && new->cpu_features) {
        add_lone_features(&difference, "+", new->cpu_features, old->cpu_features);
        add_lone_features(&difference, "-", old->cpu_features, new->cpu_features);
    } else if (old->cpu && new->cpu && strcmp(old->cpu, new->cpu) != 0) {
        difference = xasprintf("%s, then %s", old->cpu, new->cpu);
    }
    if (!difference) return NULL;
    char *cause = xasprintf("A possible cause is the CPU (%s): libraries choose their code by its "
                            "features. Make both runs on one machine.",
                            difference);
    free(difference);
    return cause;
}

/* The mean, over a side's repeats, of the instructions in processes with several threads. */
static double threaded_instructions(const struct comparison *comparison,
                                    const struct pair *instructions, enum side side) {
    const struct repeats *repeats = comparison->sides[side]->repeats;
    double sum = 0;
    for (size_t run = 0; run < repeats->count; run++) {
        for (size_t id = 0; id < repeats->runs[run]->process_count; id++) {
            const struct process *process = repeats->runs[run]->processes[id];
            if (process->thread_count > 1)
                sum += (double)process->own[instructions->metrics[side]->slot].value;
        }
    }
    return sum / (double)repeats->count;
}

static char *spinning_threads(const struct comparison *comparison, const struct change *change) {
    const struct pair *instructions = compare_find(comparison, "instructions");
    const struct metric *metric = change->pair->metrics[NEW];
    bool grows_by_spinning = metric_adds_up(metric) && !metric->is_miss &&
                             metric != comparison->sides[NEW]->metrics->miss_cost;
    if (!instructions || !grows_by_spinning) return NULL;
    if (compare_find(comparison, "pauses") && growth_of(comparison, "pauses") <= 0) return NULL;
    double added = growth_of(comparison, "instructions");
    double threaded = threaded_instructions(comparison, instructions, NEW) -
                      threaded_instructions(comparison, instructions, OLD);
    if (threaded < added / 2 || !spinning_fits(added, growth_of(comparison, "l1d-misses")))
        return NULL;
    return xstrdup("A possible cause is threads that spin while they wait: the added instructions "
                   "are in threaded processes, and hardly ever miss. If so, " SPINNING_REMEDY ".");
}

char *likely_cause_of(const struct comparison *comparison, const struct change *change) {
    char *causes[] = {larger_environment(comparison, change), other_cpu(comparison),
                      spinning_threads(comparison, change)},
         *text = NULL;
    for (size_t i = 0; i < LENGTH(causes); i++) {
        if (causes[i]) words_add(&text, " ", causes[i]);
        free(causes[i]);
    }
    return text;
}
