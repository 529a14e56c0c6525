/* Explains why the kernel refuses to count or trace, and what would help. */
#pragma once

#include <linux/perf_event.h>

#include "counters/source.h"

/* Explains why perf_event_open gave errno value `code`. Returns false. */
bool obstacle_explain(int code, const struct perf_event_attr *attr, const struct target *target,
                      struct error *error);

/* The same for PTRACE_SEIZE, as ERROR_CANNOT_TRACE. */
bool obstacle_explain_ptrace(int code, pid_t tid, struct error *error);

/* Says that there is no PMU, as ERROR_NO_PMU. Returns false. */
bool obstacle_no_pmu(struct error *error);

/* These two go by the kernel's settings and our capabilities, before any target exists. */
enum tracee { TRACEE_CHILD, TRACEE_RUNNING };
bool obstacle_may_count_cpus(struct error *error);
bool obstacle_may_trace(enum tracee tracee, struct error *error);

/* The number in a file below /proc/sys/kernel, or NO_SETTING. */
enum { NO_SETTING = -100 };
int obstacle_setting(const char *name);

/* Puts "SUBJECT: " before an error's cause. Returns false. */
bool obstacle_prefix(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
