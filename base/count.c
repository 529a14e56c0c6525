#include "base/count.h"

#include <math.h>

bool count_known(struct count count) {
    return count.state != COUNT_EMPTY && count.state != COUNT_NOT_COUNTED;
}

double count_error(struct count count) {
    return (double)count.noise + (double)count.bias;
}

static double coverage_of(struct count count) {
    return count.state == COUNT_ESTIMATED ? count.coverage : 1;
}

static float joint_coverage(struct count a, struct count b) {
    double total = (double)a.value + (double)b.value;
    if (total == 0) return (float)((coverage_of(a) + coverage_of(b)) / 2);
    return (float)((coverage_of(a) * (double)a.value + coverage_of(b) * (double)b.value) / total);
}

void count_add(struct count *sum, struct count part) {
    if (part.state == COUNT_EMPTY) return;
    if (sum->state == COUNT_EMPTY) {
        *sum = part;
        return;
    }
    enum count_state worst = part.state > sum->state ? part.state : sum->state;
    if (worst == COUNT_NOT_COUNTED && part.state != sum->state) worst = COUNT_PARTIAL;
    *sum = (struct count){
        .value = sum->value + part.value,
        .reason = sum->reason ? sum->reason : part.reason,
        .coverage = worst == COUNT_ESTIMATED ? joint_coverage(*sum, part) : 0,
        .state = worst,
        .noise = hypotf(sum->noise, part.noise),
        .bias = sum->bias + part.bias,
    };
}

void counts_add(struct count *sums, const struct count *parts, size_t length) {
    for (size_t i = 0; i < length; i++) count_add(&sums[i], parts[i]);
}
