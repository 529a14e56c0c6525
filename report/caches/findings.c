/* What the reports say in words about processes that share caches. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/caches/caches.h"
#include "report/caches/contention.h"
#include "report/caches/estimate.h"
#include "report/figures/quantity.h"
#include "report/labels/distinct_labels.h"

enum { MOST_SUFFERERS = 3, KIB = 1 << 10 };

/* A process suffers if its misses cost this much more, and that is this share of the whole run's;
 * or among more than ten processes, of what ten of them have on average. */
static const double least_slowdown = 0.1, least_share = 0.01;

struct findings {
    const struct run *run;
    struct cache_sizes sizes;
    struct contention *results;
    struct life *lives;
    char **sentences;
    size_t count;
};

static void say(struct findings *findings, char *sentence) {
    *APPEND(findings->sentences, findings->count) = sentence;
}

/* ---- The plain report ---- */

/* Its peak memory, less what either engine takes for the smallest of programs. */
static double program_bytes(const struct run *run, const struct process *process) {
    enum { TRANSLATOR_KIB = 4096, VALGRIND_KIB = 16384 };
    double engine_kib = run_has_translator(run) ? TRANSLATOR_KIB : VALGRIND_KIB;
    return fmax(0, (double)process->simulator_rss_kib - engine_kib) * KIB;
}

static bool did_some_work(const struct run *run, const struct process *process,
                          const void *context) {
    enum { LEAST_INSTRUCTIONS = 10 * 1000 * 1000 };
    (void)context;
    return program_bytes(run, process) > 0 &&
           !(estimate_counted(run, process->own, SIM_INSTRUCTIONS) < LEAST_INSTRUCTIONS);
}

/* One large process beside a shell is no crowd, so none counts for more than most of the LLC. */
static bool is_crowded(const struct run *run, double llc_bytes) {
    const double most_of_llc = 0.75;
    struct moment *moments = moments_of(run, did_some_work, NULL);
    double bytes = 0;
    for (const struct moment *moment = moments; moment->process && bytes <= llc_bytes; moment++)
        bytes += moment->sign * fmin(program_bytes(run, moment->process), most_of_llc * llc_bytes);
    free(moments);
    return bytes > llc_bytes;
}

/* ---- --contention ---- */

/* In cycles; or in misses, if the run has no costs. */
struct harm {
    double alone, l2, llc;
};

static struct harm harm_to(const struct findings *findings, const struct process *process) {
    const struct contention *result = &findings->results[process->id];
    double cost = estimate_counted(findings->run, process->own, SIM_MISS_COST);
    if (!isnan(cost)) return (struct harm){cost, result->l2.l2_cost, result->llc.llc_cost};
    double misses = process->curve_count ? curve_at(process, findings->sizes.l2).misses : 0;
    return (struct harm){misses, result->l2.misses, result->llc.misses};
}

/* Lists those that lose the most, the worst first, and returns how many suffer in all. */
static size_t find_sufferers(const struct findings *findings,
                             const struct process *worst[MOST_SUFFERERS]) {
    const struct run *run = findings->run;
    double total = 0, losses[MOST_SUFFERERS] = {0};
    size_t count = 0;
    for (size_t id = 0; id < run->process_count; id++)
        total += harm_to(findings, run->processes[id]).alone;
    double least = least_share * total / fmax(1, (double)run->process_count / 10);
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        struct harm harm = harm_to(findings, process);
        double loss = harm.l2 + harm.llc;
        if (loss <= least || loss < least_slowdown * harm.alone) continue;
        count++;
        size_t at = MOST_SUFFERERS;
        for (; at > 0 && loss > losses[at - 1]; at--)
            if (at < MOST_SUFFERERS) losses[at] = losses[at - 1], worst[at] = worst[at - 1];
        if (at < MOST_SUFFERERS) losses[at] = loss, worst[at] = process;
    }
    return count;
}

static double overlap_ns(struct life a, struct life b) {
    return fmax(0, fmin(a.end_ns, b.end_ns) - fmax(a.start_ns, b.start_ns));
}

enum shared_level { SHARED_L2, SHARED_LLC };

/* The other process that held the most of the level while this one lived, or NULL. */
static const struct process *find_cause(const struct findings *findings,
                                        const struct process *sufferer, enum shared_level level) {
    const struct process *cause = NULL;
    double most = 0;
    for (size_t id = 0; id < findings->run->process_count; id++) {
        const struct process *other = findings->run->processes[id];
        struct life life = findings->lives[id];
        double held = findings->results[id].llc_held;
        if (level == SHARED_L2)
            held = other->curve_count && other->pinned_cpu == sufferer->pinned_cpu
                       ? (double)other->curve->missed.lines / (life.end_ns - life.start_ns)
                       : 0;
        double beside = held * overlap_ns(findings->lives[sufferer->id], life);
        if (other == sufferer || !(beside > most)) continue;
        most = beside;
        cause = other;
    }
    return cause;
}

static char *name_of(const struct process *process) {
    return xasprintf("%.40s (%d)", distinct_labels_program(process), process->pid);
}

