#include "counters/perf/sample_period.h"

#include <fnmatch.h>
#include <sys/param.h>

enum {
    SECOND_NS = 1000 * 1000 * 1000,
    SAMPLE_INTERVAL_NS = SECOND_NS / 1000,
    REVIEW_SAMPLES = 8,
    /* The period stays between these fractions of the events so far. The first keeps a burst from
       leaving the rest of a short process unsampled, and the second bounds a long process's
       samples. */
    LONGEST_PERIOD_PART = 16,
    SHORTEST_PERIOD_PART = 8192,
    USUAL_MAX_RATE = 100000,
};

/* Above perf_event_max_sample_rate the kernel throttles the event, which stops its count too. At
 * these periods, a core that does nothing but cause the event stays near half of the usual limit.
 */
static const struct {
    const char *role;
    uint64_t period;
} hardware_periods[] = {
    {"llc-misses", 4000},     {"l1?-misses", 20000}, {"*-misses", 10000},
    {"instructions", 400000}, {"*cycles", 200000},   {"*", 150000},
};

/* A prime period can't fall in step with a shorter loop. */
static uint64_t prime_from(uint64_t number) {
    for (number |= 1;; number += 2) {
        uint64_t divisor = 3;
        while (divisor * divisor <= number && number % divisor) divisor += 2;
        if (divisor * divisor > number) return number;
    }
}

/* Of the software events, the kernel throttles only the clocks. */
static uint64_t software_period(uint64_t config, uint64_t max_rate) {
    switch (config) {
    case PERF_COUNT_SW_CPU_CLOCK:
    case PERF_COUNT_SW_TASK_CLOCK: return MAX(SAMPLE_INTERVAL_NS / 4, 4ULL * SECOND_NS / max_rate);
    case PERF_COUNT_SW_PAGE_FAULTS:
    case PERF_COUNT_SW_PAGE_FAULTS_MIN: return 23;
    default: return 1;
    }
}

uint64_t pace_first_period(const struct perf_event_attr *attr, const char *role,
                           uint64_t max_rate) {
    max_rate = MIN(MAX(max_rate, 1), USUAL_MAX_RATE);
    if (attr->type == PERF_TYPE_TRACEPOINT) return 1;
    if (attr->type == PERF_TYPE_SOFTWARE)
        return prime_from(software_period(attr->config, max_rate));
    size_t row = 0;
    while (fnmatch(hardware_periods[row].role, role ? role : "", 0) != 0) row++;
    return prime_from(hardware_periods[row].period * USUAL_MAX_RATE / max_rate);
}

bool pace_review(struct pace *pace, uint64_t cpu_ns, uint64_t events) {
    uint64_t recent = events - pace->since_events;
    if (recent / pace->period < REVIEW_SAMPLES || cpu_ns <= pace->since_ns) return false;
    double steady = (double)recent * SAMPLE_INTERVAL_NS / (double)(cpu_ns - pace->since_ns);
    pace->since_ns = cpu_ns;
    pace->since_events = events;

    uint64_t longest = events / LONGEST_PERIOD_PART, shortest = events / SHORTEST_PERIOD_PART;
    uint64_t wanted = MAX(shortest, steady < (double)longest ? (uint64_t)steady : longest);
    if (wanted <= pace->period + pace->period / 4) return false;
    pace->period = prime_from(wanted);
    return true;
}
