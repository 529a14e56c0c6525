#include "report/figures/quantity.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 1, 2))) static struct quantity written(const char *format, ...) {
    struct quantity quantity;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(quantity.text, sizeof quantity.text, format, arguments);
    va_end(arguments);
    return quantity;
}

/* One decimal, in whole numbers: printf takes several times as long over a double. */
static struct quantity tenths(double number, const char *unit) {
    if (!(fabs(number) < 1e15)) return written("%.1e%s", number, unit);
    long long scaled = llround(fabs(number) * 10);
    return written("%s%lld.%lld%s", number < 0 ? "-" : "", scaled / 10, scaled % 10, unit);
}

struct quantity quantity_count(double count) {
    static const char *const units[] = {"k", "M", "G", "T", "P", "E"};
    if (fabs(count) < 9999.5)
        return count == floor(count) || fabs(count) >= 100 ? written("%ld", lround(count))
                                                           : tenths(count, "");
    size_t unit = 0;
    for (count /= 1000; fabs(count) >= 999.95 && units[unit][0] != 'E'; unit++) count /= 1000;
    return tenths(count, units[unit]);
}

struct quantity quantity_time(double ns) {
    double ms = ns / 1e6, s = ns / 1e9;
    if (ms > 0 && ms < 0.05) return written("<0.1 ms");
    if (ms > 0 && ms < 0.95) return tenths(ms, " ms");
    if (ms < 999.5) return written("%lld ms", llround(ms));
    if (s < 9.995) return written("%.2f s", s);
    if (s < 99.95) return tenths(s, " s");
    long long seconds = llround(s), minutes = llround(s / 60);
    if (seconds < 3600) return written("%lldm%02llds", seconds / 60, seconds % 60);
    return written("%lldh%02lldm", minutes / 60, minutes % 60);
}

struct quantity quantity_memory(double kib) {
    double mib = kib / 1024;
    if (kib < 999.5) return written("%lld KiB", llround(kib));
    if (mib < 99.95) return tenths(mib, " MiB");
    return mib < 999.5 ? written("%lld MiB", llround(mib)) : tenths(mib / 1024, " GiB");
}

struct quantity quantity_percent(double fraction) {
    if (fraction > 0 && fraction < 0.0005) return written("<0.1%%");
    if (fraction < 1 && fraction >= 0.9995) return written(">99.9%%");
    return tenths(100 * fraction, "%");
}

struct quantity quantity_whole_percent(double fraction) {
    bool whole = fraction == 1 || (fraction >= 0.095 && fraction < 0.995);
    return whole ? written("%.0f%%", 100 * fraction) : quantity_percent(fraction);
}

struct quantity quantity_bytes(double bytes) {
    if (bytes >= 10 * 1024) return quantity_memory(bytes / 1024);
    return written("%.0f byte%s", bytes, bytes == 1 ? "" : "s");
}

struct quantity quantity_times(double factor) {
    if (factor > 0 && factor < 0.05) return written("<0.1x");
    return factor < 99.95 ? tenths(factor, "x") : written("%.0fx", factor);
}

static struct quantity ratio(double number) {
    if (number > 0 && number < 0.005) return written("<0.01");
    return number < 99.995 ? written("%.2f", number) : quantity_count(round(number));
}

struct quantity quantity_of(const struct metric *metric, double number) {
    switch (metric->kind) {
    case METRIC_CPU:
    case METRIC_ELAPSED: return quantity_time(number);
    case METRIC_MEMORY: return quantity_memory(number);
    case METRIC_COUNT: return metric->is_clock ? quantity_time(number) : quantity_count(number);
    case METRIC_RATE: break;
    }
    if (metric->is_factor) return quantity_times(number);
    return metric_is_percentage(metric) ? quantity_percent(number) : ratio(number);
}

/* Errors are floats, whose last digits must not round a whole number up. */
static double rounded_up(double number) {
    return ceil(number * (1 - 1e-6));
}

struct quantity quantity_error(const struct metric *metric, struct value value) {
    if (metric_is_percentage(metric)) return tenths(rounded_up(1000 * value.error) / 10, "");
    if (value.error >= value.number) return quantity_of(metric, value.error);
    return written("%.0f%%", rounded_up(100 * value.error / value.number));
}

struct quantity quantity_outcome(struct outcome outcome) {
    if (outcome.kind == OUTCOME_UNKNOWN) return written("exit status unknown");
    if (outcome.kind == OUTCOME_CODE) return written("exit %d", outcome.value);
    const char *name = sigabbrev_np(outcome.value);
    return name ? written("killed by SIG%s", name) : written("killed by signal %d", outcome.value);
}
