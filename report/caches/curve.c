#include "report/caches/curve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { LINE_BYTES = 64 };

/* Beyond the working set, a cache can save no more than this share of the smallest one's fills. */
static const double little_gain = 0.01;

static double size_after(const char *geometry, const char *level) {
    const char *text = geometry ? strstr(geometry, level) : NULL;
    if (!text) return 0;
    char *unit;
    double size = (double)strtoull(text + strlen(level), &unit, 10);
    return size * (*unit == 'M' ? 1 << 20 : *unit == 'K' ? 1 << 10 : 1);
}

struct cache_sizes cache_sizes_of(const char *geometry) {
    return (struct cache_sizes){size_after(geometry, "L1="), size_after(geometry, "L2="),
                                size_after(geometry, "LLC=")};
}

static struct reuse_counts gained(struct reuse_counts now, struct reuse_counts before) {
    return (struct reuse_counts){now.misses - before.misses, now.lines - before.lines,
                                 now.l2_cost - before.l2_cost, now.llc_cost - before.llc_cost};
}

static void extend(struct process *process, size_t count) {
    while (process->curve_count < count) {
        size_t index = process->curve_count;
        struct curve_point *point = APPEND(process->curve, process->curve_count);
        point->bytes = reuse_size(index);
        if (index) point->missed = point[-1].missed;
    }
}

static uint64_t working_set_of(const struct process *process) {
    const struct curve_point *point = process->curve, *last = point + process->curve_count - 1;
    double enough = (double)last->missed.lines + little_gain * (double)point->missed.lines;
    while (point < last && (double)point->missed.lines > enough) point++;
    return point->bytes;
}

void curve_add(struct process *process, const struct reuse_histogram *now,
               const struct reuse_histogram *before) {
    size_t count = REUSE_SIZES;
    while (count > 1 && now->buckets[count - 1].lines == before->buckets[count - 1].lines) count--;
    extend(process, count);
    struct reuse_counts beyond = {0};
    for (size_t i = REUSE_SIZES; i-- > 0;) {
        reuse_counts_add(&beyond, gained(now->buckets[i + 1], before->buckets[i + 1]));
        if (i < process->curve_count) reuse_counts_add(&process->curve[i].missed, beyond);
    }
    process->working_set_bytes = working_set_of(process);
}

struct missed missed_add(struct missed sum, double factor, struct missed part) {
    return (struct missed){sum.misses + factor * part.misses, sum.lines + factor * part.lines,
                           sum.l2_cost + factor * part.l2_cost,
                           sum.llc_cost + factor * part.llc_cost};
}

static struct missed missed_at(const struct curve_point *point) {
    return (struct missed){(double)point->missed.misses, (double)point->missed.lines,
                           (double)point->missed.l2_cost, (double)point->missed.llc_cost};
}

struct missed curve_at(const struct process *process, double bytes) {
    const struct curve_point *low = process->curve, *high = low + process->curve_count - 1;
    if (bytes <= (double)low->bytes) return missed_at(low);
    if (bytes >= (double)high->bytes) return missed_at(high);
    while (high - low > 1) {
        const struct curve_point *middle = low + (high - low) / 2;
        *((double)middle->bytes <= bytes ? &low : &high) = middle;
    }
    double part = (bytes - (double)low->bytes) / (double)(high->bytes - low->bytes);
    return missed_add(missed_at(low), part, missed_add(missed_at(high), -1, missed_at(low)));
}

/* Footprint theory (Xiang and others, 2013): a cache that holds N bytes of a process fills at the
 * rate at which one of that size would miss. Between two points that rate falls in a straight line,
 * and after the last it stays. */
struct stretch {
    double start, length; /* in bytes */
    double rate;          /* at its start, in bytes for the whole run */
    double decay;         /* by how much each byte lowers the rate */
};

static double fill_rate(const struct curve_point *point) {
    return fmax(1, (double)point->missed.lines) * LINE_BYTES;
}

/* Stretch N ends at point N, and one more follows the last point. */
static struct stretch stretch_of(const struct process *process, size_t index) {
    const struct curve_point *end = &process->curve[index];
    if (index == 0) return (struct stretch){0, (double)end->bytes, fill_rate(end), 0};
    struct stretch stretch = {(double)end[-1].bytes, INFINITY, fill_rate(end - 1), 0};
    if (index == process->curve_count) return stretch;
    stretch.length = (double)(end->bytes - end[-1].bytes);
    stretch.decay = (stretch.rate - fill_rate(end)) / stretch.length;
    return stretch;
}

static double time_to_fill(struct stretch stretch, double bytes) {
    if (stretch.decay <= 0) return bytes / stretch.rate;
    return -log1p(-stretch.decay * bytes / stretch.rate) / stretch.decay;
}

static double filled_in(struct stretch stretch, double time) {
    if (stretch.decay <= 0) return time * stretch.rate;
    return -expm1(-stretch.decay * time) * stretch.rate / stretch.decay;
}

double curve_fill_time(const struct process *process, double bytes) {
    double time = 0;
    for (size_t index = 0; index <= process->curve_count; index++) {
        struct stretch stretch = stretch_of(process, index);
        if (bytes <= stretch.start) break;
        time += time_to_fill(stretch, fmin(stretch.length, bytes - stretch.start));
    }
    return time;
}

void curve_footprints(const struct process *process, const double *parts, size_t count,
                      double *bytes) {
    double start = 0;
    for (size_t index = 0, i = 0; i < count; index++) {
        struct stretch stretch = stretch_of(process, index);
        double end = start + time_to_fill(stretch, stretch.length);
        for (; i < count && (parts[i] <= end || index == process->curve_count); i++)
            bytes[i] = stretch.start + filled_in(stretch, parts[i] - start);
        start = end;
    }
}