/* What follows a sentence on the L2, for which the table has no column. */
static char *l2_rates_of(const struct findings *findings, const struct process *process) {
    double accesses = estimate_counted(findings->run, process->own, SIM_L1_MISSES);
    double hits = accesses - estimate_counted(findings->run, process->own, SIM_L2_MISSES);
    double left = fmax(0, hits - findings->results[process->id].l2.misses);
    if (!(hits > 0)) return xstrdup("");
    return xasprintf(": its L2 hit rate falls from %s to %s",
                     quantity_percent(hits / accesses).text,
                     quantity_percent(left / accesses).text);
}

static void say_who_suffers(struct findings *findings, const struct process *sufferer) {
    struct harm harm = harm_to(findings, sufferer);
    enum shared_level level = harm.l2 > harm.llc ? SHARED_L2 : SHARED_LLC;
    const struct process *cause = find_cause(findings, sufferer, level);
    if (!cause) return;
    char *name = name_of(sufferer), *other = name_of(cause);
    char *fall = l2_rates_of(findings, sufferer);
    if (level == SHARED_L2)
        say(findings, xasprintf("%s loses lines from the L2 of CPU %d, most of all to %s%s.", name,
                                sufferer->pinned_cpu, other, fall));
    else
        say(findings,
            xasprintf("%s loses lines from the LLC, most of all to %s, which holds %s.", name,
                      other, quantity_bytes(findings->results[cause->id].llc_held).text));
    free(name);
    free(other);
    free(fall);
}

static bool is_as_large(const struct run *run, const struct process *process, const void *job) {
    (void)run;
    return process->curve_count &&
           process->working_set_bytes >= ((const struct process *)job)->working_set_bytes / 2;
}

static int most_at_once(const struct run *run, const struct process *job) {
    struct moment *moments = moments_of(run, is_as_large, job);
    int alive = 0, most = 0;
    for (const struct moment *moment = moments; moment->process; moment++) {
        alive += moment->sign;
        most = MAX(most, alive);
    }
    free(moments);
    return most;
}

/* The process that would lose the most without an LLC, or NULL. */
static const struct process *find_neediest(const struct findings *findings) {
    const struct process *neediest = NULL;
    double most = 0;
    for (size_t id = 0; id < findings->run->process_count; id++) {
        const struct process *process = findings->run->processes[id];
        if (!process->curve_count || (double)process->working_set_bytes <= findings->sizes.l2)
            continue;
        double lines =
            curve_at(process, findings->sizes.l2).lines - curve_at(process, INFINITY).lines;
        if (lines > most) most = lines, neediest = process;
    }
    return neediest;
}

static void say_how_many_fit(struct findings *findings, const struct process *job) {
    const struct run *run = findings->run;
    int llcs = MAX(1, run->host_llcs);
    double fit = llcs * floor(findings->sizes.llc / fmax(1, (double)job->working_set_bytes));
    struct quantity size = quantity_bytes(findings->sizes.llc);
    char *name = name_of(job);
    char *caches = llcs > 1 ? xasprintf("the %d LLCs of %s", llcs, size.text)
                            : xasprintf("the %s LLC", size.text);
    char *how_many = fit > 1 ? xasprintf("Up to %.0f", fit) : xstrdup(fit ? "Only 1" : "No");
    char *cpus = run->host_cpus > 0
                     ? xasprintf(", on %d CPU%s", run->host_cpus, run->host_cpus > 1 ? "s" : "")
                     : xstrdup("");
    say(findings,
        xasprintf("%s job%s like %s, of %s, fit%s %s; %d ran at once%s.", how_many,
                  fit > 1 ? "s" : "", name, quantity_bytes((double)job->working_set_bytes).text,
                  fit > 1 ? "" : "s", caches, most_at_once(run, job), cpus));
    free(name);
    free(caches);
    free(how_many);
    free(cpus);
}

static void say_contention(struct findings *findings) {
    findings->results = contention_find(findings->run);
    findings->lives = lives_of(findings->run);
    const struct process *worst[MOST_SUFFERERS] = {0};
    size_t count = find_sufferers(findings, worst);
    for (size_t i = 0; i < MOST_SUFFERERS && worst[i]; i++) say_who_suffers(findings, worst[i]);
    if (count > MOST_SUFFERERS)
        say(findings, xasprintf("In all, %zu processes lose much to others.", count));
    if (!count) say(findings, xstrdup("No process loses much to the others."));
    const struct process *job = find_neediest(findings);
    if (job) say_how_many_fit(findings, job);
    free(findings->results);
    free(findings->lives);
}

char **caches_findings(const struct run *run, bool contention) {
    struct findings findings = {.run = run, .sizes = cache_sizes_of(run->geometry)};
    if (findings.sizes.llc && contention)
        say_contention(&findings);
    else if (findings.sizes.llc && is_crowded(run, findings.sizes.llc))
        say(&findings, xasprintf("Processes that ran together were each given the whole %s LLC; "
                                 "--contention shares it.",
                                 quantity_bytes(findings.sizes.llc).text));
    say(&findings, NULL);
    return findings.sentences;
}
