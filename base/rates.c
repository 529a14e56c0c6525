#include "base/rates.h"

#include <math.h>
#include <string.h>

#include "base/sim_counts.h"

const struct rate rates[] = {
    {"ipc", "IPC", RATE_RATIO, "instructions", "cycles"},
    {"l1d-hit", "L1d HIT", RATE_HIT, "l1d-misses", "l1d-accesses"},
    {"l2-hit", "L2 HIT", RATE_HIT, "l2-misses", "l2-accesses"},
    {"llc-hit", "LLC HIT", RATE_HIT, "llc-misses", "llc-accesses"},
    {"branch-miss-rate", "BR MISS", RATE_MISS, "branch-misses", "branches"},
    {"dtlb-miss-rate", "dTLB MISS", RATE_MISS, "dtlb-misses", "dtlb-accesses"},
    {"itlb-miss-rate", "iTLB MISS", RATE_MISS, "itlb-misses", "itlb-accesses"},
    {"l1d-mpki", "L1d MPKI", RATE_PER_THOUSAND, "l1d-misses", "instructions"},
    {"l2-mpki", "L2 MPKI", RATE_PER_THOUSAND, "l2-misses", "instructions"},
    {"llc-mpki", "LLC MPKI", RATE_PER_THOUSAND, "llc-misses", "instructions"},
    {"branch-mpki", "BR MPKI", RATE_PER_THOUSAND, "branch-misses", "instructions"},
    {"dtlb-mpki", "dTLB MPKI", RATE_PER_THOUSAND, "dtlb-misses", "instructions"},
    {"itlb-mpki", "iTLB MPKI", RATE_PER_THOUSAND, "itlb-misses", "instructions"},
    {"cost-pki", "COST PKI", RATE_PER_THOUSAND, "memory-cost", "instructions"},
    {"miss-cost-pki", "MISS COST PKI", RATE_PER_THOUSAND, "miss-cost", "instructions"},
    {"estimated-ipc", "EST IPC", RATE_RATIO, "instructions", "estimated-cycles"},
    {"l1i-hit", "L1i HIT", RATE_HIT, "l1i-misses", "l1i-accesses"},
    {"l1i-mpki", "L1i MPKI", RATE_PER_THOUSAND, "l1i-misses", "instructions"},
};
const size_t rate_count = sizeof rates / sizeof *rates;

double rate_value(const struct rate *rate, uint64_t part, uint64_t whole) {
    if (whole == 0) return NAN;
    double ratio = (double)part / (double)whole;
    if (rate->kind == RATE_HIT) return 1 - ratio;
    return rate->kind == RATE_PER_THOUSAND ? 1000 * ratio : ratio;
}

bool event_counts_misses(const char *name, const char *role) {
    /* A saved run has nothing more on an event without a role, and perf ends such names alike. */
    if (!role) return strstr(name, "-misses") != NULL;
    for (size_t i = 0; i < rate_count; i++)
        if ((rates[i].kind == RATE_HIT || rates[i].kind == RATE_MISS) &&
            strcmp(rates[i].part, role) == 0)
            return true;
    return sim_event_traits(role) & SIM_IS_MISS;
}
