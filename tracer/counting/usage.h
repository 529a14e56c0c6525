/* What the kernel accounts without any counter: CPU time, by process and by thread, and peak
 * memory. Each read keeps the figure that the record had if the kernel no longer tells. */
#pragma once

#include "base/proc_status.h"
#include "tracer/counting/recorder.h"

/* One process's. A zeroed one measures from the process's birth. */
struct usage {
    int64_t cpu_before_ns; /* what it used before the run or outside the windows, or NOT_MEASURED */
    bool abandoned;
    bool simulated; /* it is abandoned, and the figures are kept as the simulator's */
    bool roams;     /* its threads are not all pinned to one CPU */
};

/* Takes the figures out of the record for good. A released process's would lack the descendants
 * that its row stands for. */
void usage_abandon(struct usage *usage, struct process *process);

/* The same for a simulated process, whose figures go on in simulator_cpu_ns and simulator_rss_kib.
 */
void usage_note_simulated(struct usage *usage, struct process *process);

/* A dead process can be read until it is reaped. Returns false if it is known to have been idle
 * since the last read. */
bool usage_read_cpu_time(struct usage *usage, const struct recorder *recorder,
                         struct process *process);

/* For a process's only thread, usage_read_cpu_time does this. `before_ns` is the thread's
 * cpu_before_ns. */
void usage_read_thread_time(const struct usage *usage, const struct recorder *recorder,
                            struct thread *thread, pid_t tid, int64_t *before_ns);

void usage_note_peak(const struct usage *usage, struct process *process, uint64_t peak_rss_kib);

/* For --contention, from the status of each of the process's threads. */
void usage_note_pinning(struct usage *usage, struct process *process,
                        const struct proc_status *status);
void usage_note_turns(const struct recorder *recorder, struct process *process,
                      const struct proc_status *status, uint64_t *last_switches);
