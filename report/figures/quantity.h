/* Numbers as the reports write them: short, and never rounded to "all" or "none". */
#pragma once

#include "report/figures/metrics.h"

/* Returned by value, so that `quantity_count(n).text` can be an argument. */
struct quantity {
    char text[40];
};

struct quantity quantity_count(double count);            /* 2043, 41.0k, 1.4G */
struct quantity quantity_time(double ns);                /* 0.4 ms, 412 ms, 2.55 s, 3m20s */
struct quantity quantity_memory(double kib);             /* 812 KiB, 3.1 MiB */
struct quantity quantity_percent(double fraction);       /* 98.7%, >99.9%, <0.1% */
struct quantity quantity_whole_percent(double fraction); /* 22%, but 0.4% and 99.7% */
struct quantity quantity_bytes(double bytes);            /* 48 bytes, 3.1 MiB */
struct quantity quantity_times(double factor);           /* 0.6x, 120x */

/* In the metric's own unit. */
struct quantity quantity_of(const struct metric *metric, double number);

/* Rounded up. Of a percentage it is in points, "0.2"; of anything else a part of it, "3%". */
struct quantity quantity_error(const struct metric *metric, struct value value);

/* "exit 2", "killed by SIGSEGV" or "exit status unknown" */
struct quantity quantity_outcome(struct outcome outcome);
